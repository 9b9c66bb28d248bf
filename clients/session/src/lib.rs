//! Config, keys, the connection to a cluster, the journal, and who may sign.
//!
//! Every operation takes a [`Session`], and fails with this crate's [`Error`].
//!
//! ```
//! use fuin_session::{Home, Key, Session};
//!
//! let folder = tempfile::tempdir()?;
//! let session = Session::open(Home::at(folder.path()), Some("sandbox"))?;
//!
//! let key = session.keys().save("bot", &Key::generate())?;
//! assert_eq!(session.address("bot")?, key.address());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod amounts;
pub mod config;
pub mod db;
mod decimal;
pub mod duration;
mod error;
pub mod files;
mod home;
pub mod journal;
pub mod keys;
mod money;
pub mod network;
mod quantity;
pub mod relay;
pub mod secrets;
mod session;
pub mod text;
mod writes;

pub use decimal::Decimal;
pub use error::{Error, Result};
pub use fuin_codes::Code;
pub use home::Home;
pub use journal::{Call, Receipt};
pub use keys::Key;
pub use money::{Dollars, Money, Number};
pub use network::Network;
pub use quantity::Quantity;
pub use session::{Acting, Caller, Done, Progress, SANDBOX_GUARDIAN, Session, Unsigned};
pub use text::Untrusted;
pub use writes::Writes;
