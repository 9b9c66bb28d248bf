use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError, ensure};
use crate::events;
use crate::gate::Borrowed;
use crate::state::Vault;

#[derive(Accounts)]
pub struct AcceptGuardian<'info> {
    /// The key that `propose_guardian` named.
    pub next_guardian: Signer<'info>,
    #[account(mut)]
    pub vault: AccountLoader<'info, Vault>,
}

impl AcceptGuardian<'_> {
    /// The freeze key was the old guardian's choice, and goes with it.
    pub fn accept(&self) -> Checked {
        let mut vault = self.vault.as_ref().state::<Vault>()?;
        ensure(vault.next_guardian == *self.next_guardian.key, FuinError::Unauthorized)?;
        vault.guardian = core::mem::take(&mut vault.next_guardian);
        vault.freezer = Pubkey::default();
        events::vault_changed(&self.vault.key(), vault.is_frozen());
        Ok(())
    }
}
