//! The operations that every front end offers: on vaults, intents, requests, transfers and swaps, and
//! on what surrounds them: keys, the encrypted store, market data, judging a spend, and the sandbox.
//!
//! An operation is a function `fn(&Session, Args) -> Result<Reply>`, with an `Operator` in place of
//! the session for what no agent may do. The CLI, the MCP server and the dashboard only parse
//! its arguments, call it and present its reply.
//!
//! ```
//! use fuin_core::key;
//! use fuin_session::{Home, Operator};
//!
//! let folder = tempfile::tempdir()?;
//! let session = Operator::open(Home::at(folder.path()), Some("sandbox"))?;
//!
//! let made = key::new(&session, key::NewArgs { name: "bot".into() })?;
//! assert_eq!(session.address("bot")?.to_string(), made.address);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod balance;
pub mod basket;
pub mod data;
pub mod exchanges;
pub mod guard;
pub mod holdings;
pub mod intent;
pub mod key;
pub mod markets;
pub mod recipient;
pub mod request;
pub mod sandbox;
pub mod seller;
pub mod sign_in;
pub mod store;
pub mod swap;
pub mod transfer;
pub mod unit;
pub mod vault;
