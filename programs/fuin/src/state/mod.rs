//! The accounts. Each starts with Anchor's discriminator and then a version byte.
//!
//! A vault or an intent is a fixed header followed by lists, and is as large as what it holds.

mod asset;
mod extras;
mod intent;
mod limits;
mod packed;
mod request;
mod seller;
mod sequence;
pub mod sorted;
mod terms;
pub mod v1;
mod vault;
mod window;

pub use asset::*;
pub use extras::*;
pub use intent::*;
pub use limits::*;
pub use packed::*;
pub use request::*;
pub use seller::*;
pub use sequence::*;
pub use terms::*;
pub use vault::*;
pub use window::*;

/// The layout version of every account that this program writes.
pub const ACCOUNT_VERSION: u8 = 2;
