use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError, ensure};
use crate::events::{IntentChange, IntentChanged};
use crate::gate::lineage;
use crate::state::{Intent, NOT_PAUSED, STATUS_REVOKED, Vault};

/// An agent passes all the ancestors. The guardian needs none, but for the parent when revoking.
/// To revoke, the parent must be writable.
#[derive(Accounts)]
pub struct ControlIntent<'info> {
    /// The guardian, an ancestor's agent, or the intent's own.
    pub authority: Signer<'info>,
    pub vault: AccountLoader<'info, Vault>,
    #[account(mut, has_one = vault @ FuinError::VaultMismatch)]
    pub intent: AccountLoader<'info, Intent>,
}

impl ControlIntent<'_> {
    pub fn pause(&self, ancestors: &[AccountInfo]) -> Result<()> {
        self.control(IntentChange::Paused, ancestors, |intent, rank| {
            intent.paused_by = intent.paused_by.min(rank);
            Ok(())
        })
    }

    pub fn resume(&self, ancestors: &[AccountInfo]) -> Result<()> {
        self.control(IntentChange::Resumed, ancestors, |intent, rank| {
            ensure(rank <= intent.paused_by, FuinError::PausedFromAbove)?;
            intent.paused_by = NOT_PAUSED;
            Ok(())
        })
    }

    /// Descendants are not touched: every spend and derivation walks up through this intent.
    pub fn revoke(&self, ancestors: &[AccountInfo]) -> Result<()> {
        self.control(IntentChange::Revoked, ancestors, |intent, _| {
            let mut parent = lineage::surviving_parent(intent, ancestors)?;
            intent.end(STATUS_REVOKED, parent.as_deref_mut())
        })
    }

    fn control(
        &self,
        change: IntentChange,
        ancestors: &[AccountInfo],
        apply: impl FnOnce(&mut Intent, u8) -> Checked,
    ) -> Result<()> {
        let mut intent = self.intent.load_mut()?;
        let rank =
            lineage::rank_of(self.authority.key, &*self.vault.load()?, &mut intent, ancestors)?;
        require!(intent.status != STATUS_REVOKED, FuinError::IntentRevoked);
        apply(&mut intent, rank)?;
        emit!(IntentChanged { vault: intent.vault, intent: self.intent.key(), change });
        Ok(())
    }
}
