//! Basket funds: views of their accounts, bare instructions, and the steps of a zap.
//!
//! A zap is opened with an instruction from [`BasketView`], or for a vault with
//! [`Client::basket_deposit`](crate::Client::basket_deposit). From then on [`ZapView::next`] says what
//! is left to do, from the chain's state alone, so anyone can finish what another began.

mod auction;
mod build;
mod ending;
mod factory;
mod inspection;
mod manage;
mod places;
mod read;
mod steps;
mod vault;
mod view;

/// The basket program's own crate: its accounts, limits and rules.
pub use ::dtf as program;
pub use ::dtf::{DtfError, Mode, Target};
pub use build::ZapParams;
pub use ending::Ending;
pub use steps::{Next, Trade};
pub use view::{BasketView, FactoryView, ZapView};

use crate::{Error, Pubkey};

/// The basket program, wherever it is deployed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dtf {
    pub program: Pubkey,
}

/// A refusal by the program's rules, run here, as the program itself would have reported it.
pub fn refusal(error: anchor_lang::error::Error) -> Error {
    match error {
        anchor_lang::error::Error::AnchorError(error) => {
            Error::Failed { code: error.error_name, message: format!("{}.", error.error_msg) }
        }
        other => Error::Invalid(other.to_string()),
    }
}
