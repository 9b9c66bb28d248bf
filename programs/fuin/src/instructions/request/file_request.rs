use anchor_lang::prelude::*;

use crate::error::FuinError;
use crate::events::RequestChanged;
use crate::gate::{self, lineage};
use crate::state::*;

/// The remaining accounts are the intent's ancestors.
#[derive(Accounts)]
#[instruction(nonce: u64)]
pub struct FileRequest<'info> {
    pub agent: Signer<'info>,
    #[account(mut)]
    pub payer: Signer<'info>,
    pub vault: AccountLoader<'info, Vault>,
    pub intent: AccountLoader<'info, Intent>,
    #[account(
        init,
        payer = payer,
        space = 8 + Request::INIT_SPACE,
        seeds = [REQUEST_SEED, intent.key().as_ref(), &nonce.to_le_bytes()],
        bump,
    )]
    pub request: Box<Account<'info, Request>>,
    pub system_program: Program<'info, System>,
}

impl FileRequest<'_> {
    pub fn file(&mut self, ask: Ask, reason: String, ancestors: &[AccountInfo]) -> Result<()> {
        let now = gate::now()?;
        let mut intent = *self.intent.load()?;
        lineage::authenticate::<AccountInfo>(self.agent.as_ref(), &intent, &self.vault.key())?;
        lineage::require_live(&*self.vault.load()?, &mut intent, ancestors, 0, now)?;
        require!(reason.len() <= MAX_REASON_LEN, FuinError::InvalidTerms);

        self.request.set_inner(Request {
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
        });
        emit!(RequestChanged {
            vault: intent.vault,
            request: self.request.key(),
            status: RequestStatus::Pending
        });
        Ok(())
    }
}
