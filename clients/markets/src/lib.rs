//! Swap routes, and token and price data.
//!
//! A [`route`] is one exchange's instructions for one order, and a [`trade`] fits it into a vault's
//! swap. [`data`] reads public market services.
//!
//! ```
//! use fuin_markets::route::{Exchange, MockAmm, Order};
//! use fuin_sandbox::{SOL, Sandbox, USDC};
//!
//! let taker = fuin_sdk::Pubkey::new_unique();
//! let order = Order { taker, input: SOL, output: USDC, amount: 1_000_000_000, min_out: 99_000_000, max_accounts: 64 };
//! let route = MockAmm::default().route(&Sandbox::in_memory()?, &order)?;
//!
//! // One SOL at $100, less the pool's fee.
//! assert!((99_900_000..100_000_000).contains(&route.expected_out.unwrap()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod data;
pub mod route;
mod service;
pub mod trade;

pub use service::{Endpoint, Problem, ServiceError};

/// Jupiter's token search and its routes share one address, key and rate limit.
fn jupiter_from_env() -> Endpoint {
    Endpoint::from_env("JUPITER", "https://api.jup.ag")
}
