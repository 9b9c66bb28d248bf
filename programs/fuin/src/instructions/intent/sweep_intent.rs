use anchor_lang::prelude::*;

use super::control_intent::end;
use crate::error::{Checked, FuinError, ensure};
use crate::events::{self, IntentChange};
use crate::gate::{self, Borrowed};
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
    /// It works on accounts of either version.
    pub fn sweep(&self, ancestors: &[AccountInfo]) -> Checked {
        let (vault, intent) = (self.vault.as_ref(), self.intent.as_ref());
        vault.header::<Vault>()?;
        ensure(intent.header::<Intent>()?.is_dead(gate::now()?), FuinError::IntentStillLive)?;
        end(intent, STATUS_SWEPT, ancestors)?;
        events::intent_changed(vault.key, intent.key, IntentChange::Swept);
        Ok(())
    }
}
