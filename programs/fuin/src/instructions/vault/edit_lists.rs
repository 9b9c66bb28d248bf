use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError, ensure};
use crate::events;
use crate::gate::{Borrowed, storage};
use crate::state::{List, MAX_ADDRESSES, Vault};

#[derive(Accounts)]
pub struct EditVaultList<'info> {
    pub guardian: Signer<'info>,
    #[account(mut, has_one = guardian @ FuinError::NotGuardian)]
    pub vault: AccountLoader<'info, Vault>,
    /// Pays the rent of a new entry, and gets back that of one removed.
    #[account(mut)]
    pub payer: Signer<'info>,
    pub system_program: Program<'info, System>,
}

impl EditVaultList<'_> {
    pub fn set_listed(&self, list: List<Vault, Pubkey>, address: &Pubkey, listed: bool) -> Checked {
        resize_vault(self.vault.as_ref(), &self.payer, &|vault| {
            set_listed(vault, list, address, listed)
        })
    }

    pub fn set_banned(&self, key: &Pubkey, banned: bool) -> Checked {
        resize_vault(self.vault.as_ref(), &self.payer, &|vault| {
            storage::set_member::<Vault>(vault, key, banned)
        })
    }
}

/// Makes a change that may alter the vault's size, and settles the rent with `payer`.
#[inline(never)]
pub(crate) fn resize_vault<'info>(
    vault: &AccountInfo<'info>,
    payer: &AccountInfo<'info>,
    change: &dyn Fn(&AccountInfo) -> Checked,
) -> Checked {
    let old_len = vault.data_len();
    change(vault)?;
    storage::settle_vault_rent(vault, old_len, payer, payer)?;
    events::vault_changed(vault.key, vault.state::<Vault>()?.is_frozen());
    Ok(())
}

/// Puts `address` in a short list or takes it out. It may be so already.
#[inline(never)]
pub(crate) fn set_listed(
    vault: &AccountInfo,
    list: List<Vault, Pubkey>,
    address: &Pubkey,
    listed: bool,
) -> Checked {
    let changed = {
        let vault = vault.state::<Vault>()?;
        let mut addresses = vault.list(list).to_vec();
        match (addresses.iter().position(|it| it == address), listed) {
            (None, true) => addresses.push(*address),
            (Some(index), false) => drop(addresses.remove(index)),
            _ => {}
        }
        ensure(addresses.len() <= MAX_ADDRESSES, FuinError::ListFull)?;
        vault.with_list(list, &addresses)
    };
    storage::write_all_but_last(vault, &changed)
}
