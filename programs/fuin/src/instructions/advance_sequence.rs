use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError, ensure};
use crate::gate::{self, Borrowed, lineage};
use crate::state::*;

/// The remaining accounts are the intent's ancestors.
#[derive(Accounts)]
pub struct AdvanceSequence<'info> {
    pub agent: Signer<'info>,
    #[account(mut)]
    pub vault: AccountLoader<'info, Vault>,
    pub intent: AccountLoader<'info, Intent>,
}

impl AdvanceSequence<'_> {
    /// Advancing makes other payers read again, so it takes a live agent that may transfer.
    pub fn advance(&self, seen: u64, run: u64, ancestors: &[AccountInfo]) -> Checked {
        let mut vault = self.vault.as_ref().state::<Vault>()?;
        let mut intent = self.intent.as_ref().state::<Intent>()?;
        lineage::authenticate::<AccountInfo>(&self.agent, &intent, &self.vault.key())?;
        lineage::require_live(&vault, &mut intent, ancestors, 0, gate::now()?)?;
        ensure(!intent.limits.has(FLAG_READ_ONLY), FuinError::ReadOnlyViolation)?;
        ensure(intent.limits.can(CAN_TRANSFER), FuinError::PermissionDenied)?;
        vault.sequence.advance(seen, intent.serial, run)
    }
}
