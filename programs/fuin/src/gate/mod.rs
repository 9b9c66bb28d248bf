//! Joins the policy to accounts. Every way that an agent takes money out goes through [`spend`].

mod borrowed;
mod funds;
pub mod lineage;
mod spend;
pub mod storage;

pub use borrowed::Borrowed;
pub use funds::*;
pub use spend::{Spender, spend};

/// The cluster's time in Unix seconds. Reading one field costs less than reading the whole sysvar.
#[inline(always)]
pub fn now() -> crate::error::Checked<i64> {
    use pinocchio::sysvars::{clock::CLOCK_ID, get_sysvar};
    const UNIX_TIMESTAMP: usize = 32;
    let mut seconds = [0; 8];
    get_sysvar(&mut seconds, &CLOCK_ID, UNIX_TIMESTAMP)
        .or(Err(crate::FuinError::InvalidAccount))?;
    Ok(i64::from_le_bytes(seconds))
}
