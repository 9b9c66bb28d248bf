//! What every call of the page is given.

use fuin_books::live::{CachedVault, VaultCache};
use fuin_sdk::Pubkey;
use fuin_session::{Code, Error, Operator, Result};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::auth::Caller;

/// One call, and on whose behalf it is made.
pub struct Visit<'a> {
    pub cache: &'a VaultCache,
    /// With the visitor as guardian, and no vault but that of `--vault`.
    pub guardian: Operator,
    /// The same, with the page's vault selected.
    pub session: Operator,
    /// The connected browser wallet. The sandbox has no use for one.
    pub wallet: Option<Pubkey>,
    pub caller: Caller,
}

impl Visit<'_> {
    /// The selected vault as it stands now.
    pub fn reading(&self) -> Result<CachedVault> {
        self.cache.read(&self.session, self.session.vault()?)
    }

    /// The session that signs, or that hands its transactions to the wallet.
    pub fn signing(&self) -> Result<Operator> {
        match self.wallet {
            Some(_) => Ok(self.session.unsigned()),
            None if self.session.capabilities().local_guardian => Ok(self.session.clone()),
            None => Err(Error::new(Code::NoGuardian, "Connect the guardian's wallet first.")),
        }
    }

    /// For what uses this machine's keys or changes its contacts, which no wallet's signature covers.
    pub fn require_local(&self) -> Result<()> {
        let message = "This can be done only on the machine that runs the dashboard.";
        (self.caller == Caller::Local).then_some(()).ok_or(Error::new(Code::Forbidden, message))
    }

    pub fn run<Args: DeserializeOwned, Reply: Serialize>(
        &self,
        args: Value,
        call: impl FnOnce(&Self, Args) -> Result<Reply>,
    ) -> Result<Value> {
        let reply = call(self, serde_json::from_value(args).map_err(Error::invalid)?)?;
        serde_json::to_value(reply).map_err(Error::internal)
    }
}
