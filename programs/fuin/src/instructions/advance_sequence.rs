use anchor_lang::prelude::*;

use crate::error::Checked;
use crate::gate::{self, Borrowed, lineage};
use crate::policy::{Rule, Verdict};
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
        let may_transfer = |link: &mut IntentAccount, _| {
            let mut verdict = Verdict::ALLOWED;
            verdict.require(!link.limits.has(FLAG_READ_ONLY), Rule::ReadOnlyViolation);
            verdict.require(link.limits.can(CAN_TRANSFER), Rule::PermissionDenied);
            verdict
        };
        lineage::walk(&mut intent, ancestors, may_transfer).into_result()?;
        vault.sequence.advance(seen, intent.serial, run)
    }
}
