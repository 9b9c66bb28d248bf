//! Swap routes, and token and price data.

pub mod data;
pub mod http;
pub mod route;
mod service;

pub use service::{Endpoint, Problem, ServiceError};

/// Jupiter's token search and its routes share one address, key and rate limit.
fn jupiter_from_env() -> Endpoint {
    Endpoint::from_env("JUPITER", "https://api.jup.ag")
}
