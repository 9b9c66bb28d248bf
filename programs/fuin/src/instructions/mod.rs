//! One file for each instruction, or for a few that share their accounts.

mod advance_sequence;
pub mod basket;
pub mod intent;
pub mod request;
pub mod spending;
pub mod vault;

pub use advance_sequence::*;
pub use basket::*;
pub use intent::*;
pub use request::*;
pub use spending::*;
pub use vault::*;
