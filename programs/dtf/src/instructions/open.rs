use anchor_lang::prelude::*;
use anchor_spl::token::{self, Burn, Mint, Token, burn};
use anchor_spl::token_interface::TokenAccount;

use super::now;
use crate::custody::*;
use crate::error::ensure;
use crate::events::ZapOpened;
use crate::limits::EXPIRY_SECONDS;
use crate::rules::{Prices, plan_deposit, plan_redemption, withdraw};
use crate::seeds::{FACTORY_SEED, ZAP_SEED};
use crate::{Basket, DtfError, Envelope, Factory, Leg, Mode, VERSION, Zap};

/// What opening any zap takes.
#[derive(Accounts)]
pub struct NewZap<'info> {
    /// May be another program's account, so it pays no rent.
    pub owner: Signer<'info>,
    #[account(mut)]
    pub rent_payer: Signer<'info>,
    #[account(seeds = [FACTORY_SEED], bump = factory.bump)]
    pub factory: Box<Account<'info, Factory>>,
    #[account(mut)]
    pub basket: Box<Account<'info, Basket>>,
    #[account(
        init,
        payer = rent_payer,
        space = Zap::space(basket.holdings.len()),
        seeds = [ZAP_SEED, basket.key().as_ref(), owner.key().as_ref()],
        bump,
    )]
    pub zap: Box<Account<'info, Zap>>,
    pub system_program: Program<'info, System>,
}

impl NewZap<'_> {
    /// The basket's prices, and the accounts after them.
    fn read<'a, 'info>(
        &self,
        rest: &'a [AccountInfo<'info>],
        now: i64,
    ) -> Result<(Prices, &'a [AccountInfo<'info>])> {
        let (prices, custody) = rest.split_at(rest.len().min(1 + self.basket.holdings.len()));
        Ok((self.factory.prices(&self.basket, prices, now)?, custody))
    }

    fn start(&mut self, mode: Mode, amount: u64, legs: Vec<Leg>, envelope: Envelope, now: i64) {
        let (basket, owner) = (self.basket.key(), self.owner.key());
        let usdc_mint = self.factory.usdc().mint;
        let life = i64::from(envelope.expiry_seconds);
        self.zap.set_inner(Zap {
            version: VERSION,
            basket,
            owner,
            nonce: envelope.nonce,
            min_out: envelope.min_out.unwrap_or(0),
            open_to_all_at: if envelope.first_turn { now + life / 2 } else { now },
            rent_payer: self.rent_payer.key(),
            usdc_mint,
            mode,
            tag: envelope.tag,
            intent: envelope.intent.unwrap_or_default(),
            opened_at: now,
            expires_at: now + life,
            slippage_bps: envelope.slippage_bps,
            amount,
            usdc: if mode == Mode::Deposit { amount } else { 0 },
            legs,
            ..Zap::default()
        });
        // USDC that the basket holds as an asset needs no trade.
        if let Some(at) = self.zap.legs.iter().position(|leg| leg.mint == usdc_mint) {
            let amount_in = self.zap.legs[at].amount_in;
            self.zap.fill(at, amount_in);
        }
        emit!(ZapOpened { basket, owner, mode, amount });
    }
}

#[derive(Accounts)]
pub struct OpenDeposit<'info> {
    pub new: NewZap<'info>,
    #[account(mut)]
    pub source: Box<InterfaceAccount<'info, TokenAccount>>,
    pub usdc: Custody<'info>,
}

impl OpenDeposit<'_> {
    pub(crate) fn run(
        &mut self,
        usdc: u64,
        envelope: Envelope,
        rest: &[AccountInfo],
    ) -> Result<()> {
        let (new, now) = (&mut self.new, now()?);
        envelope.validate()?;
        ensure(self.usdc.mint.key() == new.factory.usdc().mint, DtfError::WrongMint)?;
        ensure(self.source.amount >= usdc, DtfError::InsufficientBalance)?;
        new.basket.begin_update(now)?;
        let (prices, custody) = new.read(rest, now)?;

        let source = self.source.to_account_info();
        let arrived = self.usdc.take(&new.basket.key(), source, &new.owner, usdc)?;
        let (legs, quoted_shares) = plan_deposit(&new.basket, &prices, arrived)?;
        new.factory.require_mobile(&new.basket, &legs, custody, now)?;
        new.start(Mode::Deposit, arrived, legs, envelope, now);
        (new.zap.worth, new.zap.quoted_shares) = (usdc, quoted_shares);
        new.zap.copies_mix = prices.is_seeded(&new.basket)?;
        new.zap.apply_min_out()
    }
}

#[derive(Accounts)]
pub struct OpenRedeem<'info> {
    pub new: NewZap<'info>,
    #[account(mut)]
    pub source: Box<Account<'info, token::TokenAccount>>,
    #[account(mut, address = new.basket.share_mint @ DtfError::WrongMint)]
    pub share_mint: Box<Account<'info, Mint>>,
    pub token_program: Program<'info, Token>,
}

impl OpenRedeem<'_> {
    pub(crate) fn for_usdc(
        &mut self,
        shares: u64,
        envelope: Envelope,
        rest: &[AccountInfo],
    ) -> Result<()> {
        envelope.validate()?;
        let now = self.burn(shares)?;
        let new = &mut self.new;
        let (prices, custody) = new.read(rest, now)?;
        let worth = prices.ceiling_in_usdc(&new.basket, shares)?;

        let legs = plan_redemption(&mut new.basket, &prices, shares)?;
        new.factory.require_mobile(&new.basket, &legs, custody, now)?;
        new.start(Mode::Redeem, shares, legs, envelope, now);
        new.zap.worth = worth;
        new.zap.apply_min_out()
    }

    pub(crate) fn in_kind(&mut self, shares: u64, nonce: u64) -> Result<()> {
        let now = self.burn(shares)?;
        let mut legs = withdraw(&mut self.new.basket, shares)?;
        legs.retain(|leg| leg.held > 0);
        ensure(!legs.is_empty(), DtfError::RedemptionTooSmall)?;
        let no_trading =
            Envelope { expiry_seconds: *EXPIRY_SECONDS.start(), nonce, ..Envelope::default() };
        self.new.start(Mode::Redeem, shares, legs, no_trading, now);
        self.new.zap.stopped = true;
        Ok(())
    }

    /// Accrues the fee and burns the owner's tokens. Returns the time.
    fn burn(&mut self, shares: u64) -> Result<i64> {
        ensure(shares > 0, DtfError::RedemptionTooSmall)?;
        ensure(self.source.amount >= shares, DtfError::InsufficientBalance)?;
        let now = now()?;
        self.new.basket.begin_update(now)?;
        let accounts = Burn {
            mint: self.share_mint.to_account_info(),
            from: self.source.to_account_info(),
            authority: self.new.owner.to_account_info(),
        };
        burn(CpiContext::new(self.token_program.key(), accounts), shares)?;
        Ok(now)
    }
}
