//! The guardian's control of the vault. The guardian may be a multisig's PDA, so these work through
//! CPI, and rent comes from a separate payer.

mod accept_guardian;
mod configure;
mod create_vault;
mod edit_lists;
mod freeze_vault;
mod set_asset;
mod upgrade_accounts;
mod withdraw;

pub use accept_guardian::*;
pub use configure::*;
pub use create_vault::*;
pub use edit_lists::*;
pub use freeze_vault::*;
pub use set_asset::*;
pub use upgrade_accounts::*;
pub use withdraw::*;
