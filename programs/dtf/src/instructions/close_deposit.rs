use anchor_lang::prelude::*;
use anchor_spl::token::{Mint, Token, TokenAccount};

use super::now;
use crate::custody::mint_shares;
use crate::error::ensure;
use crate::events::ZapClosed;
use crate::rules::absorb;
use crate::seeds::FACTORY_SEED;
use crate::{Basket, DtfError, Factory, Mode, Zap};

#[derive(Accounts)]
pub struct CloseDeposit<'info> {
    #[account(mut, has_one = basket, has_one = rent_payer)]
    pub zap: Box<Account<'info, Zap>>,
    #[account(mut, has_one = share_mint)]
    pub basket: Box<Account<'info, Basket>>,
    #[account(seeds = [FACTORY_SEED], bump = factory.bump)]
    pub factory: Box<Account<'info, Factory>>,
    /// CHECK: only receives lamports.
    #[account(mut)]
    pub rent_payer: UncheckedAccount<'info>,
    #[account(mut)]
    pub share_mint: Box<Account<'info, Mint>>,
    #[account(mut, associated_token::mint = share_mint, associated_token::authority = zap.owner)]
    pub destination: Box<Account<'info, TokenAccount>>,
    pub token_program: Program<'info, Token>,
    /// Only for a zap that names an intent.
    pub owner: Option<Signer<'info>>,
}

impl CloseDeposit<'_> {
    pub(crate) fn run(&mut self, prices: &[AccountInfo]) -> Result<()> {
        let (zap, now) = (&mut self.zap, now()?);
        zap.require_ready_to_close(Mode::Deposit)?;
        zap.require_supervisor(self.owner.as_ref())?;
        self.basket.begin_update(now)?;

        let prices = (!zap.copies_mix && self.basket.total_shares > 0).then_some(prices);
        let prices = prices.map(|it| self.factory.prices(&self.basket, it, now)).transpose()?;
        let shares = absorb(&mut self.basket, &mut zap.legs, prices.as_ref())?;
        ensure(shares >= zap.min_shares().max(1), DtfError::SharesBelowMinimum)?;
        let (mint, to) = (self.share_mint.to_account_info(), self.destination.to_account_info());
        mint_shares(&self.basket, mint, to, shares)?;

        emit!(ZapClosed { basket: zap.basket, owner: zap.owner, mode: zap.mode, received: shares });
        zap.stopped = true;
        if zap.is_empty() { zap.close(self.rent_payer.to_account_info()) } else { Ok(()) }
    }
}
