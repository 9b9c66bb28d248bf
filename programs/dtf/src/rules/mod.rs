//! The arithmetic of shares, on plain values.
//!
//! Shares are minted and burnt in kind: a deposit must bring, and a redemption may take, the same part
//! of every holding. So no holder's claim on any token falls because of what another holder does,
//! whatever the oracle says. Prices only split a deposit into legs and set floors, which concern its
//! owner alone. The one exception is a basket with less than one share left, which starts again.

mod deposit;
mod launch;
mod prices;
mod rebalance;
mod redeem;

pub use deposit::{absorb, plan_deposit};
use fuin_common::{BPS, Rounding, mul_div};
pub use launch::{check_name, check_symbol, check_targets};
pub use prices::{Priced, Prices};
pub use rebalance::plan_rebalance;
pub use redeem::{price_legs, withdraw};

/// `bps` of `amount`, and never more than all of it.
pub fn part(amount: u64, bps: u16, rounding: Rounding) -> u64 {
    mul_div(amount, bps.min(BPS).into(), BPS.into(), rounding).unwrap_or(amount)
}
