//! `fuin use`: the cluster that later commands default to, and where the programs are on it.

use std::{env, fmt, time::Duration};

use fuin_sdk::{
    Programs, Pubkey,
    chain::{Hash, rpc::Rpc},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, value};

use fuin_session::{Code, Error, Home, Network, Result, Session, config::Config, text::quoted};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct ChooseArgs {
    /// A cluster's name or URL. Without it, the choice stays as it is.
    pub cluster: Option<String>,
    /// The name or URL of a second endpoint of that cluster, or "none".
    pub fallback: Option<String>,
    /// The address of the `fuin` program there.
    pub program: Option<String>,
    /// The address of the `dtf` program there.
    pub dtf_program: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Chosen {
    pub cluster: String,
    pub fallback: Option<String>,
    /// The first endpoint did not say which cluster it serves when this fallback was named.
    #[serde(skip)]
    pub fallback_is_unproven: bool,
    pub program: Option<String>,
    pub dtf_program: Option<String>,
    /// The cluster that `SOLANA_RPC_URL` puts in its place for now.
    pub overridden_by: Option<String>,
}

/// Takes no session and needs no answer, so it can get a user away from a cluster that is broken.
pub fn choose(home: &Home, args: ChooseArgs) -> Result<Chosen> {
    let mut config = Config::load(home)?;
    let network = args.cluster.as_deref().map_or_else(|| config.network(), str::parse)?;
    let name = network.name();
    let mut ids = Vec::new();
    for (program, text) in [("fuin", &args.program), ("dtf", &args.dtf_program)] {
        let Some(text) = text else { continue };
        let invalid =
            |_| Error::new(Code::InvalidAddress, format!("{} is no address.", quoted(text)));
        ids.push((program, text.trim().parse::<Pubkey>().map_err(invalid)?));
    }
    if network == Network::Sandbox && !ids.is_empty() {
        return Err(Error::invalid("The sandbox runs its own programs. Name a cluster for these."));
    }
    let fallback =
        args.fallback.as_deref().map(|text| second_endpoint(&network, text)).transpose()?;
    let genesis = match &fallback {
        Some(Some(second)) => shared_genesis(&network, second)?,
        _ => None,
    };
    let fallback_is_unproven = matches!(fallback, Some(Some(_))) && genesis.is_none();

    if args.cluster.is_some() || fallback.is_some() || !ids.is_empty() {
        // Indexing into `programs` or `rpc` would panic if it were anything but tables.
        config.programs(&network)?;
        if fallback.is_some() {
            config.fallback(&network)?;
        }
        config = Config::edit(home, |file| {
            set_cluster(file, &network);
            if let Some(second) = fallback {
                file["rpc"].or_insert(toml_edit::table())["genesis"]
                    .or_insert(toml_edit::table())[&name] =
                    genesis.map_or(toml_edit::Item::None, |it| value(it.to_string()));
                file["rpc"].or_insert(toml_edit::table())["fallback"]
                    .or_insert(toml_edit::table())[&name] =
                    second.map_or(toml_edit::Item::None, value);
            }
            set_ids(file, &name, ids);
            Ok(())
        })?;
    }
    let ids = config.programs(&network)?;
    let forced = env::var("SOLANA_RPC_URL").ok().and_then(|text| text.parse::<Network>().ok());
    Ok(Chosen {
        cluster: name,
        // A fault in `[rpc]` must not keep a user from leaving a cluster.
        fallback: config.fallback(&network).ok().flatten().map(|second| second.name()),
        fallback_is_unproven,
        program: ids.fuin.map(|id| id.to_string()),
        dtf_program: ids.dtf.map(|id| id.to_string()),
        overridden_by: forced.filter(|forced| *forced != network).map(|forced| forced.name()),
    })
}

/// Makes the session's cluster what later commands use.
pub fn use_from_now_on(session: &Session) -> Result<()> {
    let edit = |file: &mut DocumentMut| {
        set_cluster(file, session.network());
        Ok(())
    };
    Config::edit(session.home(), edit).map(drop)
}

/// Stores the programs' ids for the session's cluster, and leaves the choice of cluster as it is.
pub(crate) fn store_ids(session: &Session, ids: &Programs) -> Result<()> {
    let edit = |file: &mut DocumentMut| {
        set_ids(file, &session.cluster(), [("fuin", ids.fuin), ("dtf", ids.dtf)]);
        Ok(())
    };
    Config::edit(session.home(), edit).map(drop)
}

fn set_cluster(file: &mut DocumentMut, network: &Network) {
    let name = network.name();
    file["cluster"] = value(match network {
        Network::Rpc(url) if name.parse().as_ref() != Ok(network) => url.as_str(),
        _ => &name,
    });
}

fn set_ids<'a>(
    file: &mut DocumentMut,
    cluster: &str,
    ids: impl IntoIterator<Item = (&'a str, Pubkey)>,
) {
    for (program, id) in ids {
        let mut heading = toml_edit::Table::new();
        heading.set_implicit(true);
        file["programs"].or_insert(heading.into())[cluster].or_insert(toml_edit::table())
            [program] = value(id.to_string());
    }
}

/// The first endpoint's genesis hash, if it answers. Refuses a second one that gives another.
fn shared_genesis(first: &Network, second: &str) -> Result<Option<Hash>> {
    let ask = |url: &str| Rpc::new(url).ok()?.with_patience(Duration::from_secs(1)).genesis().ok();
    let Network::Rpc(url) = first else { return Ok(None) };
    let Some(genesis) = ask(url.as_str()) else { return Ok(None) };
    if ask(second).is_some_and(|other| other != genesis) {
        let message = format!("That fallback serves another cluster than {}.", first.name());
        return Err(Error::new(Code::WrongCluster, message));
    }
    Ok(Some(genesis))
}

fn second_endpoint(first: &Network, text: &str) -> Result<Option<String>> {
    if text.trim().eq_ignore_ascii_case("none") {
        return Ok(None);
    }
    match (first, text.parse()?) {
        (Network::Rpc(_), Network::Rpc(url)) => Ok(Some(url.into())),
        _ => Err(Error::invalid("The sandbox neither has a fallback nor can be one.")),
    }
}

impl fmt::Display for Chosen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Commands use {}. `fuin doctor` checks it.", self.cluster)?;
        if let Some(second) = &self.fallback {
            writeln!(f, "What it fails or refuses goes to {second}.")?;
        }
        if self.fallback_is_unproven {
            writeln!(
                f,
                "{} does not answer, so the fallback cannot be checked against it, and will not \
                 serve a command that starts while it is down. Run this again once it answers.",
                self.cluster
            )?;
        }
        for (name, id) in [("fuin", &self.program), ("dtf", &self.dtf_program)] {
            if let Some(id) = id {
                writeln!(f, "The {name} program is at {id}.")?;
            }
        }
        if let Some(other) = &self.overridden_by {
            writeln!(
                f,
                "But SOLANA_RPC_URL is set, and sends them to {other} until you unset it."
            )?;
        }
        Ok(())
    }
}
