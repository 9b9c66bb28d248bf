//! `CAN_LP`: the vault as the owner of a zap in the basket program.
//!
//! Opening is the only step that can lose the vault anything, so it is charged in full, in USDC, and
//! never credited back. Cranking, closing and refunding need no permission and pay only the vault.
//!
//! Remaining accounts are the ancestors, the vault's price accounts, and then the basket's prices.

mod open;
mod steer;

use anchor_lang::prelude::*;
use dtf::Zap;
pub use open::*;
pub use steer::*;

use crate::error::FuinError;

fn read_zap(account: &AccountInfo) -> Result<Zap> {
    require_keys_eq!(*account.owner, dtf::ID, FuinError::InvalidAccount);
    Zap::try_deserialize(&mut &account.try_borrow_data()?[..])
}
