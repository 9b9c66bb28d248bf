//! How a client starts `fuin mcp`. Config files get committed and shared, so this holds no secret.

use std::{collections::BTreeMap, env, path::Path};

use schemars::JsonSchema;
use serde::Serialize;
use url::Url;

use fuin_session::{
    Code, Error, Network, Operator, Result, Session,
    keys::{self, Origin},
    relay,
    text::quoted,
};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Server {
    pub name: String,
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl Server {
    /// This binary, on the session's home, cluster and vault, acting as `key`: a name or a file.
    pub fn new(session: &Operator, key: Option<&str>) -> Result<Self> {
        // A desktop client has no shell, and so none of the user's PATH or variables.
        let command = text(&env::current_exe().map_err(Error::internal)?)?;
        let mut variables = BTreeMap::from([("FUIN_HOME".into(), text(session.home().path())?)]);
        variables.extend(relayer()?.map(|url| (relay::ENVIRONMENT.into(), url)));
        let key = match key.map(|key| session.key(key)).transpose()?.as_ref().map(|it| it.origin())
        {
            Some(Origin::File(path)) => Some(text(path)?),
            Some(Origin::Named(_) | Origin::Memory) => key.map(|name| name.trim().to_owned()),
            None => None,
        };
        let server =
            Self { name: "fuin".into(), command, args: vec!["mcp".into()], env: variables };
        Ok(server
            .with_option("--key", key.as_deref())
            .with_option("--url", cluster_option(session)?.as_deref())
            .with_option("--vault", session.selected_vault()))
    }

    pub(super) fn named(self, name: Option<&str>) -> Result<Self> {
        let Some(text) = name else { return Ok(self) };
        let name = keys::name(text).ok_or_else(|| {
            let rule = "Use up to 31 letters, digits, - and _.";
            Error::invalid(format!("{} cannot name a server. {rule}", quoted(text)))
        })?;
        Ok(Self { name, ..self })
    }

    /// Whether npx or uvx unpacked the binary, in a folder that they may delete.
    pub(super) fn is_in_a_cache(&self) -> bool {
        Path::new(&self.command).iter().any(|folder| folder == "_npx" || folder == "archive-v0")
    }

    pub fn with_option(mut self, option: &str, value: Option<&str>) -> Self {
        self.args.extend(value.into_iter().flat_map(|value| [option.into(), value.trim().into()]));
        self
    }
}

/// The session's cluster, if the server would not get it from Fuin's own config.
fn cluster_option(session: &Session) -> Result<Option<String>> {
    let network = session.network();
    if session.config().network().as_ref() == Ok(network) {
        return Ok(None);
    }
    if network.name().parse::<Network>().as_ref() == Ok(network) {
        return Ok(Some(network.name()));
    }
    match network {
        Network::Rpc(url) if is_bare(url) => Ok(Some(url.to_string())),
        _ => Err(Error::new(
            Code::SecretInUrl,
            "This cluster's URL may hold an API key, which does not belong in a client's config. \
             Choose the cluster with `fuin use`, and the server will read it from there.",
        )),
    }
}

fn relayer() -> Result<Option<String>> {
    let text = env::var(relay::ENVIRONMENT).unwrap_or_default();
    match Url::parse(text.trim()) {
        _ if text.trim().is_empty() => Ok(None),
        Ok(url) if is_bare(&url) => Ok(Some(url.into())),
        _ => Err(Error::new(
            Code::SecretInUrl,
            "FUIN_RELAYER_URL is more than a scheme, host and port, so it may hold a secret. Unset \
             it for this command, then add it to the entry's `env` yourself.",
        )),
    }
}

/// With no path, query or user name, where a secret could be.
fn is_bare(url: &Url) -> bool {
    url.as_str() == url.origin().ascii_serialization() + "/"
}

fn text(path: &Path) -> Result<String> {
    path.to_str().map(Into::into).ok_or_else(|| Error::io(path, "a config needs a UTF-8 path."))
}
