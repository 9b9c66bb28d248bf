//! The arithmetic of shares, on plain values.
//!
//! Shares are minted and burnt in kind: a deposit must bring, and a redemption may take, the same part
//! of every holding. So no holder's claim on any token falls because of what another holder does,
//! whatever the oracle says. Prices only split a deposit into legs and set floors, which concern its
//! owner alone. The one exception is a basket that is worth less than a dollar, which starts again.

mod deposit;
mod launch;
mod prices;
mod rebalance;
mod redeem;

pub use deposit::{absorb, plan_deposit};
use fuin_common::{BPS, Rounding, Usd, mul_div};
pub use launch::{check_name, check_symbol, check_targets};
pub use prices::{Priced, Prices};
pub use rebalance::plan_rebalance;
pub use redeem::{plan_redemption, withdraw};

use crate::limits::MAX_ROUNDING_BPS;

/// Whether what a zap's quotes return is as near as it must be to what was `given`.
fn survives_rounding(given: Usd, quoted: Usd) -> bool {
    quoted.0 >= part(given.0, BPS - MAX_ROUNDING_BPS, Rounding::Up)
}

/// `bps` of `amount`, and never more than all of it.
pub fn part(amount: u64, bps: u16, rounding: Rounding) -> u64 {
    mul_div(amount, bps.min(BPS).into(), BPS.into(), rounding).unwrap_or(amount)
}
