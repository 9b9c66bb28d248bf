//! Who acts, and where.

mod chosen;
mod connection;
mod fee_money;
mod identity;
mod lazy;
mod once;
mod select;
mod signing;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use connection::Connection;
use fuin_sandbox::Sandbox;
use fuin_sdk::{
    Client, Pubkey,
    chain::{Chain, Cluster, rpc::Rpc},
};

use lazy::Lazy;
pub use once::{Delivery, Draft, Ticket, Turn};
pub use select::Acting;

use crate::{
    Capabilities, Code, Error, Home, Key, Network, Result, Writes, config::Config, journal::Table,
    keys::Keys,
};

/// The name of the key that guards the sandbox's first vault.
pub const SANDBOX_GUARDIAN: &str = "guardian";

/// One step of a long operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    pub total: Option<u64>,
    pub message: String,
}

/// The signed-in user of a hosted server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caller {
    pub name: String,
    pub tier: String,
    /// How they signed in.
    pub method: String,
}

/// An agent, and where it acts. This is what a model's tools get: it signs only with its agent key and
/// the sub-agent keys that this made, and never as the guardian. See [`Operator`](crate::Operator).
///
/// It is cheap to clone, and its clones share one chain, opened on first use.
#[derive(Clone)]
pub struct Session {
    connection: Arc<Connection>,
    folder: Arc<PathBuf>,
    journal: Arc<Lazy<Arc<Table>>>,
    caller: Option<Arc<Caller>>,
    delivery: Option<Delivery>,
    again: bool,
    /// Whose vaults to look for. It is only an address.
    guardian: Option<Pubkey>,
    unsigned: bool,
    agent: Option<Key>,
    confined: bool,
    writes: Writes,
    vault: Option<Arc<str>>,
    progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

impl Session {
    /// Reads the config and nothing else. The cluster is `url`, or else `SOLANA_RPC_URL`, or else the
    /// config's, or else the sandbox.
    pub fn open(home: Home, url: Option<&str>) -> Result<Self> {
        let config = Config::load(&home)?;
        let network = named_network(url).unwrap_or_else(|| config.network())?;
        Ok(Self::new(home, config, network))
    }

    /// As [`open`](Self::open), for freezing, pausing and revoking, which a faulty config must not block.
    pub(crate) fn open_to_stop(home: Home, url: Option<&str>) -> Result<Self> {
        let salvaged = Config::salvage(&home);
        let network = named_network(url).unwrap_or_else(|| salvaged.network())?;
        Ok(Self::new(home, salvaged.config, network))
    }

    /// On this cluster, whatever the environment and the config say.
    pub fn on(home: Home, network: Network) -> Result<Self> {
        let config = Config::load(&home)?;
        Ok(Self::new(home, config, network))
    }

    fn new(home: Home, config: Config, network: Network) -> Self {
        Self {
            folder: Arc::new(home.path().into()),
            connection: Arc::new(Connection::new(home, config, network)),
            journal: Arc::default(),
            caller: None,
            delivery: None,
            again: false,
            guardian: None,
            unsigned: false,
            agent: None,
            confined: true,
            writes: Writes::default(),
            vault: None,
            progress: None,
        }
    }

    /// The same session on the same cluster, with the config read afresh.
    pub fn reloaded(&self) -> Result<Self> {
        let (home, network) = (self.home().clone(), self.network().clone());
        let config = Config::load(&home)?;
        Ok(Self { connection: Arc::new(Connection::new(home, config, network)), ..self.clone() })
    }

    /// Acts as this agent key.
    pub fn with_agent(&self, agent: Key) -> Self {
        Self { agent: Some(agent), ..self.clone() }
    }

    /// For a model: it opens no file that an argument names, and long lists are cut short. Only a
    /// session that came from an [`Operator`](crate::Operator) is not confined already.
    pub fn confined(&self) -> Self {
        Self { confined: true, guardian: None, ..self.clone() }
    }

    /// Makes a keyless call again on purpose, though an identical one was answered within the minute.
    /// Such a repeat that ended without an answer is still seen through by the next.
    pub fn again(&self) -> Self {
        Self { again: true, ..self.clone() }
    }

    pub fn is_again(&self) -> bool {
        self.again
    }

    pub(crate) fn without_agent(self) -> Self {
        Self { agent: None, ..self }
    }

    pub(crate) fn unconfined(self) -> Self {
        Self { confined: false, ..self }
    }

    pub(crate) fn with_named_guardian(&self, guardian: Pubkey) -> Self {
        Self { guardian: Some(guardian), ..self.clone() }
    }

    pub(crate) fn named_guardian(&self) -> Option<Pubkey> {
        self.guardian
    }

