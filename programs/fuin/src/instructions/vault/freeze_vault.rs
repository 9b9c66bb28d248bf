use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError, ensure};
use crate::events;
use crate::gate::Borrowed;
use crate::state::Vault;

#[derive(Accounts)]
pub struct FreezeVault<'info> {
    /// The guardian or the freeze key.
    pub authority: Signer<'info>,
    #[account(mut)]
    pub vault: AccountLoader<'info, Vault>,
}

impl FreezeVault<'_> {
    /// It works on a vault of either version.
    pub fn freeze(&self) -> Checked {
        let mut vault = self.vault.as_ref().header::<Vault>()?;
        ensure(
            [vault.guardian, vault.freezer].contains(self.authority.key),
            FuinError::Unauthorized,
        )?;
        vault.frozen = 1;
        events::vault_changed(&self.vault.key(), true);
        Ok(())
    }
}
