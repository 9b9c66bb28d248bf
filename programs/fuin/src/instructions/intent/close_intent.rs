use anchor_lang::prelude::*;

use crate::error::FuinError;
use crate::events::{IntentChange, IntentChanged};
use crate::gate::{self, lineage};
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
    pub fn validate(&self, ancestors: &[AccountInfo]) -> Result<()> {
        let now = gate::now()?;
        let intent = self.intent.load()?;
        let parent = lineage::surviving_parent(&intent, ancestors)?;
        let orphaned = !intent.is_root() && parent.is_none_or(|parent| parent.is_dead(now));
        if !orphaned {
            require!(intent.is_dead(now), FuinError::IntentStillLive);
            require!(
                intent.is_root() || intent.status != STATUS_OPEN,
                FuinError::BudgetNotReturned
            );
        }
        emit!(IntentChanged {
            vault: intent.vault,
            intent: self.intent.key(),
            change: IntentChange::Closed
        });
        Ok(())
    }
}
