use std::{collections::BTreeMap, sync::Arc};

use fuin_sandbox::Sandbox;
use fuin_sdk::{
    Client, Programs,
    chain::{
        Chain, Cluster,
        rpc::{DEFAULT_MAX_PRIORITY_FEE, DEFAULT_MIN_PRIORITY_FEE, Rpc},
    },
};
use serde::Deserialize;
use url::Url;

use super::lazy::Lazy;
use crate::{Code, Error, Home, Network, Result, Session, config::Config, files, relay::Relayer};

/// What every session of one process shares.
pub(super) struct Connection {
    pub home: Home,
    pub config: Config,
    pub network: Network,
    pub relayer: Lazy<Option<Arc<Relayer>>>,
    opened: Lazy<Opened>,
}

#[derive(Clone)]
pub(super) struct Opened {
    pub chain: Arc<dyn Chain>,
    pub client: Client,
    pub rpc: Option<Arc<Rpc>>,
    pub sandbox: Option<Arc<Sandbox>>,
}

impl Connection {
    pub fn new(home: Home, config: Config, network: Network) -> Self {
        Self { home, config, network, relayer: Lazy::default(), opened: Lazy::default() }
    }

    pub fn open(&self) -> Result<Opened> {
        self.opened.get(|| {
            let (chain, rpc, sandbox): (Arc<dyn Chain>, _, _) = match &self.network {
                Network::Rpc(url) => {
                    let rpc = Arc::new(connect(&self.config, url)?);
                    (rpc.clone(), Some(rpc), None)
                }
                Network::Sandbox => {
                    files::create_folder(self.home.path())?;
                    let sandbox = Arc::new(Sandbox::open(self.config.sandbox_file()?)?);
                    (sandbox.clone(), None, Some(sandbox))
                }
            };
            let (ids, built) = (self.config.programs(&self.network)?, Programs::default());
            let programs = Programs {
                fuin: ids.fuin.unwrap_or(built.fuin),
                dtf: ids.dtf.unwrap_or(built.dtf),
            };
            Ok(Opened {
                client: Client::new(chain.clone()).with_programs(programs),
                chain,
                rpc,
                sandbox,
            })
        })
    }
}

impl Session {
    /// Refuses the built-in program id on a public cluster. Fuin has no deployment there, so whatever
    /// is at that id is somebody else's.
    pub fn require_named_program(&self) -> Result<()> {
        let (client, named) = (self.client()?, self.config().programs(self.network())?.fuin);
        if named.is_some()
            || matches!(client.chain().cluster()?, Cluster::Sandbox | Cluster::Other(_))
        {
            return Ok(());
        }
        let message = format!(
            "No deployment is named for {}, and on a public cluster a program at the built-in id {} \
             could be anyone's.",
            self.cluster(),
            client.programs().fuin
        );
        Err(Error::new(Code::ProgramNotDeployed, message))
    }
}

/// `[rpc]` in the config.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct RpcSettings {
    /// In micro-lamports for each compute unit.
    max_priority_fee: Option<u64>,
    min_priority_fee: Option<u64>,
    /// Whether an agent that is low on SOL takes some from its grant.
    take_fee_money: Option<bool>,
    /// A second endpoint for each cluster, by [`Network::name`].
    #[serde(default)]
    fallback: BTreeMap<String, String>,
    /// The genesis hash that each of those clusters gave when its fallback was named.
    #[serde(default)]
    genesis: BTreeMap<String, String>,
}

impl Config {
    pub(super) fn takes_fee_money(&self) -> Result<bool> {
        Ok(self.section::<RpcSettings>("rpc")?.take_fee_money.unwrap_or(true))
    }

    /// Each cluster has its own, so that a local validator which is down never gives way to mainnet.
    pub fn fallback(&self, network: &Network) -> Result<Option<Network>> {
        let name = network.name();
        let endpoint = |text: String| match text.parse() {
            Ok(second @ Network::Rpc(_)) => Ok(second),
            _ => Err(Error::new(
                Code::InvalidConfig,
                format!("In the config, rpc.fallback.{name} is not an endpoint's name or URL."),
            )),
        };
        self.section::<RpcSettings>("rpc")?.fallback.remove(&name).map(endpoint).transpose()
    }
}

fn connect(config: &Config, url: &Url) -> Result<Rpc> {
    let settings: RpcSettings = config.section("rpc")?;
    let rpc = Rpc::new(url.as_str())?
        .with_min_priority_fee(settings.min_priority_fee.unwrap_or(DEFAULT_MIN_PRIORITY_FEE))
        .with_max_priority_fee(settings.max_priority_fee.unwrap_or(DEFAULT_MAX_PRIORITY_FEE));
    let network = Network::Rpc(url.clone());
    let Some(Network::Rpc(second)) = config.fallback(&network)? else { return Ok(rpc) };
    let (rpc, name) = (rpc.with_fallback(second.as_str())?, network.name());
    let Some(genesis) = settings.genesis.get(&name) else { return Ok(rpc) };
    let message = format!("In the config, rpc.genesis.{name} is not a hash.");
    Ok(rpc.with_genesis(
        genesis.trim().parse().map_err(|_| Error::new(Code::InvalidConfig, message))?,
    ))
}
