//! Swap routes, and token and price data.

pub mod http;
