use anchor_lang::prelude::*;
use anchor_spl::token_interface::TokenAccount;

use super::now;
use crate::custody::*;
use crate::error::ensure;
use crate::events::LegFilled;
use crate::loan::require_settlement;
use crate::seeds::FACTORY_SEED;
use crate::{Basket, DtfError, Factory, LegLoan, Zap, instruction};

#[derive(Accounts)]
pub struct BeginLeg<'info> {
    #[account(mut, has_one = basket)]
    pub zap: Box<Account<'info, Zap>>,
    pub basket: Box<Account<'info, Basket>>,
    pub input: Custody<'info>,
    /// Receives the loan.
    #[account(mut)]
    pub borrower: Box<InterfaceAccount<'info, TokenAccount>>,
    /// Where the trade's output will arrive.
    pub proceeds: Box<InterfaceAccount<'info, TokenAccount>>,
    /// CHECK: `require_settlement` checks that it is the instructions sysvar.
    pub instructions: UncheckedAccount<'info>,
}

impl BeginLeg<'_> {
    pub(crate) fn run(&mut self, index: u8, amount_in: u64) -> Result<()> {
        let zap = &mut self.zap;
        zap.require_running()?;
        ensure(!zap.is_expired(now()?), DtfError::ZapExpired)?;
        let leg = zap.legs.get(usize::from(index)).filter(|leg| leg.amount_out.is_none());
        let leg = *leg.filter(|leg| leg.amount_in == amount_in).ok_or(DtfError::LegNotOpen)?;
        let (input, output) = zap.pair(&leg);
        ensure(
            self.input.mint.key() == input && self.proceeds.mint == output,
            DtfError::WrongMint,
        )?;
        require_settlement(&self.instructions, instruction::SettleLeg::DISCRIMINATOR, &zap.key())?;

        zap.loan = Some(LegLoan { leg: index, output, crankers_own: self.proceeds.amount });
        self.input.pay(&self.basket, self.borrower.to_account_info(), leg.amount_in, &[])
    }
}

#[derive(Accounts)]
pub struct SettleLeg<'info> {
    /// First, which is where `begin_leg` looks for it.
    #[account(mut)]
    pub zap: Box<Account<'info, Zap>>,
    pub cranker: Signer<'info>,
    #[account(mut)]
    pub proceeds: Box<InterfaceAccount<'info, TokenAccount>>,
    pub output: Custody<'info>,
    #[account(seeds = [FACTORY_SEED], bump = factory.bump)]
    pub factory: Box<Account<'info, Factory>>,
    /// CHECK: matched against the registry.
    pub input_price: UncheckedAccount<'info>,
    /// CHECK: matched against the registry.
    pub output_price: UncheckedAccount<'info>,
}

impl SettleLeg<'_> {
    pub(crate) fn run(&mut self) -> Result<()> {
        let (zap, now) = (&mut self.zap, now()?);
        let loan = zap.loan.take().ok_or(DtfError::NoLoan)?;
        ensure(zap.may_fill(self.cranker.key, now), DtfError::OwnersTurn)?;
        ensure(self.output.mint.key() == loan.output, DtfError::WrongMint)?;

        let gained = self.proceeds.amount.saturating_sub(loan.crankers_own);
        let proceeds = self.proceeds.to_account_info();
        let amount_out = self.output.take(&zap.basket, proceeds, &self.cranker, gained)?;
        let leg = zap.legs[usize::from(loan.leg)];
        let input = self.factory.asset(&zap.pair(&leg).0)?.read(&self.input_price, now)?;
        let output = self.factory.asset(&loan.output)?.read(&self.output_price, now)?;
        ensure(amount_out >= zap.floor_now(&leg, &input, &output)?, DtfError::BelowFloor)?;

        zap.fill(loan.leg.into(), amount_out);
        emit!(LegFilled { zap: zap.key(), mint: leg.mint, amount_in: leg.amount_in, amount_out });
        Ok(())
    }
}
