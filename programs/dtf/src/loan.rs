//! A trade is a flash loan: the basket lends the input, and a later instruction takes the output.
//! Safety rests on that repayment, so no route is parsed and no exchange gets the basket's signature.

use anchor_lang::prelude::*;
use fuin_common::introspection::{Siblings, at_top_level};

use crate::DtfError;
use crate::error::ensure;

/// Requires a later instruction of this program with that discriminator, whose first account is
/// `lender`. If it fails the loan is undone with it.
pub fn require_settlement(
    sysvar: &AccountInfo,
    discriminator: &[u8],
    lender: &Pubkey,
) -> Result<()> {
    let data = sysvar.try_borrow_data()?;
    let settled = Siblings::after_current(sysvar.key, &data).is_some_and(|mut later| {
        later.any(|next| {
            *next.program == crate::ID
                && next.data.starts_with(discriminator)
                && next.has(0, lender)
        })
    });
    ensure(settled && at_top_level(), DtfError::SettlementMissing)
}
