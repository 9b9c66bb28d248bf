//! `CAN_LP`: the vault as the owner of a zap in the basket program.
//!
//! Opening is the only step that can lose the vault anything, so it is charged, in USDC, and never
//! credited back. An intent that trades is not charged again to redeem shares that it bought.
//! Cranking, closing and refunding need no permission and pay only the vault. Shares and refunds
//! reach it only through this program, which books the first and keeps out disabled assets.
//!
//! Remaining accounts are the ancestors, the vault's price accounts, and then the basket's prices
//! and custody.

mod cancel;
mod close;
mod loosen;
mod open;
mod refund;

use anchor_lang::prelude::*;
pub use cancel::*;
pub use close::*;
use dtf::Zap;
pub use loosen::*;
pub use open::*;
pub use refund::*;

use crate::error::{FuinError, ensure};
use crate::gate::Borrowed;

#[inline(never)]
fn read_zap(account: &AccountInfo) -> Result<Zap> {
    ensure(*account.owner == dtf::ID, FuinError::InvalidAccount)?;
    Zap::try_deserialize(&mut &account.bytes()?[..])
}
