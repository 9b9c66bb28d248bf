//! The SDK's client and views, against the bytecode.

mod paying;
mod pyth;
mod reading;
mod selecting;
