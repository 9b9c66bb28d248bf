//! Choosing a cluster, and deploying and checking Fuin on it.
//!
//! This is for the person at the terminal, so its advice names commands.

mod choose;
mod databases;
pub mod deploy;
mod doctor;
mod faucet;
mod first_vault;
mod market;
mod programs;
mod report;

pub use choose::{ChooseArgs, Chosen, choose, use_from_now_on};
pub use doctor::doctor;
pub use faucet::Faucet;
pub use first_vault::{FEE_MONEY, FirstVault, Wishes, needs_deployment};
pub use market::genesis_accounts;
pub use programs::require_trusted_authority;
pub use report::{Check, Health, Report};
