//! Accounts as they stood when they were read.

mod context;
mod intent;
mod positions;
mod snapshot;
mod tree;
mod vault;

use anchor_lang::Discriminator;
pub use context::IntentContext;
use fuin::state::{ACCOUNT_VERSION, Header, Owned, Request};
pub use intent::{IntentView, Status};
pub use positions::PositionView;
pub use snapshot::Snapshot;
pub use tree::{Node, Tree};
pub use vault::{Holding, VaultView};

use crate::chain::Account;
use crate::{Error, Pubkey, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestView {
    pub address: Pubkey,
    /// `reason` is the agent's own words: show it only as untrusted text.
    pub state: Request,
}

impl RequestView {
    pub fn read(program: &Pubkey, address: Pubkey, account: Option<&Account>) -> Result<Self> {
        let data = checked::<Request>(program, address, account, "request")?;
        let state = Request::read(data).or(Err(missing("request", address)))?;
        Ok(Self { address, state })
    }
}

pub(crate) fn missing(kind: &str, address: Pubkey) -> Error {
    Error::NotFound(format!("There is no {kind} at {address} on this cluster."))
}

/// The data of an account that is `program`'s, of type `T`, and of a version that we can read.
pub(crate) fn checked<'a, T: Discriminator>(
    program: &Pubkey,
    address: Pubkey,
    account: Option<&'a Account>,
    kind: &str,
) -> Result<&'a [u8]> {
    let data = account
        .filter(|account| account.owner == *program)
        .map(|account| &account.data[..])
        .unwrap_or_default();
    match data.strip_prefix(T::DISCRIMINATOR) {
        Some([1..=ACCOUNT_VERSION, ..]) => Ok(data),
        Some(&[version, ..]) => Err(Error::NewerFormat { address, version }),
        _ => Err(missing(kind, address)),
    }
}

/// An account of an older version is read as it will be once it is upgraded.
fn read_packed<H: Header>(
    program: &Pubkey,
    address: Pubkey,
    account: Option<&Account>,
    kind: &str,
) -> Result<Owned<H>> {
    let data = checked::<H>(program, address, account, kind)?;
    Owned::read(data).map_err(|_| missing(kind, address))
}
