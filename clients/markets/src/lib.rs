//! Swap routes, and token and price data.
