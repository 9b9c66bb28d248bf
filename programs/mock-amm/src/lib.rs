//! The sandbox's exchange: constant-product pools that anyone can create.
//!
//! A pool's reserves are the balances of its two associated token accounts, so a plain transfer adds
//! liquidity, and nothing but a swap takes it out. It is for tests, and is never deployed.

pub mod client;

use anchor_lang::prelude::*;
use anchor_spl::token_interface::{
    Mint, TokenAccount, TokenInterface, TransferChecked, transfer_checked,
};

declare_id!("AMMjJZeWzMiepiLRnUWhBgz38ByQdhsXzTUfBmscKn5L");

pub const POOL_SEED: &[u8] = b"pool";
const WHOLE_BPS: u16 = 10_000;

#[program]
pub mod mock_amm {
    use super::*;

    pub fn create_pool(ctx: Context<CreatePool>, fee_bps: u16) -> Result<()> {
        let accounts = ctx.accounts;
        let mints = [accounts.mint_a.key(), accounts.mint_b.key()];
        require!(mints[0] < mints[1], AmmError::MintsOutOfOrder);
        require!(fee_bps < WHOLE_BPS, AmmError::FeeTooHigh);
        accounts.pool.set_inner(Pool {
            creator: accounts.creator.key(),
            mints,
            reserves: [accounts.reserve_a.key(), accounts.reserve_b.key()],
            fee_bps,
            bump: ctx.bumps.pool,
        });
        Ok(())
    }

    /// Sells exactly `amount_in`. `minimum_out` bounds what `destination` is credited, after any
    /// transfer fee.
    pub fn swap(ctx: Context<Swap>, amount_in: u64, minimum_out: u64) -> Result<()> {
        let accounts = ctx.accounts;
        let reserve_in = accounts.reserve_in.amount;
        accounts.take(amount_in)?;
        accounts.reserve_in.reload()?;
        let arrived = accounts.reserve_in.amount - reserve_in;

        let before = accounts.destination.amount;
        accounts.pay(quote(
            arrived,
            reserve_in,
            accounts.reserve_out.amount,
            accounts.pool.fee_bps,
        ))?;
        accounts.destination.reload()?;
        require_gte!(accounts.destination.amount - before, minimum_out, AmmError::BelowMinimumOut);
        Ok(())
    }
}

/// What a pool pays for `amount_in`. The fee comes off the input, and both steps round down.
pub fn quote(amount_in: u64, reserve_in: u64, reserve_out: u64, fee_bps: u16) -> u64 {
    let kept = u128::from(WHOLE_BPS.saturating_sub(fee_bps));
    let net = u128::from(amount_in) * kept / u128::from(WHOLE_BPS);
    let out = (net * u128::from(reserve_out)).checked_div(u128::from(reserve_in) + net);
    // A fraction of `reserve_out`, so it fits.
    out.unwrap_or(0) as u64
}

/// Seeds: `["pool", creator, mints[0], mints[1]]`.
#[account]
#[derive(Debug, InitSpace)]
pub struct Pool {
    pub creator: Pubkey,
    /// In ascending order.
    pub mints: [Pubkey; 2],
    /// The pool's associated token account for each mint.
    pub reserves: [Pubkey; 2],
    pub fee_bps: u16,
    pub bump: u8,
}

#[derive(Accounts)]
pub struct CreatePool<'info> {
    #[account(mut)]
    pub creator: Signer<'info>,
    #[account(
        init,
        payer = creator,
        space = Pool::DISCRIMINATOR.len() + Pool::INIT_SPACE,
        seeds = [POOL_SEED, creator.key().as_ref(), mint_a.key().as_ref(), mint_b.key().as_ref()],
        bump,
    )]
    pub pool: Box<Account<'info, Pool>>,
    pub mint_a: Box<InterfaceAccount<'info, Mint>>,
    pub mint_b: Box<InterfaceAccount<'info, Mint>>,
    #[account(address = client::reserve(&pool.key(), &client::Token::of(&mint_a)))]
    pub reserve_a: Box<InterfaceAccount<'info, TokenAccount>>,
    #[account(address = client::reserve(&pool.key(), &client::Token::of(&mint_b)))]
    pub reserve_b: Box<InterfaceAccount<'info, TokenAccount>>,
    pub system_program: Program<'info, System>,
}

#[derive(Accounts)]
pub struct Swap<'info> {
    pub trader: Signer<'info>,
    #[account(
        constraint = pool.reserves == [reserve_in.key(), reserve_out.key()]
            || pool.reserves == [reserve_out.key(), reserve_in.key()] @ AmmError::WrongReserves,
    )]
    pub pool: Box<Account<'info, Pool>>,
    pub mint_in: Box<InterfaceAccount<'info, Mint>>,
    pub mint_out: Box<InterfaceAccount<'info, Mint>>,
    #[account(mut)]
    pub source: Box<InterfaceAccount<'info, TokenAccount>>,
    #[account(mut)]
    pub destination: Box<InterfaceAccount<'info, TokenAccount>>,
    #[account(mut)]
    pub reserve_in: Box<InterfaceAccount<'info, TokenAccount>>,
    #[account(mut)]
    pub reserve_out: Box<InterfaceAccount<'info, TokenAccount>>,
    pub token_program_in: Interface<'info, TokenInterface>,
    pub token_program_out: Interface<'info, TokenInterface>,
}

// The token programs check that each account holds the mint that it is passed with.
impl Swap<'_> {
    fn take(&self, amount: u64) -> Result<()> {
        let transfer = TransferChecked {
            from: self.source.to_account_info(),
            mint: self.mint_in.to_account_info(),
            to: self.reserve_in.to_account_info(),
            authority: self.trader.to_account_info(),
        };
        let context = CpiContext::new(self.token_program_in.key(), transfer);
        transfer_checked(context, amount, self.mint_in.decimals)
    }

    fn pay(&self, amount: u64) -> Result<()> {
        let transfer = TransferChecked {
            from: self.reserve_out.to_account_info(),
            mint: self.mint_out.to_account_info(),
            to: self.destination.to_account_info(),
            authority: self.pool.to_account_info(),
        };
        let Pool { creator, mints: [a, b], bump, .. } = **self.pool;
        let seeds: &[&[&[u8]]] = &[&[POOL_SEED, creator.as_ref(), a.as_ref(), b.as_ref(), &[bump]]];
        let context = CpiContext::new_with_signer(self.token_program_out.key(), transfer, seeds);
        transfer_checked(context, amount, self.mint_out.decimals)
    }
}

#[error_code]
pub enum AmmError {
    #[msg("A pool's two mints must differ, and come in ascending order")]
    MintsOutOfOrder,
    #[msg("The fee must be below 10,000 basis points")]
    FeeTooHigh,
    #[msg("These are not the pool's reserves")]
    WrongReserves,
    #[msg("The swap would pay less than its minimum output")]
    BelowMinimumOut,
}
