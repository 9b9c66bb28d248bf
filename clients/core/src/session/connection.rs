use std::sync::{Arc, Mutex, PoisonError};

use fuin_sdk::chain::{Chain, rpc::Rpc};

use crate::{Error, Home, Network, Result, config::Config};

/// What every session of one process shares.
pub(super) struct Connection {
    pub home: Home,
    pub config: Config,
    pub network: Network,
    chain: Mutex<Option<Arc<dyn Chain>>>,
}

impl Connection {
    pub fn new(home: Home, config: Config, network: Network) -> Self {
        Self { home, config, network, chain: Mutex::new(None) }
    }

    /// Opens the chain once. A failure is not remembered, so a long-running server recovers.
    pub fn chain(&self) -> Result<Arc<dyn Chain>> {
        let mut opened = self.chain.lock().unwrap_or_else(PoisonError::into_inner);
        match &*opened {
            Some(chain) => Ok(chain.clone()),
            None => Ok(opened.insert(self.open()?).clone()),
        }
    }

    fn open(&self) -> Result<Arc<dyn Chain>> {
        match &self.network {
            Network::Rpc(url) => Ok(Arc::new(Rpc::new(url.as_str())?)),
            Network::Sandbox => Err(Error::new("ChainUnavailable", "This build has no sandbox.")),
        }
    }
}
