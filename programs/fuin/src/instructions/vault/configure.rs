use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError};
use crate::events;
use crate::gate::Borrowed;
use crate::state::{Vault, VaultAccount};

#[derive(Accounts)]
pub struct ConfigureVault<'info> {
    pub guardian: Signer<'info>,
    #[account(mut, has_one = guardian @ FuinError::NotGuardian)]
    pub vault: AccountLoader<'info, Vault>,
}

impl ConfigureVault<'_> {
    pub fn unfreeze(&self) -> Checked {
        self.change(|vault| {
            vault.frozen = 0;
            Ok(())
        })
    }

    pub fn set_freezer(&self, freezer: Option<Pubkey>) -> Checked {
        self.change(|vault| {
            vault.freezer = freezer.unwrap_or_default();
            Ok(())
        })
    }

    pub fn propose_guardian(&self, next: Option<Pubkey>) -> Checked {
        self.change(|vault| {
            vault.next_guardian = next.unwrap_or_default();
            Ok(())
        })
    }

    /// Reads neither the mint nor its feed, so it works whatever has become of them.
    pub fn disable_asset(&self, mint: &Pubkey) -> Checked {
        self.change(|vault| {
            let row = vault.row_of(mint).ok_or(FuinError::AssetNotListed)?;
            vault.asset_mut(row).enabled = 0;
            Ok(())
        })
    }

    fn change(&self, change: impl FnOnce(&mut VaultAccount) -> Checked) -> Checked {
        let mut vault = self.vault.as_ref().state::<Vault>()?;
        change(&mut vault)?;
        events::vault_changed(&self.vault.key(), vault.is_frozen());
        Ok(())
    }
}
