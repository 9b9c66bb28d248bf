//! Prices, amounts and account readers that Fuin's programs share.
//!
//! Everything here works on plain bytes and integers, so the same code runs on chain and in clients.

mod bytes;
mod money;
pub mod pyth;
pub mod siblings;
pub mod token;

pub use bytes::same;
pub use money::{BPS, Price, Rounding, Tokens, Usd, mul_div, swap_floor};
