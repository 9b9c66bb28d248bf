use anchor_lang::prelude::*;
use fuin_common::pyth::Update;
use fuin_common::token::Mint;

use crate::limits::DECIMALS;
use crate::program::Dtf;
use crate::rules::check_symbol;
use crate::seeds::FACTORY_SEED;
use crate::{Asset, DtfError, Factory, FactoryTerms, Listing, VERSION};

#[derive(Accounts)]
pub struct InitFactory<'info> {
    #[account(mut)]
    pub upgrade_authority: Signer<'info>,
    #[account(
        init,
        payer = upgrade_authority,
        space = Factory::DISCRIMINATOR.len() + Factory::INIT_SPACE,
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
        require_eq!(usdc.decimals, DECIMALS, DtfError::UnsupportedMint);
        self.factory.set_inner(Factory { version: VERSION, bump, terms, assets: vec![usdc] });
        Ok(())
    }
}

#[derive(Accounts)]
pub struct UpdateFactory<'info> {
    #[account(address = factory.terms.admin @ DtfError::NotAdmin)]
    pub admin: Signer<'info>,
    #[account(mut, seeds = [FACTORY_SEED], bump = factory.bump)]
    pub factory: Box<Account<'info, Factory>>,
}

#[derive(Accounts)]
pub struct RegisterAsset<'info> {
    #[account(address = factory.terms.admin @ DtfError::NotAdmin)]
    pub admin: Signer<'info>,
    #[account(mut, seeds = [FACTORY_SEED], bump = factory.bump)]
    pub factory: Box<Account<'info, Factory>>,
    pub asset: Candidate<'info>,
}

impl RegisterAsset<'_> {
    pub(crate) fn run(&mut self, listing: Listing) -> Result<()> {
        let asset = self.asset.admit(listing)?;
        self.factory.register(asset)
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
        Ok(Asset {
            mint: self.mint.key(),
            token_program: *self.mint.owner,
            decimals: mint.ok_or(DtfError::UnsupportedMint)?.decimals(),
            price_account: self.price.key(),
            listing,
        })
    }
}
