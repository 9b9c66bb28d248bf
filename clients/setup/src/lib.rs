//! Choosing a cluster, and deploying and checking Fuin on it.
//!
//! This is for the person at the terminal, so its advice names commands.

mod choose;
mod databases;
pub mod deploy;
mod doctor;
mod first_vault;
mod programs;
mod report;

pub use choose::{ChooseArgs, Chosen, choose};
pub use doctor::doctor;
pub use first_vault::{FirstVault, Outline, first_vault, require_program};
pub use report::{Check, Health, Report};
