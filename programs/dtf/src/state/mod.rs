mod basket;
mod factory;
mod rebalancer;
mod zap;

pub use basket::*;
pub use factory::*;
pub use rebalancer::*;
pub use zap::*;

/// The first byte of every account, after its discriminator.
pub const VERSION: u8 = 1;
