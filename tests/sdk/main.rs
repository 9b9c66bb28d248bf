//! The SDK's client and views, against the bytecode.

mod paying;
mod reading;
mod selecting;
