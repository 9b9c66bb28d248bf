use anchor_lang::prelude::*;

use crate::error::FuinError;
use crate::events::{IntentChange, IntentChanged};
use crate::gate;
use crate::state::{Intent, Limits, STATUS_REVOKED, Terms, Vault};

#[derive(Accounts)]
pub struct UpdateIntent<'info> {
    pub guardian: Signer<'info>,
    #[account(has_one = guardian @ FuinError::NotGuardian)]
    pub vault: AccountLoader<'info, Vault>,
    #[account(mut, has_one = vault @ FuinError::VaultMismatch)]
    pub intent: AccountLoader<'info, Intent>,
}

impl UpdateIntent<'_> {
    /// What has been spent or handed down is no obstacle: each spend is checked at the root too.
    pub fn update(&self, terms: &Terms) -> Result<()> {
        let now = gate::now()?;
        let mut root = self.intent.load_mut()?;
        require!(root.is_root(), FuinError::NotRoot);
        require!(root.status != STATUS_REVOKED, FuinError::IntentRevoked);
        // Under an expired root, children may have been closed without a refund, so it stays dead.
        require!(!root.is_expired(now) || terms.expires_at <= now, FuinError::IntentExpired);

        root.limits = Limits::new(terms, &*self.vault.load()?)?;
        emit!(IntentChanged {
            vault: root.vault,
            intent: self.intent.key(),
            change: IntentChange::Updated
        });
        Ok(())
    }
}
