//! Choosing a cluster, and setting up and checking Fuin on it.

mod choose;
mod databases;
mod doctor;
mod first_vault;
mod report;

pub use choose::{ChooseArgs, Chosen, choose};
pub use doctor::doctor;
pub use first_vault::{FirstVault, Outline, first_vault, require_program};
pub use report::{Check, Health, Report};
