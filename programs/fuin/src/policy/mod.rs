//! The rules, as functions of plain values: limits, an action, the time and prices.
//!
//! Nothing here reads an account or makes a syscall, so clients run this same code to say in
//! advance what the program will decide.

mod action;
mod judge;
mod narrowing;
mod prices;
mod spend;
mod trade;
mod verdict;

pub use action::{Action, Purpose};
pub use judge::liveness;
pub use narrowing::{Limit, Widened, narrowing, widened};
pub use prices::Prices;
pub use spend::Spend;
pub use trade::{Trade, position_value, profit};
pub use verdict::{Rule, Verdict};
