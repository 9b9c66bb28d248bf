//! The `[mcp]` section of the config: the hosted server's settings, and the mounts.

use std::{collections::BTreeMap, num::NonZeroU32, time::Duration};

use fuin_io::http::is_loopback;
use fuin_session::{Code, Decimal, Error, Session, Writes};
use serde::{Deserialize, Deserializer, de::Error as _};
use url::Url;

use crate::Tier;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    /// How often catalogues and mounts are asked for their tools.
    #[serde(deserialize_with = "duration")]
    pub refresh: Duration,
    /// Where clients reach the server, when that is not the loopback address that it listens on.
    pub public_url: Option<SecureUrl>,
    /// Web pages that may call the server, besides its own.
    pub origins: Vec<SecureUrl>,
    /// For each user.
    pub requests_per_minute: NonZeroU32,
    /// How often the hosted server looks for strategies that are due.
    #[serde(deserialize_with = "duration")]
    pub run_strategies_every: Duration,
    pub oidc: Option<Oidc>,
    pub mounts: BTreeMap<String, Mount>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Oidc {
    /// Exactly as the provider's tokens spell it.
    pub issuer: String,
    /// The `aud` that tokens must carry, if it is not the server's own URL.
    pub audience: Option<String>,
    #[serde(default = "default_scope")]
    pub scope: String,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mount {
    pub command: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Variables of the server's own environment that the command may have.
    #[serde(default)]
    pub pass_env: Vec<String>,
    pub url: Option<SecureUrl>,
    /// The variable that holds the mount's own bearer token.
    pub token_env: Option<String>,
    #[serde(default = "default_tier")]
    pub tier: Tier,
    /// What its tools need, if the operator knows better than their annotations.
    pub writes: Option<Writes>,
    /// The most that one call may cost, if it asks for an x402 payment.
    pub max_usd: Option<Decimal>,
    #[serde(default = "default_timeout", deserialize_with = "duration")]
    pub timeout: Duration,
}

/// A URL that a token may travel to: HTTPS, or plain HTTP on loopback.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct SecureUrl(pub Url);

impl TryFrom<String> for SecureUrl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let url = Url::parse(&text).map_err(|error| {
            format!("this is not a URL such as https://example.com/mcp: {error}")
        })?;
        if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback(&url)) {
            return Err("the URL must start with https://, unless it is on loopback".into());
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err("the URL must hold no user name or password".into());
        }
        Ok(Self(url))
    }
}

impl Config {
    pub fn of(session: &Session) -> Result<Self, Error> {
        session.config().section("mcp")
    }
}

/// Fails if `[mcp]` has an unknown key, or a value of the wrong form.
pub fn check_config(session: &Session) -> Result<(), Error> {
    Config::of(session).map(drop)
}

impl Default for Config {
    fn default() -> Self {
        Self {
            refresh: Duration::from_secs(60),
            public_url: None,
            origins: Vec::new(),
            requests_per_minute: const { NonZeroU32::new(600).unwrap() },
            run_strategies_every: Duration::from_secs(15),
            oidc: None,
            mounts: BTreeMap::new(),
        }
    }
}

/// A setting that parses but cannot be used.
pub(crate) fn invalid(section: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::InvalidConfig, format!("In [{section}] of config.toml: {cause}."))
}

fn default_scope() -> String {
    "fuin".into()
}

fn default_tier() -> Tier {
    Tier::Pro
}

fn default_timeout() -> Duration {
    Duration::from_secs(120)
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    fuin_session::duration::parse(&String::deserialize(deserializer)?).map_err(D::Error::custom)
}
