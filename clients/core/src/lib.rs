//! Config, keys, the journal, and each operation that a front end offers.
//!
//! An operation is a function `fn(&Session, Args) -> Result<Reply>`. The CLI, the MCP server and the
//! dashboard only parse its arguments, call it and present its reply.
//!
//! ```
//! use fuin_core::{Home, Session, key};
//!
//! let folder = tempfile::tempdir()?;
//! let session = Session::open(Home::at(folder.path()), Some("sandbox"))?;
//!
//! let made = key::new(&session, key::NewArgs { name: "bot".into() })?;
//! assert_eq!(session.address("bot")?.to_string(), made.address);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// What every operation stands on.
pub mod amounts;
pub mod config;
pub mod db;
mod decimal;
pub mod duration;
mod error;
pub mod exchanges;
pub mod files;
mod home;
pub mod journal;
pub mod keys;
pub mod network;
mod session;
pub mod text;
mod writes;

// Operations, a module for each noun.
pub mod agent;
pub mod balance;
pub mod cluster;
pub mod dashboard;
pub mod data;
pub mod dtf;
pub mod guard;
pub mod history;
pub mod install;
pub mod intent;
pub mod key;
pub mod markets;
pub mod relay;
pub mod request;
pub mod sandbox;
pub mod store;
pub mod strategy;
pub mod swap;
pub mod swarm;
pub mod transfer;
pub mod vault;
pub mod wallet;
pub mod watch;
pub mod x402;

pub use decimal::Decimal;
pub use error::{Error, Result};
pub use home::Home;
pub use journal::{Call, Receipt};
pub use keys::Key;
pub use network::Network;
pub use session::{Acting, Caller, Done, Progress, SANDBOX_GUARDIAN, Session, Unsigned};
pub use text::Untrusted;
pub use writes::Writes;