    pub(crate) fn without_signing(&self) -> Self {
        Self { unsigned: true, ..self.clone() }
    }

    pub(crate) fn delivering_to(&self, delivery: Option<Delivery>) -> Self {
        Self { delivery, ..self.clone() }
    }

    pub(crate) fn delivery(&self) -> Option<&Delivery> {
        self.delivery.as_ref()
    }

    /// A confined session on the same chain, whose keys, journal and store are in `folder`. It has no
    /// agent key until it is given one.
    pub fn for_user(&self, caller: Caller, folder: impl Into<PathBuf>) -> Self {
        let (caller, folder) = (Some(Arc::new(caller)), Arc::new(folder.into()));
        Self { caller, folder, journal: Arc::default(), agent: None, ..self.confined() }
    }

    pub fn with_writes(&self, writes: Writes) -> Self {
        Self { writes, ..self.clone() }
    }

    /// Selects a vault, for when there are several. `None` keeps the selection as it is.
    pub fn with_vault(&self, vault: Option<&str>) -> Self {
        Self { vault: vault.map(Arc::from).or(self.vault.clone()), ..self.clone() }
    }

    /// Reports the steps of long operations to `listener`.
    pub fn with_progress(&self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(listener)), ..self.clone() }
    }

    /// The folder with the config and the sandbox, which all users share.
    pub fn home(&self) -> &Home {
        &self.connection.home
    }

    /// The folder with this user's keys, journal and store: the home, unless the server is hosted.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The config as it was when the session opened.
    pub fn config(&self) -> &Config {
        &self.connection.config
    }

    /// `None` on the user's own machine.
    pub fn caller(&self) -> Option<&Caller> {
        self.caller.as_deref()
    }

    pub(crate) fn keys(&self) -> Keys {
        Keys::under(&self.folder)
    }

    pub fn network(&self) -> &Network {
        &self.connection.network
    }

    pub fn capabilities(&self) -> Capabilities {
        Capabilities::of(self.network())
    }

    /// The cluster's name, for output. It is safe to print.
    pub fn cluster(&self) -> String {
        self.network().name()
    }

    pub fn chain(&self) -> Result<Arc<dyn Chain>> {
        Ok(self.connection.open()?.chain)
    }

    /// The endpoint behind [`chain`](Self::chain), for its other methods. `None` on the sandbox.
    pub fn rpc(&self) -> Result<Option<Arc<Rpc>>> {
        Ok(self.connection.open()?.rpc)
    }

    /// The SDK's client, with this cluster's program ids.
    pub fn client(&self) -> Result<Client> {
        Ok(self.connection.open()?.client)
    }

    /// The sandbox's own controls. Refused on any other cluster.
    pub fn sandbox(&self) -> Result<Arc<Sandbox>> {
        let refusal = || format!("This works only on the sandbox, not on {}.", self.cluster());
        self.connection.open()?.sandbox.ok_or_else(|| Error::new(Code::SandboxOnly, refusal()))
    }

    /// Names the ledger, whichever URL reaches it. A sandbox gets a new name when it is reset.
    pub fn genesis(&self) -> Result<String> {
        if self.capabilities().simulated {
            return Ok(self.sandbox()?.genesis_hash()?.to_string());
        }
        Ok(match self.chain()?.cluster()? {
            Cluster::Other(genesis) => genesis.to_string(),
            Cluster::Sandbox => "sandbox".into(),
            Cluster::Mainnet => "mainnet".into(),
            Cluster::Devnet => "devnet".into(),
            Cluster::Testnet => "testnet".into(),
        })
    }

    pub(crate) fn journal(&self) -> &Lazy<Arc<Table>> {
        &self.journal
    }

    pub fn is_confined(&self) -> bool {
        self.confined
    }

    pub fn writes(&self) -> Writes {
        self.writes
    }

    /// What `--vault` said.
    pub fn selected_vault(&self) -> Option<&str> {
        self.vault.as_deref()
    }

    /// Refuses unless `--writes` allows at least `needed`.
    pub fn require_writes(&self, needed: Writes) -> Result<()> {
        if self.writes >= needed {
            return Ok(());
        }
        let message =
            format!("This needs the write mode {needed}, and the mode is {}.", self.writes);
        Err(Error::new(Code::WritesDisabled, message))
    }

    pub fn progress(&self, done: u64, total: Option<u64>, message: impl Into<String>) {
        if let Some(listener) = &self.progress {
            listener(Progress { done, total, message: message.into() });
        }
    }
}

fn named_network(url: Option<&str>) -> Option<Result<Network>> {
    let environment = std::env::var("SOLANA_RPC_URL").ok().filter(|it| !it.trim().is_empty());
    url.or(environment.as_deref()).map(str::parse)
}
