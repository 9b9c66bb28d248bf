//! The accounts. Each starts with Anchor's discriminator and then a version byte.

mod addresses;
mod asset;
mod intent;
mod limits;
mod request;
mod vault;
mod window;

pub use addresses::*;
pub use asset::*;
pub use intent::*;
pub use limits::*;
pub use request::*;
pub use vault::*;
pub use window::*;

/// The layout version of every account that this program writes.
pub const ACCOUNT_VERSION: u8 = 1;
