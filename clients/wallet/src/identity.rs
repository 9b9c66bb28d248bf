//! Who the caller is, and which keys it may act as.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::choice::{self, active};
use fuin_session::{Key, NoArgs, Result, Session, text::given};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct OverrideArgs {
    /// The name or address of one of your own wallets. Leave it out to go back to the default.
    pub wallet: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Wallet {
    pub address: String,
    pub name: Option<String>,
    /// The agent's own key. The others are sub-agents that it made.
    pub default: bool,
    /// The one that signs now.
    pub active: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Wallets {
    pub wallets: Vec<Wallet>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct AuthInfo {
    /// The signed-in user of a hosted server. Absent on the user's own machine, as is `tier`.
    pub user: Option<String>,
    pub tier: Option<String>,
    /// How the caller signed in, or `local`.
    pub method: String,
    /// `none`, `vault` or `all`.
    pub writes: String,
    /// The default agent key's address.
    pub agent: Option<String>,
}

pub fn resolve(session: &Session, _: NoArgs) -> Result<Wallet> {
    let key = active(session)?.agent()?.clone();
    Wallet::new(session, &key, Some(&key))
}

pub fn list(session: &Session, _: NoArgs) -> Result<Wallets> {
    // The list is what a caller needs in order to mend an unusable override.
    let chosen = active(session).ok();
    let signer = chosen.as_ref().map(Session::agent).transpose()?;
    let wallets = session.family()?.into_iter().map(|key| Wallet::new(session, &key, signer));
    Ok(Wallets { wallets: wallets.collect::<Result<_>>()? })
}

pub fn set_override(session: &Session, args: OverrideArgs) -> Result<Wallet> {
    choice::choose(session, given(args.wallet.as_deref()))?;
    resolve(session, NoArgs {})
}

pub fn auth_info(session: &Session, _: NoArgs) -> Result<AuthInfo> {
    let caller = session.caller();
    Ok(AuthInfo {
        user: caller.map(|caller| caller.name.clone()),
        tier: caller.map(|caller| caller.tier.clone()),
        method: caller.map_or("local", |caller| &caller.method).into(),
        writes: session.writes().to_string(),
        agent: session.agent().ok().map(|key| key.address().to_string()),
    })
}

impl Wallet {
    fn new(session: &Session, key: &Key, signer: Option<&Key>) -> Result<Self> {
        Ok(Self {
            address: key.address().to_string(),
            name: key.name().map(Into::into),
            default: key.address() == session.agent()?.address(),
            active: signer.is_some_and(|signer| signer.address() == key.address()),
        })
    }
}

impl fmt::Display for Wallet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.as_ref().map(|name| format!(" \"{name}\"")).unwrap_or_default();
        let role = if self.default { "the agent's own key" } else { "a sub-agent" };
        let state = if self.active { ", signs now" } else { "" };
        write!(f, "{}{name}, {role}{state}.", self.address)
    }
}

impl fmt::Display for Wallets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.wallets.iter().try_for_each(|wallet| writeln!(f, "{wallet}"))
    }
}

impl fmt::Display for AuthInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.user, &self.tier) {
            (Some(user), Some(tier)) => write!(f, "{user}, tier {tier}, by {}.", self.method)?,
            _ => f.write_str("The local user, with no sign-in.")?,
        }
        write!(f, " Writes: {}.", self.writes)
    }
}
