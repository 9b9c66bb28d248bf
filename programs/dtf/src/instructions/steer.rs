//! The two ways to free a zap that has stalled.

use anchor_lang::prelude::*;

use super::now;
use crate::events::ZapCancelled;
use crate::limits::SLIPPAGE_BPS;
use crate::{DtfError, Zap};

#[derive(Accounts)]
pub struct LoosenZap<'info> {
    pub owner: Signer<'info>,
    #[account(mut, has_one = owner @ DtfError::NotZapOwner)]
    pub zap: Box<Account<'info, Zap>>,
}

impl LoosenZap<'_> {
    pub(crate) fn run(&mut self, slippage_bps: u16) -> Result<()> {
        self.zap.require_running()?;
        require!(SLIPPAGE_BPS.contains(&slippage_bps), DtfError::InvalidSlippage);
        require_gt!(slippage_bps, self.zap.slippage_bps, DtfError::NotLooser);
        self.zap.slippage_bps = slippage_bps;
        Ok(())
    }
}

#[derive(Accounts)]
pub struct CancelZap<'info> {
    pub authority: Signer<'info>,
    #[account(mut)]
    pub zap: Box<Account<'info, Zap>>,
}

impl CancelZap<'_> {
    pub(crate) fn run(&mut self) -> Result<()> {
        let zap = &mut self.zap;
        zap.require_running()?;
        require!(
            self.authority.key() == zap.owner || zap.is_expired(now()?),
            DtfError::NotZapOwner
        );
        zap.stopped = true;
        emit!(ZapCancelled { basket: zap.basket, owner: zap.owner });
        Ok(())
    }
}
