use anchor_lang::prelude::*;

use super::Revision;
use crate::error::{Checked, FuinError, ensure};
use crate::events::{self, IntentChange};
use crate::gate::{self, Borrowed, lineage};
use crate::state::{Intent, Vault};

/// The remaining accounts are all the ancestors.
#[derive(Accounts)]
pub struct RotateIntent<'info> {
    /// The guardian, or an ancestor's agent.
    pub authority: Signer<'info>,
    pub vault: AccountLoader<'info, Vault>,
    #[account(mut, has_one = vault @ FuinError::VaultMismatch)]
    pub intent: AccountLoader<'info, Intent>,
    /// CHECK: any key that is not banned.
    pub new_agent: UncheckedAccount<'info>,
}

impl RotateIntent<'_> {
    /// Children name their parent by address and serial number, so the subtree stays as it is.
    pub fn rotate(&self, of: Revision, ancestors: &[AccountInfo]) -> Checked {
        let vault = self.vault.as_ref().state::<Vault>()?;
        let mut intent = self.intent.as_ref().state::<Intent>()?;
        lineage::require_superior(
            self.authority.key,
            &vault,
            &mut intent,
            ancestors,
            gate::now()?,
        )?;
        ensure(of == Revision::of(&intent), FuinError::StaleRevision)?;
        ensure(!vault.is_banned(self.new_agent.key), FuinError::AgentBanned)?;

        intent.agent = self.new_agent.key();
        intent.next_revision();
        events::intent_changed(&intent.vault, &self.intent.key(), IntentChange::Rotated);
        Ok(())
    }
}
