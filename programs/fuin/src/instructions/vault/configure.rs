use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError};
use crate::events::VaultChanged;
use crate::state::Vault;

#[derive(Accounts)]
pub struct ConfigureVault<'info> {
    pub guardian: Signer<'info>,
    #[account(mut, has_one = guardian @ FuinError::NotGuardian)]
    pub vault: AccountLoader<'info, Vault>,
}

impl ConfigureVault<'_> {
    pub fn unfreeze(&self) -> Result<()> {
        self.change(|vault| {
            vault.frozen = 0;
            Ok(())
        })
    }

    pub fn set_freezer(&self, freezer: Option<Pubkey>) -> Result<()> {
        self.change(|vault| {
            vault.freezer = freezer.unwrap_or_default();
            Ok(())
        })
    }

    pub fn set_program(&self, program: &Pubkey, allowed: bool) -> Result<()> {
        self.change(|vault| vault.programs.set(program, allowed))
    }

    pub fn set_basket(&self, basket: &Pubkey, listed: bool) -> Result<()> {
        self.change(|vault| vault.baskets.set(basket, listed))
    }

    /// Reads neither the mint nor its feed, so it works whatever has become of them.
    pub fn disable_asset(&self, mint: &Pubkey) -> Result<()> {
        self.change(|vault| {
            let row = vault.row_of(mint).ok_or(FuinError::AssetNotListed)?;
            vault.assets[usize::from(row)].enabled = 0;
            Ok(())
        })
    }

    fn change(&self, change: impl FnOnce(&mut Vault) -> Checked) -> Result<()> {
        let mut vault = self.vault.load_mut()?;
        change(&mut vault)?;
        emit!(VaultChanged { vault: self.vault.key(), frozen: vault.is_frozen() });
        Ok(())
    }
}
