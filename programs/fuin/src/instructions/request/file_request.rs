use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError, ensure};
use crate::events;
use crate::gate::{self, Borrowed, lineage, storage};
use crate::state::*;

/// The remaining accounts are the intent's ancestors.
#[derive(Accounts)]
#[instruction(nonce: u64)]
pub struct FileRequest<'info> {
    pub agent: Signer<'info>,
    #[account(mut)]
    pub payer: Signer<'info>,
    #[account(mut)]
    pub vault: AccountLoader<'info, Vault>,
    pub intent: AccountLoader<'info, Intent>,
    /// CHECK: created here.
    #[account(mut, seeds = [REQUEST_SEED, intent.key().as_ref(), &nonce.to_le_bytes()], bump)]
    pub request: UncheckedAccount<'info>,
    pub system_program: Program<'info, System>,
}

impl FileRequest<'_> {
    pub fn file(
        &self,
        (nonce, bump): (u64, u8),
        ask: Ask,
        reason: String,
        ancestors: &[AccountInfo],
    ) -> Checked {
        let now = gate::now()?;
        let mut vault = self.vault.as_ref().state::<Vault>()?;
        let mut intent = self.intent.as_ref().state::<Intent>()?;
        lineage::authenticate::<AccountInfo>(&self.agent, &intent, &self.vault.key())?;
        lineage::require_live(&vault, &mut intent, ancestors, 0, now)?;
        ensure(reason.len() <= MAX_REASON_LEN, FuinError::InvalidTerms)?;
        if let Ask::PaymentTo { seller, .. } = &ask {
            seller.stored()?;
        }

        let request = Request {
            version: ACCOUNT_VERSION,
            status: RequestStatus::Pending,
            vault: intent.vault,
            intent: self.intent.key(),
            intent_serial: intent.serial,
            agent: intent.agent,
            payer: self.payer.key(),
            created_at: now,
            expires_at: now + i64::from(REQUEST_SECONDS),
            ask,
            reason,
            serial: vault.next_serial(),
            taken_back: false,
            spare: [0; 15],
        };
        let seeds = [REQUEST_SEED, request.intent.as_ref(), &nonce.to_le_bytes(), &[bump]];
        storage::create(&self.request, &self.payer, &seeds, &request.data())?;
        events::request_changed(&request.vault, self.request.key, RequestStatus::Pending);
        Ok(())
    }
}
