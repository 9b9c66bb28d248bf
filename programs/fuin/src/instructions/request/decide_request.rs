use anchor_lang::prelude::*;

use crate::error::FuinError;
use crate::events::RequestChanged;
use crate::gate;
use crate::state::{Ask, REQUEST_SECONDS, Request, RequestStatus, Vault};

/// Names what is approved, because an agent can close a request and file another at its address.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Approval {
    pub ask: Ask,
    pub intent_serial: u64,
    /// How long the agent has to use it: at most `REQUEST_SECONDS`.
    pub valid_seconds: u32,
}

#[derive(Accounts)]
pub struct DecideRequest<'info> {
    pub guardian: Signer<'info>,
    #[account(mut, has_one = guardian @ FuinError::NotGuardian)]
    pub vault: AccountLoader<'info, Vault>,
    #[account(mut, has_one = vault @ FuinError::VaultMismatch)]
    pub request: Box<Account<'info, Request>>,
}

impl DecideRequest<'_> {
    pub fn approve(&mut self, approval: &Approval) -> Result<()> {
        let now = gate::now()?;
        let request = &mut self.request;
        require!(
            request.ask == approval.ask && request.intent_serial == approval.intent_serial,
            FuinError::RequestMismatch
        );
        require!(request.status == RequestStatus::Pending, FuinError::RequestAlreadyDecided);
        require!(!request.is_expired(now), FuinError::RequestExpired);
        require!((1..=REQUEST_SECONDS).contains(&approval.valid_seconds), FuinError::InvalidTerms);

        if let Ask::Program { program } = request.ask {
            self.vault.load_mut()?.programs.set(&program, true)?;
            return self.decide(RequestStatus::Used);
        }
        request.expires_at = now + i64::from(approval.valid_seconds);
        self.decide(RequestStatus::Approved)
    }

    /// Also takes back an approval that has not been used.
    pub fn reject(&mut self) -> Result<()> {
        let undecided =
            matches!(self.request.status, RequestStatus::Pending | RequestStatus::Approved);
        require!(undecided, FuinError::RequestAlreadyDecided);
        self.decide(RequestStatus::Rejected)
    }

    fn decide(&mut self, status: RequestStatus) -> Result<()> {
        self.request.status = status;
        emit!(RequestChanged { vault: self.vault.key(), request: self.request.key(), status });
        Ok(())
    }
}
