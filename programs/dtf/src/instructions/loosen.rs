use anchor_lang::prelude::*;

use super::now;
use crate::error::ensure;
use crate::limits::{LOOSENED_TURN_SECONDS, SLIPPAGE_BPS};
use crate::{DtfError, Zap};

#[derive(Accounts)]
pub struct LoosenZap<'info> {
    pub owner: Signer<'info>,
    #[account(mut, has_one = owner @ DtfError::NotZapOwner)]
    pub zap: Box<Account<'info, Zap>>,
}

impl LoosenZap<'_> {
    pub(crate) fn run(&mut self, slippage_bps: u16) -> Result<()> {
        let zap = &mut self.zap;
        zap.require_running()?;
        ensure(SLIPPAGE_BPS.contains(&slippage_bps), DtfError::InvalidSlippage)?;
        ensure(slippage_bps > zap.slippage_bps, DtfError::NotLooser)?;
        ensure(slippage_bps <= zap.max_slippage_bps(), DtfError::BelowMinimumOut)?;
        zap.slippage_bps = slippage_bps;
        // Otherwise a stranger could fill at the new floors before the owner has tried them.
        zap.open_to_all_at = zap.open_to_all_at.max(now()? + LOOSENED_TURN_SECONDS);
        Ok(())
    }
}
