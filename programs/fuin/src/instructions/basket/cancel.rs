use anchor_lang::prelude::*;
use dtf::cpi::accounts::CancelZap;

use super::{OwnZap, read_zap};
use crate::error::FuinError::*;
use crate::error::ensure;
use crate::gate::Borrowed;
use crate::state::Vault;

impl<'info> OwnZap<'info> {
    pub fn cancel(&self, rest: &[AccountInfo<'info>]) -> Result<()> {
        self.own_zap(rest)?;
        cancel_as(self.spender.vault.as_ref(), &self.zap)
    }
}

#[derive(Accounts)]
pub struct RecallZap<'info> {
    /// The guardian or the freeze key, or anyone while the vault is frozen.
    pub authority: Signer<'info>,
    pub vault: AccountLoader<'info, Vault>,
    /// CHECK: the basket program checks that the vault owns it.
    #[account(mut)]
    pub zap: UncheckedAccount<'info>,
    /// CHECK: the basket program, by its address.
    #[account(address = dtf::ID @ InvalidAccount)]
    pub dtf_program: UncheckedAccount<'info>,
}

impl RecallZap<'_> {
    /// A zap that has ended meanwhile is no error, so this cannot fail a freeze that it rides with.
    /// It works on a vault of either version.
    pub fn recall(&self) -> Result<()> {
        let Vault { guardian, freezer, frozen, .. } = *self.vault.as_ref().header::<Vault>()?;
        ensure(frozen != 0 || [guardian, freezer].contains(self.authority.key), Unauthorized)?;
        if self.zap.data_is_empty() || read_zap(&self.zap)?.stopped {
            return Ok(());
        }
        cancel_as(self.vault.as_ref(), &self.zap)
    }
}

#[inline(never)]
fn cancel_as<'info>(vault: &AccountInfo<'info>, zap: &AccountInfo<'info>) -> Result<()> {
    let signer = vault.header::<Vault>()?.signer_of_any_version();
    let accounts = CancelZap { authority: vault.clone(), zap: zap.clone() };
    dtf::cpi::cancel_zap(CpiContext::new_with_signer(dtf::ID, accounts, &[&signer.seeds()]))
}
