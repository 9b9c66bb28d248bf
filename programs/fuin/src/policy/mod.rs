//! The rules, as functions of plain values: limits, an action, the time and prices.
//!
//! Nothing here reads an account or makes a syscall, so clients run this same code to say in
//! advance what the program will decide.

mod action;
mod narrowing;
mod spend;
mod verdict;

pub use action::{Action, Purpose};
pub use narrowing::{narrowing, widened_conditions};
pub use spend::{Prices, Spend, liveness};
pub use verdict::Verdict;
