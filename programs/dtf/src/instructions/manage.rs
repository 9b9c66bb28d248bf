use anchor_lang::prelude::*;

use super::now;
use crate::error::ensure;
use crate::events::AssetsProposed;
use crate::limits::*;
use crate::rules::check_targets;
use crate::seeds::FACTORY_SEED;
use crate::{Basket, DtfError, Factory, Guards, Proposal, Target};

#[derive(Accounts)]
pub struct Manage<'info> {
    pub admin: Signer<'info>,
    #[account(mut, has_one = admin @ DtfError::NotAdmin)]
    pub basket: Box<Account<'info, Basket>>,
    #[account(seeds = [FACTORY_SEED], bump = factory.bump)]
    pub factory: Box<Account<'info, Factory>>,
}

impl Manage<'_> {
    pub(crate) fn propose_assets(&mut self, targets: Vec<Target>) -> Result<()> {
        if targets.is_empty() {
            self.basket.proposal.take().ok_or(DtfError::NoProposal)?;
            return Ok(());
        }
        check_targets(&targets, &self.basket.holdings, &self.factory)?;
        // Refuse now what could not be applied in a day.
        self.basket.retargeted(&targets)?;
        let effective_at = now()? + TIMELOCK_SECONDS;
        self.basket.proposal = Some(Proposal { effective_at, targets });
        emit!(AssetsProposed { basket: self.basket.key(), effective_at });
        Ok(())
    }

    pub(crate) fn update_management_fee(&mut self, fee_bps: u16) -> Result<()> {
        ensure(self.basket.fees.mutable, DtfError::FeesImmutable)?;
        ensure(fee_bps <= MAX_MANAGEMENT_FEE_BPS, DtfError::FeeTooHigh)?;
        // Time that has passed is charged at the old rate.
        self.basket.begin_update(now()?)?;
        self.basket.fees.management_bps = fee_bps;
        Ok(())
    }

    pub(crate) fn init_rebalancer(&mut self, guards: Guards) -> Result<()> {
        ensure(guards.max_slippage_bps <= MAX_REBALANCE_SLIPPAGE_BPS, DtfError::GuardsTooWide)?;
        ensure(guards.max_loss_bps <= MAX_REBALANCE_LOSS_BPS, DtfError::GuardsTooWide)?;
        self.basket.begin_update(now()?)?;
        self.basket.rebalancer.get_or_insert_default().guards = guards;
        Ok(())
    }
}

#[derive(Accounts)]
pub struct ApplyAssets<'info> {
    #[account(mut)]
    pub basket: Box<Account<'info, Basket>>,
    #[account(seeds = [FACTORY_SEED], bump = factory.bump)]
    pub factory: Box<Account<'info, Factory>>,
}

impl ApplyAssets<'_> {
    pub(crate) fn run(&mut self) -> Result<()> {
        let (basket, now) = (&mut self.basket, now()?);
        basket.begin_update(now)?;
        let proposal = basket.proposal.take().ok_or(DtfError::NoProposal)?;
        ensure(now >= proposal.effective_at, DtfError::TimelockActive)?;
        // A token may have been disabled while the proposal waited.
        check_targets(&proposal.targets, &basket.holdings, &self.factory)?;
        basket.holdings = basket.retargeted(&proposal.targets)?;
        Ok(())
    }
}

#[derive(Accounts)]
pub struct AcceptAdmin<'info> {
    pub new_admin: Signer<'info>,
    #[account(
        mut,
        constraint = basket.pending_admin == Some(new_admin.key()) @ DtfError::NotPendingAdmin,
    )]
    pub basket: Box<Account<'info, Basket>>,
}

impl AcceptAdmin<'_> {
    pub(crate) fn run(&mut self) -> Result<()> {
        let (basket, admin) = (&mut self.basket, self.new_admin.key());
        (basket.admin, basket.pending_admin) = (admin, None);
        // The old admin keeps no power through a key that they named.
        if let Some(rebalancer) = &mut basket.rebalancer {
            rebalancer.guards.authority = admin;
        }
        Ok(())
    }
}
