//! An agent's view of its own wallets: who it is, what it holds, and its confidential balances.
//!
//! These operations take the session as it was signed in, and apply the override themselves. Every
//! other operation is given [`active`]'s session.

mod choice;
mod confidential;
mod context;
mod identity;
mod prices;
mod shield;
mod status;

pub use choice::active;
pub use context::*;
pub use identity::*;
pub use shield::*;
pub use status::*;
