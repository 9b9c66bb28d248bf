//! Choosing a cluster, and setting up and checking Fuin on it.

mod choose;
mod doctor;
mod first_vault;
mod report;

pub use choose::{ChooseArgs, Chosen, choose};
pub use doctor::doctor;
pub use first_vault::{FirstVault, Outline, first_vault, require_program};
use fuin_sdk::chain::rpc::{DEFAULT_MAX_PRIORITY_FEE, Rpc};
pub use report::{Check, Health, Report};
use serde::Deserialize;
use url::Url;

use crate::{Result, config::Config};

/// `[rpc]` in the config.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// In micro-lamports for each compute unit.
    max_priority_fee: Option<u64>,
}

pub(crate) fn connect(config: &Config, url: &Url) -> Result<Rpc> {
    let settings: Settings = config.section("rpc")?;
    let cap = settings.max_priority_fee.unwrap_or(DEFAULT_MAX_PRIORITY_FEE);
    Ok(Rpc::new(url.as_str())?.with_max_priority_fee(cap))
}
