use anchor_lang::prelude::*;
use fuin_common::pyth::{PUSH_ORACLES, Update, push_account};
use fuin_common::token::Mint;

use super::now;
use crate::error::ensure;
use crate::limits::{DECIMALS, MAX_PRICE_AGE_SECONDS};
use crate::program::Dtf;
use crate::rules::check_symbol;
use crate::seeds::FACTORY_SEED;
use crate::{Asset, DtfError, Factory, FactoryTerms, Layout, Listing, VERSION};

#[derive(Accounts)]
pub struct InitFactory<'info> {
    #[account(mut)]
    pub upgrade_authority: Signer<'info>,
    #[account(
        init,
        payer = upgrade_authority,
        space = Factory::SPACE,
        seeds = [FACTORY_SEED],
        bump,
    )]
    pub factory: Box<Account<'info, Factory>>,
    pub usdc: Candidate<'info>,
    #[account(
        constraint = program.programdata_address()? == Some(program_data.key())
            @ DtfError::NotUpgradeAuthority,
    )]
    pub program: Program<'info, Dtf>,
    #[account(
        constraint = program_data.upgrade_authority_address == Some(upgrade_authority.key())
            @ DtfError::NotUpgradeAuthority,
    )]
    pub program_data: Box<Account<'info, ProgramData>>,
    pub system_program: Program<'info, System>,
}

impl InitFactory<'_> {
    pub(crate) fn run(&mut self, terms: FactoryTerms, usdc: Listing, bump: u8) -> Result<()> {
        let usdc = self.usdc.admit(usdc)?;
        ensure(usdc.decimals == DECIMALS, DtfError::UnsupportedMint)?;
        let (assets, feed_changes) = (vec![usdc], Vec::new());
        self.factory.set_inner(Factory { version: VERSION, bump, terms, assets, feed_changes });
        Ok(())
    }
}

#[derive(Accounts)]
pub struct UpdateFactory<'info> {
    /// Pays for the bytes that a factory of version 1 lacks.
    #[account(mut, address = factory.terms.admin @ DtfError::NotAdmin)]
    pub admin: Signer<'info>,
    #[account(
        mut,
        seeds = [FACTORY_SEED],
        bump = factory.bump,
        realloc = Factory::SPACE,
        realloc::payer = admin,
        realloc::zero = false,
    )]
    pub factory: Box<Account<'info, Factory>>,
    pub system_program: Program<'info, System>,
}

impl UpdateFactory<'_> {
    /// The factory, to be written in the present layout.
    pub(crate) fn upgraded(&mut self) -> &mut Factory {
        self.factory.version = VERSION;
        &mut self.factory
    }
}

#[derive(Accounts)]
pub struct RegisterAsset<'info> {
    pub update: UpdateFactory<'info>,
    pub asset: Candidate<'info>,
}

impl RegisterAsset<'_> {
    pub(crate) fn run(&mut self, listing: Listing) -> Result<()> {
        // A token is disabled because something went wrong, so it need not qualify any more.
        let mut assets = self.update.upgraded().assets.iter_mut();
        let known = assets.find(|known| known.mint == self.asset.mint.key());
        if let Some(known) = known.filter(|known| known.listing.enabled && !listing.enabled) {
            known.listing.enabled = false;
            return Ok(());
        }
        let (asset, price, now) = (self.asset.admit(listing)?, &self.asset.price, now()?);
        // Moving a token to a dormant twin of its feed would let managers auction it as dead.
        let known = self.update.factory.asset(&asset.mint);
        if known.is_ok_and(|known| known.price_account != asset.price_account) {
            asset.parse_price(price.owner, &price.try_borrow_data()?, now)?;
        }
        self.update.upgraded().register(asset, now)
    }
}

/// A token that is put forward for the registry.
#[derive(Accounts)]
pub struct Candidate<'info> {
    /// CHECK: parsed in `admit`.
    pub mint: UncheckedAccount<'info>,
    /// CHECK: parsed in `admit`.
    pub price: UncheckedAccount<'info>,
}

impl Candidate<'_> {
    fn admit(&self, listing: Listing) -> Result<Asset> {
        check_symbol(&listing.symbol)?;
        let data = self.mint.try_borrow_data()?;
        let mint = Mint::parse(self.mint.owner, &data).filter(|mint| mint.is_plain());
        Update::parse(self.price.owner, &self.price.try_borrow_data()?, &listing.feed_id)
            .map_err(DtfError::from)?;
        // Anyone can post a genuine update to an account of their own, and choose which.
        let is_pushed = |oracle| push_account(oracle, &listing.feed_id) == self.price.key();
        ensure(PUSH_ORACLES.iter().any(is_pushed), DtfError::NotPushAccount)?;
        let ages = 1..=MAX_PRICE_AGE_SECONDS;
        ensure(ages.contains(&listing.max_age_seconds), DtfError::InvalidMaxAge)?;
        Ok(Asset {
            mint: self.mint.key(),
            token_program: *self.mint.owner,
            decimals: mint.ok_or(DtfError::UnsupportedMint)?.decimals(),
            price_account: self.price.key(),
            listing,
        })
    }
}
