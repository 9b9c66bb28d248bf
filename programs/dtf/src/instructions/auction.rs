//! Rids a basket of a token whose feed has died or which no longer moves. Until then the basket can
//! neither take deposits nor rebalance.

use anchor_lang::prelude::*;
use anchor_spl::token_interface::TokenAccount;

use super::now;
use crate::custody::*;
use crate::error::ensure;
use crate::events::{AuctionStarted, AuctionWon};
use crate::seeds::{AUCTION_SEED, FACTORY_SEED, PARKED_SEED};
use crate::{Auction, Basket, DtfError, Evidence, Factory, Layout, Leg, Mode, VERSION, Zap};

/// The holding that is for sale, and the accounts which show that it is stranded.
#[derive(Accounts)]
pub struct Lot<'info> {
    #[account(mut)]
    pub basket: Box<Account<'info, Basket>>,
    #[account(seeds = [FACTORY_SEED], bump = factory.bump)]
    pub factory: Box<Account<'info, Factory>>,
    /// CHECK: matched against the registry.
    pub mint: UncheckedAccount<'info>,
    /// CHECK: the basket's token account, by its address.
    pub tokens: UncheckedAccount<'info>,
    /// CHECK: matched against the registry.
    pub price: UncheckedAccount<'info>,
}

impl Lot<'_> {
    fn judge<T>(&self, judge: impl FnOnce(&Evidence) -> Result<T>) -> Result<T> {
        let (mint, tokens, price) = (&self.mint, &self.tokens, &self.price);
        let asset = self.factory.asset(mint.key)?;
        ensure(asset.mint != self.factory.usdc().mint, DtfError::WrongMint)?;
        ensure(*tokens.key == asset.custody(&self.basket.key()), DtfError::WrongCustody)?;
        ensure(*price.key == asset.price_account, DtfError::InvalidPrice)?;
        judge(&Evidence {
            asset,
            mint: &mint.try_borrow_data()?,
            custody: &tokens.try_borrow_data()?,
            price_owner: price.owner,
            price: &price.try_borrow_data()?,
        })
    }

    /// Where the basket lists the holding.
    fn position(&self) -> Result<usize> {
        Ok(self.basket.position(self.mint.key).ok_or(DtfError::WrongMint)?)
    }
}

#[derive(Accounts)]
pub struct StartAuction<'info> {
    #[account(mut)]
    pub admin: Signer<'info>,
    pub lot: Lot<'info>,
    #[account(
        init,
        payer = admin,
        space = Auction::SPACE,
        seeds = [AUCTION_SEED, lot.basket.key().as_ref()],
        bump,
    )]
    pub auction: Box<Account<'info, Auction>>,
    pub system_program: Program<'info, System>,
}

impl StartAuction<'_> {
    pub(crate) fn run(&mut self) -> Result<()> {
        let (rent_payer, started_at) = (self.admin.key(), now()?);
        ensure(rent_payer == self.lot.basket.admin, DtfError::NotAdmin)?;
        let dead_feed = self.lot.judge(|lot| {
            let dead_feed = lot.dead_feed(started_at);
            ensure(dead_feed.is_some() || lot.is_immobile(), DtfError::NotStranded)?;
            Ok(dead_feed)
        })?;
        self.lot.position()?;
        let (basket, mint) = (self.lot.basket.key(), self.lot.mint.key());
        self.auction.set_inner(Auction {
            version: VERSION,
            basket,
            mint,
            rent_payer,
            started_at,
            sightings: 0,
            seen_at: started_at,
            dead_feed,
        });
        emit!(AuctionStarted { basket, mint });
        Ok(())
    }
}

#[derive(Accounts)]
pub struct WitnessAuction<'info> {
    pub lot: Lot<'info>,
    #[account(mut, seeds = [AUCTION_SEED, lot.basket.key().as_ref()], bump)]
    pub auction: Box<Account<'info, Auction>>,
}

