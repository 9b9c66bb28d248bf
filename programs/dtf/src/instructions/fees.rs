use anchor_lang::prelude::*;
use anchor_spl::token::{Mint, Token, TokenAccount};

use super::now;
use crate::Basket;
use crate::custody::mint_shares;

#[derive(Accounts)]
pub struct CollectFees<'info> {
    #[account(mut, has_one = share_mint)]
    pub basket: Box<Account<'info, Basket>>,
    #[account(mut)]
    pub share_mint: Box<Account<'info, Mint>>,
    #[account(mut, associated_token::mint = share_mint, associated_token::authority = basket.admin)]
    pub destination: Box<Account<'info, TokenAccount>>,
    pub token_program: Program<'info, Token>,
}

impl CollectFees<'_> {
    pub(crate) fn run(&mut self) -> Result<()> {
        self.basket.begin_update(now()?)?;
        let shares = core::mem::take(&mut self.basket.fees.owed_shares);
        let (mint, to) = (self.share_mint.to_account_info(), self.destination.to_account_info());
        mint_shares(&self.basket, mint, to, shares)
    }
}
