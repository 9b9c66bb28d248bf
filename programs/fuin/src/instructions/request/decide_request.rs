use anchor_lang::prelude::*;

use crate::error::FuinError::*;
use crate::error::{Checked, ensure};
use crate::events;
use crate::gate::{self, Borrowed};
use crate::instructions::vault::{resize_vault, set_listed};
use crate::state::{Ask, REQUEST_SECONDS, Request, RequestStatus, Vault};

/// Names one filing of one action, because an agent can close a request and file another, or the
/// same again, at its address.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, PartialEq, Eq)]
pub struct Approval {
    pub ask: Ask,
    /// The request's serial number.
    pub serial: u64,
    /// How long the agent has to use it: at most `REQUEST_SECONDS`.
    pub valid_seconds: u32,
}

#[derive(Accounts)]
pub struct DecideRequest<'info> {
    pub guardian: Signer<'info>,
    #[account(mut, has_one = guardian @ NotGuardian)]
    pub vault: AccountLoader<'info, Vault>,
    // It is the only account here that Anchor writes back, so it need not check for duplicates.
    #[account(mut, dup, has_one = vault @ VaultMismatch)]
    pub request: Box<Account<'info, Request>>,
    /// Pays the rent of an exchange that is added to the vault's list.
    #[account(mut)]
    pub payer: Signer<'info>,
    pub system_program: Program<'info, System>,
}

impl DecideRequest<'_> {
    pub fn approve(&mut self, approval: &Approval) -> Checked {
        let now = gate::now()?;
        let request = &mut self.request;
        ensure(request.ask == approval.ask && request.serial == approval.serial, RequestMismatch)?;
        ensure(request.status == RequestStatus::Pending, RequestAlreadyDecided)?;
        ensure(!request.is_expired(now), RequestExpired)?;
        ensure((1..=REQUEST_SECONDS).contains(&approval.valid_seconds), InvalidTerms)?;

        if let Ask::Program { program } = request.ask {
            let allow = |vault: &AccountInfo| set_listed(vault, Vault::PROGRAMS, &program, true);
            resize_vault(self.vault.as_ref(), &self.payer, &allow)?;
            return self.decide(RequestStatus::Used);
        }
        request.expires_at = now + i64::from(approval.valid_seconds);
        self.decide(RequestStatus::Approved)
    }

    /// Also takes back an approval that has not been used.
    pub fn reject(&mut self) -> Checked {
        let undecided =
            matches!(self.request.status, RequestStatus::Pending | RequestStatus::Approved);
        ensure(undecided, RequestAlreadyDecided)?;
        self.request.taken_back = self.request.status == RequestStatus::Approved;
        self.decide(RequestStatus::Rejected)
    }

    fn decide(&mut self, status: RequestStatus) -> Checked {
        // Only for its version.
        self.vault.as_ref().state::<Vault>()?;
        self.request.status = status;
        events::request_changed(&self.vault.key(), &self.request.key(), status);
        Ok(())
    }
}
