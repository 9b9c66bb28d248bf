use anchor_lang::prelude::*;
use anchor_spl::token_interface::TokenAccount;
use fuin_common::Rounding;

use super::now;
use crate::custody::*;
use crate::error::{OrOverflow, ensure};
use crate::events::Rebalanced;
use crate::loan::require_settlement;
use crate::rules::plan_rebalance;
use crate::seeds::FACTORY_SEED;
use crate::{Basket, DtfError, Factory, Mark, RebalanceLoan, Rebalancer, instruction};

fn rebalancer<'a>(basket: &'a mut Basket, signer: &Signer) -> Result<&'a mut Rebalancer> {
    let named = basket.rebalancer.as_mut().filter(|named| named.guards.authority == signer.key());
    named.ok_or_else(|| DtfError::NotRebalancer.into())
}

#[derive(Accounts)]
pub struct MarkNav<'info> {
    #[account(mut)]
    pub basket: Box<Account<'info, Basket>>,
    pub authority: Signer<'info>,
    #[account(seeds = [FACTORY_SEED], bump = factory.bump)]
    pub factory: Box<Account<'info, Factory>>,
}

impl MarkNav<'_> {
    pub(crate) fn run(&mut self, prices: &[AccountInfo]) -> Result<()> {
        let (basket, at) = (&mut self.basket, now()?);
        basket.begin_update(at)?;
        let prices = self.factory.prices(basket, prices, at)?;
        ensure(prices.is_seeded(basket)?, DtfError::NotSeeded)?;
        let nav = prices.nav(basket, Rounding::Down)?.0;
        rebalancer(basket, &self.authority)?.mark = Mark { nav, shares: basket.total_shares, at };
        Ok(())
    }
}

#[derive(Accounts)]
pub struct BeginRebalance<'info> {
    #[account(mut)]
    pub basket: Box<Account<'info, Basket>>,
    pub authority: Signer<'info>,
    #[account(seeds = [FACTORY_SEED], bump = factory.bump)]
    pub factory: Box<Account<'info, Factory>>,
    pub input: Custody<'info>,
    /// Receives the loan.
    #[account(mut)]
    pub borrower: Box<InterfaceAccount<'info, TokenAccount>>,
    /// Where the trade's output will arrive. Its mint is the asset to buy.
    pub proceeds: Box<InterfaceAccount<'info, TokenAccount>>,
    /// CHECK: matched against the registry.
    pub input_price: UncheckedAccount<'info>,
    /// CHECK: matched against the registry.
    pub output_price: UncheckedAccount<'info>,
    /// CHECK: `require_settlement` checks that it is the instructions sysvar.
    pub instructions: UncheckedAccount<'info>,
}

impl BeginRebalance<'_> {
    pub(crate) fn run(&mut self, amount: u64) -> Result<()> {
        let (basket, now) = (&mut self.basket, now()?);
        basket.begin_update(now)?;
        let input = self.factory.asset(&self.input.mint.key())?.read(&self.input_price, now)?;
        let output = self.factory.asset(&self.proceeds.mint)?.read(&self.output_price, now)?;
        let loan = plan_rebalance(basket, &input, &output, amount, now)?;
        let settlement = instruction::SettleRebalance::DISCRIMINATOR;
        require_settlement(&self.instructions, settlement, &basket.key())?;

        let loan = RebalanceLoan { crankers_own: self.proceeds.amount, ..loan };
        let removed = basket.holdings.iter().any(|it| it.mint == loan.input && it.weight_bps == 0);
        rebalancer(basket, &self.authority)?.lend(loan, removed, now)?;
        self.input.pay(basket, self.borrower.to_account_info(), amount, &[])
    }
}

#[derive(Accounts)]
pub struct SettleRebalance<'info> {
    /// First, which is where `begin_rebalance` looks for it.
    #[account(mut)]
    pub basket: Box<Account<'info, Basket>>,
    pub authority: Signer<'info>,
    #[account(mut)]
    pub proceeds: Box<InterfaceAccount<'info, TokenAccount>>,
    pub output: Custody<'info>,
}

impl SettleRebalance<'_> {
    pub(crate) fn run(&mut self) -> Result<()> {
        let basket = self.basket.key();
        let rebalancer = rebalancer(&mut self.basket, &self.authority)?;
        let loan = rebalancer.loan.take().ok_or(DtfError::NoLoan)?;
        let RebalanceLoan { input, output, amount_in, .. } = loan;
        ensure(self.output.mint.key() == output, DtfError::WrongMint)?;

        let gained = self.proceeds.amount.saturating_sub(loan.crankers_own);
        let proceeds = self.proceeds.to_account_info();
        let amount_out = self.output.take(&basket, proceeds, &self.authority, gained)?;
        ensure(amount_out >= loan.floor, DtfError::BelowFloor)?;
        rebalancer.charge(&loan, amount_out)?;

        for holding in &mut self.basket.holdings {
            if holding.mint == input {
                holding.amount = holding.amount.checked_sub(amount_in).or_overflow()?;
            } else if holding.mint == output {
                holding.amount = holding.amount.checked_add(amount_out).or_overflow()?;
            }
        }
        self.basket.holdings.retain(|holding| holding.weight_bps > 0 || holding.amount > 0);
        emit!(Rebalanced { basket, input, output, amount_in, amount_out });
        Ok(())
    }
}
