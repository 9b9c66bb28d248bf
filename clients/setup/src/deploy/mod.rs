//! Deploys and upgrades Fuin's programs, with no compiler and no Solana CLI.
//!
//! [`Deployment::outline`] reads the cluster and says what would be done and what it costs.
//! [`Outline::run`] does it. Every step starts from what is on chain, so a run that was cut short is
//! finished by the next one.

mod authority;
mod bytecode;
mod deployment;
mod features;
mod outline;
mod upload;

pub use authority::{HandOver, Reclaimable};
pub use bytecode::{Build, Program, relocate};
pub use deployment::{Deployment, Options};
pub use features::Features;
pub use fuin_session::loader::Deployed;
pub use outline::{Outline, Report};
