use anchor_lang::prelude::*;

use crate::error::FuinError;
use crate::events::VaultChanged;
use crate::state::Vault;

#[derive(Accounts)]
pub struct FreezeVault<'info> {
    /// The guardian or the freeze key.
    pub authority: Signer<'info>,
    #[account(mut)]
    pub vault: AccountLoader<'info, Vault>,
}

impl FreezeVault<'_> {
    pub fn freeze(&self) -> Result<()> {
        let mut vault = self.vault.load_mut()?;
        require!(
            [vault.guardian, vault.freezer].contains(self.authority.key),
            FuinError::Unauthorized
        );
        vault.frozen = 1;
        emit!(VaultChanged { vault: self.vault.key(), frozen: true });
        Ok(())
    }
}
