//! A local Solana chain with Fuin's programs, test tokens, pools and prices.
//!
//! [`Sandbox`] is a [`Chain`](fuin_sdk::chain::Chain) that runs real bytecode on LiteSVM and keeps
//! its state in SQLite: in memory, or in a file that any number of processes may share.
//!
//! ```
//! use fuin_sandbox::{Price, SOL, Sandbox, USDC, Usd};
//! use std::time::Duration;
//!
//! let sandbox = Sandbox::in_memory()?;
//! let owner = fuin_sdk::Pubkey::new_unique();
//! sandbox.fund(&owner, &USDC, 25_000_000)?;
//! sandbox.set_price(&SOL, Price::fixed(Usd(150_000_000)))?;
//! sandbox.warp(Duration::from_secs(86_400))?;
//! assert_eq!(sandbox.balance(&owner, &USDC)?, 25_000_000);
//! # Ok::<(), fuin_sandbox::Error>(())
//! ```

mod chain;
mod error;
mod factory;
mod genesis;
mod ledger;
mod market;
mod programs;
mod samples;
mod sandbox;
mod timeline;
mod tokens;
mod vm;

pub use error::Error;
pub use fuin_common::{Price, Usd};
pub use genesis::{ETH, JUP, SOL, USDC};
pub use programs::bytecode;
pub use sandbox::Sandbox;
pub use tokens::Token;
