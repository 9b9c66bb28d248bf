use anchor_lang::prelude::*;
use fuin_common::{BPS, Rounding, Usd, mul_div};

use crate::DtfError;
use crate::error::OrOverflow;
use crate::limits::{LOSS_WINDOW_SECONDS, MAX_MARK_AGE_SECONDS};

const PPM: u64 = 1_000_000;

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, InitSpace)]
pub struct Rebalancer {
    pub guards: Guards,
    /// When the first trade of the current window ran.
    pub window_start: i64,
    /// What the window's trades lost against oracle prices, in millionths of a share's value.
    pub loss_ppm: u64,
    pub mark: Mark,
    pub loan: Option<RebalanceLoan>,
}

#[derive(
    AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, InitSpace, PartialEq, Eq,
)]
pub struct Guards {
    /// The key that may rebalance.
    pub authority: Pubkey,
    /// For each trade, against oracle prices.
    pub max_slippage_bps: u16,
    /// For all trades in a window together, as a part of the basket's value.
    pub max_loss_bps: u16,
}

/// What `shares` were worth, in micro-dollars, `at` some time.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, InitSpace)]
pub struct Mark {
    pub nav: u64,
    pub shares: u64,
    pub at: i64,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, InitSpace)]
pub struct RebalanceLoan {
    pub input: Pubkey,
    pub output: Pubkey,
    pub amount_in: u64,
    /// In micro-dollars: the input, and the whole basket.
    pub value: u64,
    pub nav: u64,
    /// In the output's base units: what the input is worth, and the least that it may return.
    pub fair: u64,
    pub floor: u64,
    /// What the rebalancer already had of `output`, and keeps.
    pub crankers_own: u64,
}

impl Rebalancer {
    /// The basket's value. It follows the shares, so a deposit that leaves again before the trade
    /// cannot make a loss look small.
    pub fn nav(&self, total_shares: u64, now: i64) -> Result<Usd> {
        let Mark { nav, shares, at } = self.mark;
        require!(shares > 0 && now <= at + MAX_MARK_AGE_SECONDS, DtfError::StaleMark);
        mul_div(nav, total_shares, shares, Rounding::Down).map(Usd).or_overflow()
    }

    /// The losses that still count at `now`.
    pub fn loss_ppm(&self, now: i64) -> u64 {
        if self.window_is_over(now) { 0 } else { self.loss_ppm }
    }

    /// Counts what a trade lost. A gain earns nothing back.
    pub(crate) fn charge(&mut self, loan: &RebalanceLoan, received: u64, now: i64) -> Result<()> {
        if self.window_is_over(now) {
            (self.window_start, self.loss_ppm) = (now, 0);
        }
        self.loss_ppm =
            mul_div(loan.value, loan.fair.saturating_sub(received), loan.fair, Rounding::Up)
                .and_then(|lost| mul_div(lost, PPM, loan.nav, Rounding::Up))
                .and_then(|ppm| ppm.checked_add(self.loss_ppm))
                .or_overflow()?;
        let limit = u64::from(self.guards.max_loss_bps) * (PPM / u64::from(BPS));
        require_gte!(limit, self.loss_ppm, DtfError::NavLossExceeded);
        Ok(())
    }

    fn window_is_over(&self, now: i64) -> bool {
        now >= self.window_start + LOSS_WINDOW_SECONDS
    }
}
