use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError, ensure};
use crate::events::{self, IntentChange};
use crate::gate::{self, Borrowed, lineage};
use crate::state::{Intent, STATUS_OPEN, Vault};

/// Needs no signature. Unless the intent is a root, the one remaining account is its parent.
#[derive(Accounts)]
pub struct CloseIntent<'info> {
    /// Named so that the vault's history shows the closing.
    pub vault: AccountLoader<'info, Vault>,
    #[account(
        mut,
        has_one = vault @ FuinError::VaultMismatch,
        has_one = payer @ FuinError::InvalidAccount,
        close = payer,
    )]
    pub intent: AccountLoader<'info, Intent>,
    /// CHECK: whoever paid the rent.
    #[account(mut)]
    pub payer: UncheckedAccount<'info>,
}

impl CloseIntent<'_> {
    /// It works on accounts of either version.
    pub fn validate(&self, ancestors: &[AccountInfo]) -> Checked {
        let now = gate::now()?;
        self.vault.as_ref().header::<Vault>()?;
        let intent = self.intent.as_ref().header::<Intent>()?;
        let parent = lineage::surviving_parent(&intent, ancestors)?;
        let orphaned = !intent.is_root() && parent.is_none_or(|parent| parent.is_dead(now));
        if !orphaned {
            ensure(intent.is_dead(now), FuinError::IntentStillLive)?;
            ensure(intent.is_root() || intent.status != STATUS_OPEN, FuinError::BudgetNotReturned)?;
        }
        events::intent_changed(&intent.vault, &self.intent.key(), IntentChange::Closed);
        Ok(())
    }
}
