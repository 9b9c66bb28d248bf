mod auction;
mod basket;
mod factory;
mod inspection;
mod layout;
mod rebalancer;
mod zap;

pub use auction::*;
pub use basket::*;
pub use factory::*;
pub use inspection::*;
pub use layout::{Layout, VERSION};
pub use rebalancer::*;
pub use zap::*;
