use anchor_lang::prelude::*;
use dtf::Zap;
use dtf::cpi::accounts::{Custody, PayOwner};

use super::read_zap;
use crate::error::FuinError::*;
use crate::error::ensure;
use crate::gate::Borrowed;
use crate::state::Vault;

/// The basket program checks each of its accounts.
#[derive(Accounts)]
pub struct BasketRefund<'info> {
    /// Anyone, but only the guardian for an asset that the vault has disabled.
    pub authority: Signer<'info>,
    pub vault: AccountLoader<'info, Vault>,
    /// CHECK: a stopped zap of the vault.
    #[account(mut)]
    pub zap: UncheckedAccount<'info>,
    /// CHECK: the zap's.
    pub basket: UncheckedAccount<'info>,
    /// CHECK: the zap's.
    #[account(mut)]
    pub rent_payer: UncheckedAccount<'info>,
    /// CHECK: the token to return.
    pub mint: UncheckedAccount<'info>,
    /// CHECK: the basket's account for it.
    #[account(mut)]
    pub custody: UncheckedAccount<'info>,
    /// CHECK: the vault's associated token account for it.
    #[account(mut)]
    pub destination: UncheckedAccount<'info>,
    /// CHECK: the basket program checks it.
    pub token_program: UncheckedAccount<'info>,
    /// CHECK: the basket program, by its address.
    #[account(address = dtf::ID @ InvalidAccount)]
    pub dtf_program: UncheckedAccount<'info>,
}

impl<'info> BasketRefund<'info> {
    /// The basket program passes no signature on to `hook_accounts`.
    pub fn refund(&self, hook_accounts: &[AccountInfo<'info>]) -> Result<()> {
        let Zap { owner, usdc_mint, .. } = read_zap(&self.zap)?;
        ensure(owner == self.vault.key(), VaultMismatch)?;
        let signer = {
            let vault = self.vault.as_ref().state::<Vault>()?;
            let row = vault.row_of(self.mint.key);
            // USDC always comes home, as it does from a redemption that closes.
            let allowed = row.is_none_or(|row| vault.asset(row).enabled != 0)
                || self.mint.key() == usdc_mint
                || self.authority.key() == vault.guardian;
            ensure(allowed, AssetNotListed)?;
            vault.signer()
        };
        let accounts = PayOwner {
            zap: self.zap.to_account_info(),
            basket: self.basket.to_account_info(),
            rent_payer: self.rent_payer.to_account_info(),
            custody: Custody {
                mint: self.mint.to_account_info(),
                tokens: self.custody.to_account_info(),
                token_program: self.token_program.to_account_info(),
            },
            destination: self.destination.to_account_info(),
            owner: Some(self.vault.to_account_info()),
        };
        let seeds: &[&[&[u8]]] = &[&signer.seeds()];
        let call = CpiContext::new_with_signer(dtf::ID, accounts, seeds);
        dtf::cpi::refund(call.with_remaining_accounts(hook_accounts.to_vec()))
    }
}
