use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError, ensure};
use crate::events::{self, IntentChange};
use crate::gate::{Borrowed, lineage};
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

/// These work on accounts of either version.
impl ControlIntent<'_> {
    pub fn pause(&self, ancestors: &[AccountInfo]) -> Checked {
        self.control(IntentChange::Paused, ancestors, |intent, rank| {
            intent.paused_by = intent.paused_by.min(rank);
            Ok(())
        })
    }

    pub fn resume(&self, ancestors: &[AccountInfo]) -> Checked {
        self.control(IntentChange::Resumed, ancestors, |intent, rank| {
            ensure(rank <= intent.paused_by, FuinError::PausedFromAbove)?;
            intent.paused_by = NOT_PAUSED;
            Ok(())
        })
    }

    /// Descendants are not touched: every spend and derivation walks up through this intent.
    pub fn revoke(&self, ancestors: &[AccountInfo]) -> Checked {
        // Or the budget could go back to the parent, and from there to the same key again.
        self.control(IntentChange::Revoked, ancestors, |intent, rank| {
            ensure(rank <= intent.paused_by, FuinError::PausedFromAbove)
        })?;
        end(self.intent.as_ref(), STATUS_REVOKED, ancestors)
    }

    #[inline(never)]
    fn control(
        &self,
        change: IntentChange,
        ancestors: &[AccountInfo],
        apply: fn(&mut Intent, u8) -> Checked,
    ) -> Checked {
        let vault = self.vault.as_ref().header::<Vault>()?;
        let mut intent = self.intent.as_ref().header::<Intent>()?;
        let rank = lineage::rank_of(self.authority.key, &vault, &intent, ancestors)?;
        ensure(intent.status != STATUS_REVOKED, FuinError::IntentRevoked)?;
        apply(&mut intent, rank)?;
        events::intent_changed(&intent.vault, &self.intent.key(), change);
        Ok(())
    }
}

/// Ends an intent of either version. What its subtree has not used of the budget and of the loss
/// limit goes back to its parent, the first of `ancestors`.
#[inline(never)]
pub(super) fn end(account: &AccountInfo, status: u8, ancestors: &[AccountInfo]) -> Checked {
    let has_parent = {
        let mut intent = account.header::<Intent>()?;
        let mut parent = lineage::surviving_parent(&intent, ancestors)?;
        intent.end(status, parent.as_deref_mut())?;
        parent.is_some()
    };
    // Version 1 has no loss limits.
    if has_parent
        && let (Ok(mut intent), Ok(mut parent)) =
            (account.state::<Intent>(), ancestors[0].state::<Intent>())
    {
        intent.account_loss_to(&mut parent);
    }
    Ok(())
}
