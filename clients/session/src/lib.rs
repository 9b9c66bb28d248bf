//! Config, keys, the connection to a cluster, the journal, and who may sign.
//!
//! What an agent may do takes a [`Session`], and what only the person at the machine may do takes an
//! [`Operator`]. Both fail with this crate's [`Error`].
//!
//! ```
//! use fuin_session::{Home, Key, Operator};
//!
//! let folder = tempfile::tempdir()?;
//! let operator = Operator::open(Home::at(folder.path()), Some("sandbox"))?;
//!
//! let key = operator.keys().save("bot", &Key::generate())?;
//! assert_eq!(operator.with_key(Some("bot"))?.agent()?.address(), key.address());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod amounts;
mod capabilities;
pub mod config;
mod decimal;
pub mod duration;
mod error;
pub mod files;
mod home;
pub mod journal;
pub mod keys;
pub mod loader;
mod money;
pub mod network;
pub mod notes;
mod operator;
mod quantity;
pub mod relay;
pub mod secrets;
mod session;
pub mod text;
mod writes;

pub use capabilities::Capabilities;
pub use decimal::Decimal;
pub use error::{Error, Result};
pub use fuin_codes::Code;
pub use home::Home;
pub use journal::{Call, Receipt};
pub use keys::Key;
pub use money::{Dollars, Money, Number};
pub use network::Network;
pub use operator::{Authority, Change, Done, Operator, Unsigned};
pub use quantity::Quantity;
pub use session::{
    Acting, Caller, Delivery, Draft, Progress, SANDBOX_GUARDIAN, Session, Ticket, Turn,
};
pub use text::Untrusted;
pub use writes::Writes;

// The arguments of an operation that takes none. A doc comment would enter every such tool's schema.
#[derive(Debug, Default, serde::Deserialize, schemars::JsonSchema)]
pub struct NoArgs {}
