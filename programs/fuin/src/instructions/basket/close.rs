use anchor_lang::prelude::*;
use dtf::Zap;
use dtf::cpi::accounts::CloseDeposit;

use super::read_zap;
use crate::error::FuinError::*;
use crate::error::ensure;
use crate::gate::Borrowed;
use crate::state::{CAN_TRADE, Intent, Vault};

/// Nobody signs: the shares can go only to the vault, and be booked only to the intent that paid.
/// The basket program checks each of its accounts.
#[derive(Accounts)]
pub struct BasketClose<'info> {
    pub vault: AccountLoader<'info, Vault>,
    /// CHECK: the address of the intent that opened the zap, which may have been closed since.
    #[account(mut)]
    pub intent: UncheckedAccount<'info>,
    /// CHECK: a deposit whose legs are all filled.
    #[account(mut)]
    pub zap: UncheckedAccount<'info>,
    /// CHECK: the zap's.
    #[account(mut)]
    pub basket: UncheckedAccount<'info>,
    /// CHECK: the basket program's.
    pub factory: UncheckedAccount<'info>,
    /// CHECK: the zap's.
    #[account(mut)]
    pub rent_payer: UncheckedAccount<'info>,
    /// CHECK: the basket's.
    #[account(mut)]
    pub share_mint: UncheckedAccount<'info>,
    /// CHECK: the vault's associated token account for the shares.
    #[account(mut)]
    pub destination: UncheckedAccount<'info>,
    /// CHECK: the basket program checks it.
    pub token_program: UncheckedAccount<'info>,
    /// CHECK: the basket program, by its address.
    #[account(address = dtf::ID @ InvalidAccount)]
    pub dtf_program: UncheckedAccount<'info>,
}

impl<'info> BasketClose<'info> {
    /// Books the shares that arrive, so a deposit that is cancelled books none.
    pub fn close(&self, prices: &[AccountInfo<'info>]) -> Result<()> {
        let Zap { owner, intent, tag, basket, .. } = read_zap(&self.zap)?;
        ensure(owner == self.vault.key(), VaultMismatch)?;
        ensure(intent == self.intent.key(), ZapOfAnotherIntent)?;
        let signer = self.vault.as_ref().header::<Vault>()?.signer_of_any_version();
        let held = || self.destination.as_ref().with_tokens(|tokens| tokens.amount());
        let before = held()?;
        let accounts = CloseDeposit {
            zap: self.zap.to_account_info(),
            basket: self.basket.to_account_info(),
            factory: self.factory.to_account_info(),
            rent_payer: self.rent_payer.to_account_info(),
            share_mint: self.share_mint.to_account_info(),
            destination: self.destination.to_account_info(),
            token_program: self.token_program.to_account_info(),
            owner: Some(self.vault.to_account_info()),
        };
        let seeds: &[&[&[u8]]] = &[&signer.seeds()];
        let call = CpiContext::new_with_signer(dtf::ID, accounts, seeds);
        dtf::cpi::close_deposit(call.with_remaining_accounts(prices.to_vec()))?;
        let minted = held()?.saturating_sub(before);
        // The shares are the vault's whatever has become of the intent.
        if let Ok(mut intent) = self.intent.as_ref().state::<Intent>()
            && intent.serial == tag
            && intent.limits.can(CAN_TRADE)
        {
            intent.add_shares(&basket, minted);
        }
        Ok(())
    }
}
