//! The guardian's control of the vault. The guardian may be a multisig's PDA, so these work through
//! CPI, and rent comes from a separate payer.

mod configure;
mod create_vault;
mod freeze_vault;
mod set_asset;
mod withdraw;

pub use configure::*;
pub use create_vault::*;
pub use freeze_vault::*;
pub use set_asset::*;
pub use withdraw::*;
