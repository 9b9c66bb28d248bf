//! The guardian's operations on vaults.

mod assets;
mod funds;
mod guardian;
mod old_keys;
mod panic;
mod recall;
mod settings;
mod view;

pub use assets::feed_id;
pub use assets::{
    AssetArgs, CreateArgs, DisableArgs, create, create_with, disable_asset, set_asset,
};
pub use funds::{DepositArgs, WithdrawArgs, deposit, deposit_keeping, withdraw};
pub use guardian::{OfferArgs, accept, offer};
pub use old_keys::{KeyArgs, Swept, is_sweepable, sweep, unban};
pub use panic::{Panic, PanicArgs, panic};
pub use recall::recall;
pub use settings::{
    FreezerArgs, ListingArgs, freeze, set_basket, set_freezer, set_program, unfreeze,
};
pub use view::{AssetInfo, VaultInfo, VaultList, list, show};
