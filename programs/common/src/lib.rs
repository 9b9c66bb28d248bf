//! Prices, amounts and account readers that Fuin's programs share.
//!
//! All but [`Transfer`] works on plain bytes and integers, so it runs in clients too.

mod bytes;
pub mod introspection;
mod money;
pub mod pyth;
pub mod token;
mod transfer;

pub use bytes::same;
pub use money::{BPS, Price, Rounding, Tokens, Usd, mul_div, swap_floor};
pub use transfer::Transfer;