impl WitnessAuction<'_> {
    pub(crate) fn run(&mut self) -> Result<()> {
        ensure(self.lot.mint.key() == self.auction.mint, DtfError::WrongMint)?;
        let now = now()?;
        self.lot.judge(|lot| {
            ensure(lot.is_immobile(), DtfError::NotStranded)?;
            ensure(self.auction.awaits_sighting(lot, now), DtfError::SightingNotDue)
        })?;
        self.auction.sightings += 1;
        self.auction.seen_at = now;
        Ok(())
    }
}

#[derive(Accounts)]
pub struct CancelAuction<'info> {
    pub authority: Signer<'info>,
    pub lot: Lot<'info>,
    #[account(
        mut,
        seeds = [AUCTION_SEED, lot.basket.key().as_ref()],
        bump,
        has_one = rent_payer,
        close = rent_payer,
    )]
    pub auction: Box<Account<'info, Auction>>,
    /// CHECK: only receives lamports.
    #[account(mut)]
    pub rent_payer: UncheckedAccount<'info>,
}

impl CancelAuction<'_> {
    pub(crate) fn run(&self) -> Result<()> {
        ensure(self.lot.mint.key() == self.auction.mint, DtfError::WrongMint)?;
        let lapsed = self.lot.judge(|lot| Ok(self.auction.has_lapsed(lot, now()?)))?;
        ensure(lapsed || self.authority.key() == self.lot.basket.admin, DtfError::NotAdmin)
    }
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug)]
pub struct Bid {
    /// In USDC's base units.
    pub max_price: u64,
    /// Of the token. Redemptions in kind make the lot smaller while it is for sale.
    pub min_amount: u64,
    /// Names the parked zap that the buyer gets.
    pub nonce: u64,
}

#[derive(Accounts)]
#[instruction(bid: Bid)]
pub struct BuyAuction<'info> {
    #[account(mut)]
    pub buyer: Signer<'info>,
    pub lot: Lot<'info>,
    #[account(
        mut,
        seeds = [AUCTION_SEED, lot.basket.key().as_ref()],
        bump,
        has_one = rent_payer,
        close = rent_payer,
    )]
    pub auction: Box<Account<'info, Auction>>,
    /// CHECK: only receives lamports.
    #[account(mut)]
    pub rent_payer: UncheckedAccount<'info>,
    /// Holds the tokens for the buyer, since they may not be able to move yet.
    #[account(
        init,
        payer = buyer,
        space = Zap::space(1),
        seeds = [PARKED_SEED, buyer.key().as_ref(), &bid.nonce.to_le_bytes()],
        bump,
    )]
    pub parked: Box<Account<'info, Zap>>,
    #[account(mut)]
    pub source: Box<InterfaceAccount<'info, TokenAccount>>,
    pub usdc: Custody<'info>,
    pub system_program: Program<'info, System>,
}

impl BuyAuction<'_> {
    pub(crate) fn run(&mut self, bid: Bid) -> Result<()> {
        let (now, mint, usdc_mint) = (now()?, self.auction.mint, self.lot.factory.usdc().mint);
        let named = self.lot.mint.key() == mint && self.usdc.mint.key() == usdc_mint;
        ensure(named, DtfError::WrongMint)?;
        let at = self.lot.position()?;
        let (basket, owner) = (self.lot.basket.key(), self.buyer.key());
        self.lot.basket.begin_update(now)?;
        let held = self.lot.basket.holdings[at].amount;
        let price = self.lot.judge(|lot| self.auction.price(lot, held, now))?;
        ensure(price <= bid.max_price && held >= bid.min_amount, DtfError::BidTooLow)?;

        let paid = self.usdc.take(&basket, self.source.to_account_info(), &self.buyer, price)?;
        self.lot.basket.replace(at, usdc_mint, paid)?;
        self.parked.set_inner(Zap {
            version: VERSION,
            basket,
            owner,
            nonce: bid.nonce,
            rent_payer: owner,
            usdc_mint,
            mode: Mode::Redeem,
            stopped: true,
            opened_at: now,
            expires_at: now,
            legs: vec![Leg { mint, amount_in: held, quote: 0, amount_out: None, held }],
            ..Zap::default()
        });
        emit!(AuctionWon { basket, mint, buyer: owner, amount: held, price });
        Ok(())
    }
}
