use anchor_lang::prelude::*;

use crate::error::FuinError;
use crate::events::{IntentChange, IntentChanged};
use crate::gate::{self, lineage};
use crate::state::{Intent, STATUS_SWEPT, Vault};

/// Needs no signature. The one remaining account is the parent, writable.
#[derive(Accounts)]
pub struct SweepIntent<'info> {
    /// Named so that the vault's history shows the sweep.
    pub vault: AccountLoader<'info, Vault>,
    #[account(mut, has_one = vault @ FuinError::VaultMismatch)]
    pub intent: AccountLoader<'info, Intent>,
}

impl SweepIntent<'_> {
    pub fn sweep(&self, ancestors: &[AccountInfo]) -> Result<()> {
        let mut intent = self.intent.load_mut()?;
        require!(intent.is_dead(gate::now()?), FuinError::IntentStillLive);
        let mut parent = lineage::surviving_parent(&intent, ancestors)?;
        intent.end(STATUS_SWEPT, parent.as_deref_mut())?;
        emit!(IntentChanged {
            vault: intent.vault,
            intent: self.intent.key(),
            change: IntentChange::Swept
        });
        Ok(())
    }
}
