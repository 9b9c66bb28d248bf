use anchor_lang::prelude::*;
use dtf::Zap;
use dtf::cpi::accounts::CloseDeposit;

use super::read_zap;
use crate::error::FuinError::*;
use crate::error::ensure;
use crate::gate::Borrowed;
use crate::state::Intent;

/// Nobody signs: the shares can go only to the vault, and be booked only to the intent that paid.
/// The basket program checks each of its accounts.
#[derive(Accounts)]
pub struct BasketClose<'info> {
    /// CHECK: the intent that opened the zap.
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
    /// Books the shares that arrive, so a deposit that is cancelled, or closed without this
    /// instruction, books none.
    pub fn close(&self, prices: &[AccountInfo<'info>]) -> Result<()> {
        let Zap { owner, tag, basket, .. } = read_zap(&self.zap)?;
        {
            let intent = self.intent.as_ref().state::<Intent>()?;
            ensure(owner == intent.vault, VaultMismatch)?;
            ensure(tag == intent.serial, ZapOfAnotherIntent)?;
        }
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
        };
        let call = CpiContext::new(dtf::ID, accounts);
        dtf::cpi::close_deposit(call.with_remaining_accounts(prices.to_vec()))?;
        let minted = held()?.saturating_sub(before);
        self.intent.as_ref().state::<Intent>()?.add_shares(&basket, minted);
        Ok(())
    }
}
