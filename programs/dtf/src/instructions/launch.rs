use anchor_lang::prelude::*;
use anchor_lang::system_program::{Transfer, transfer};
use anchor_spl::token::{InitializeMint2, Mint, Token, initialize_mint2};

use super::now;
use crate::error::ensure;
use crate::events::Launched;
use crate::limits::{DECIMALS, MAX_EXIT_FEE_BPS, MAX_MANAGEMENT_FEE_BPS};
use crate::rules::{check_name, check_symbol, check_targets};
use crate::seeds::{BASKET_SEED, FACTORY_SEED, SHARES_SEED};
use crate::{Basket, DtfError, Factory, Fees, Layout, Target, VERSION};

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug)]
pub struct LaunchArgs {
    pub name: String,
    pub symbol: String,
    pub targets: Vec<Target>,
    pub management_fee_bps: u16,
    pub exit_fee_bps: u16,
    pub fees_mutable: bool,
    /// In lamports, so that the factory's admin cannot raise the fee under a signed launch.
    pub max_creation_fee: u64,
}

impl LaunchArgs {
    pub fn validate(&self, factory: &Factory) -> Result<()> {
        check_name(&self.name)?;
        check_symbol(&self.symbol)?;
        check_targets(&self.targets, &[], factory)?;
        ensure(self.management_fee_bps <= MAX_MANAGEMENT_FEE_BPS, DtfError::FeeTooHigh)?;
        ensure(self.exit_fee_bps <= MAX_EXIT_FEE_BPS, DtfError::FeeTooHigh)?;
        ensure(self.max_creation_fee >= factory.terms.creation_fee, DtfError::CreationFeeChanged)
    }
}

#[derive(Accounts)]
#[instruction(args: LaunchArgs)]
pub struct Launch<'info> {
    #[account(mut)]
    pub creator: Signer<'info>,
    #[account(seeds = [FACTORY_SEED], bump = factory.bump)]
    pub factory: Box<Account<'info, Factory>>,
    /// CHECK: only receives lamports.
    #[account(mut, address = factory.terms.treasury)]
    pub treasury: UncheckedAccount<'info>,
    #[account(
        init,
        payer = creator,
        space = Basket::SPACE,
        seeds = [BASKET_SEED, creator.key().as_ref(), args.symbol.as_bytes()],
        bump,
    )]
    pub basket: Box<Account<'info, Basket>>,
    /// CHECK: created here, and made a mint by the handler.
    #[account(
        init,
        payer = creator,
        space = Mint::LEN,
        owner = token_program.key(),
        seeds = [SHARES_SEED, basket.key().as_ref()],
        bump,
    )]
    pub share_mint: UncheckedAccount<'info>,
    pub token_program: Program<'info, Token>,
    pub system_program: Program<'info, System>,
}

impl Launch<'_> {
    pub(crate) fn run(&mut self, args: LaunchArgs, bump: u8) -> Result<()> {
        args.validate(&self.factory)?;

        let fee =
            Transfer { from: self.creator.to_account_info(), to: self.treasury.to_account_info() };
        transfer(CpiContext::new(System::id(), fee), self.factory.terms.creation_fee)?;

        let mint = InitializeMint2 { mint: self.share_mint.to_account_info() };
        initialize_mint2(CpiContext::new(Token::id(), mint), DECIMALS, &self.basket.key(), None)?;

        let creator = self.creator.key();
        self.basket.set_inner(Basket {
            version: VERSION,
            bump,
            creator,
            admin: creator,
            share_mint: self.share_mint.key(),
            fees: Fees {
                management_bps: args.management_fee_bps,
                exit_bps: args.exit_fee_bps,
                mutable: args.fees_mutable,
                accrued_at: now()?,
                ..Fees::default()
            },
            name: args.name,
            symbol: args.symbol,
            ..Basket::default()
        });
        self.basket.holdings = self.basket.retargeted(&args.targets)?;
        emit!(Launched { basket: self.basket.key(), creator });
        Ok(())
    }
}
