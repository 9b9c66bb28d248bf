use anchor_lang::prelude::*;
use fuin_common::{BPS, Rounding, Usd, mul_div};

use crate::DtfError;
use crate::error::{OrOverflow, ensure};
use crate::limits::*;

const PPM: u32 = 1_000_000;

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, InitSpace)]
pub struct Rebalancer {
    pub guards: Guards,
    /// When the first trade of the current window ran.
    pub window_start: i64,
    pub window: Window,
    pub mark: Mark,
    pub loan: Option<RebalanceLoan>,
}

/// What the trades of one window of 30 days have used, each as a part of a share's value.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, InitSpace)]
pub struct Window {
    /// Against oracle prices, in millionths.
    pub loss_ppm: u32,
    /// Sales of target assets.
    pub turnover_bps: u16,
    /// Those, and sales of removed assets.
    pub total_turnover_bps: u16,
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
        ensure(shares > 0 && now <= at + MAX_MARK_AGE_SECONDS, DtfError::StaleMark)?;
        mul_div(nav, total_shares, shares, Rounding::Down).map(Usd).or_overflow()
    }

    /// What still counts at `now`.
    pub fn used(&self, now: i64) -> Window {
        if self.window_is_over(now) { Window::default() } else { self.window }
    }

    /// Counts a loan towards the turnover. `removed` says that its input is no longer a target.
    pub(crate) fn lend(&mut self, loan: RebalanceLoan, removed: bool, now: i64) -> Result<()> {
        if self.window_is_over(now) {
            (self.window_start, self.window) = (now, Window::default());
        }
        let sold = mul_div(loan.value, BPS.into(), loan.nav, Rounding::Up);
        let sold = sold.and_then(|bps| bps.try_into().ok()).unwrap_or(u16::MAX);
        let Window { turnover_bps, total_turnover_bps, .. } = &mut self.window;
        *turnover_bps = turnover_bps.saturating_add(if removed { 0 } else { sold });
        *total_turnover_bps = total_turnover_bps.saturating_add(sold);
        ensure(
            *turnover_bps <= MAX_TURNOVER_BPS && *total_turnover_bps <= MAX_TOTAL_TURNOVER_BPS,
            DtfError::TurnoverExceeded,
        )?;
        self.loan = Some(loan);
        Ok(())
    }

    /// Counts what a trade lost. A gain earns nothing back.
    pub(crate) fn charge(&mut self, loan: &RebalanceLoan, received: u64) -> Result<()> {
        let loss_ppm =
            mul_div(loan.value, loan.fair.saturating_sub(received), loan.fair, Rounding::Up)
                .and_then(|lost| mul_div(lost, PPM.into(), loan.nav, Rounding::Up))
                .and_then(|ppm| self.window.loss_ppm.checked_add(ppm.try_into().ok()?))
                .or_overflow()?;
        let limit = u32::from(self.guards.max_loss_bps) * (PPM / u32::from(BPS));
        ensure(loss_ppm <= limit, DtfError::NavLossExceeded)?;
        self.window.loss_ppm = loss_ppm;
        Ok(())
    }

    fn window_is_over(&self, now: i64) -> bool {
        now >= self.window_start + LOSS_WINDOW_SECONDS
    }
}
