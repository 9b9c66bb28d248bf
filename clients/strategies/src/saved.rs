//! A strategy as the store keeps it.

use std::collections::BTreeMap;

use fuin_sdk::{IntentContext, VaultView};
use fuin_store::{Content, Kind::Strategy as STRATEGY, Record};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Params, growth::Observations, schedule::Schedule};
use fuin_core::swap::Quantity;
use fuin_session::{Authority, Code, Error, Result, Session, text::given};

pub const VERSION: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Active,
    Paused,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Strategy {
    version: u32,
    pub params: Params,
    pub status: Status,
    /// The key that trades, and the only agent that can see or change the strategy.
    pub agent: String,
    /// A strategy tried on the sandbox must never wake up on mainnet.
    pub cluster: String,
    /// Fixed once known, so that a later grant from another vault is not spent by accident.
    pub vault: Option<String>,
    /// Without one, the agent's only live intent in the vault, which survives a renewal.
    pub intent: Option<String>,
    pub schedule: Schedule,
    pub position: Position,
    pub in_flight: Option<InFlight>,
    pub last_turn: Option<Turn>,
    /// The journal's ticket for the call that made it, by which a repeat of that call finds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_by: Option<String>,
}

/// One time that a strategy was due and was run.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    pub at: String,
    pub trades: Vec<Trade>,
    /// Until it is, the strategy stays due.
    pub finished: bool,
    /// What stopped it.
    pub error: Option<Error>,
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Trade {
    pub sold: Quantity,
    /// In a dry run, an estimate.
    pub bought: Quantity,
    /// Null in a dry run.
    pub signature: Option<String>,
}

/// What a strategy holds in its vault, and what a yield strategy knows of its token.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    pub observations: Observations,
    /// Base units that a DCA or a yield strategy bought and has not sold.
    pub bought: u64,
    /// The trading intent that bought all of those, and so has them as a position on chain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub under: Option<String>,
    /// The part of `bought` that is no longer in that position, because the program took another
    /// strategy's sale out of it. Those tokens are still in the vault.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub displaced: u64,
    /// A rebalancer's base units, by mint.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub weighed: BTreeMap<String, u64>,
}

fn is_zero(units: &u64) -> bool {
    *units == 0
}

/// A swap that may have been sent. It is saved first, so that after a crash the journal can be asked.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InFlight {
    pub idempotency_key: String,
    pub at: i64,
    pub ends_turn: bool,
    pub effect: Effect,
}

/// What a swap does to the [`Position`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    None,
    Enters,
    Exits,
    Rebalances,
}

impl Position {
    pub fn record(&mut self, effect: Effect, sold: &Quantity, bought: &Quantity) {
        let units = |quantity: &Quantity| quantity.base_units.parse().unwrap_or(0);
        match effect {
            Effect::Enters => self.bought = self.bought.saturating_add(units(bought)),
            Effect::Exits => self.bought = self.bought.saturating_sub(units(sold)),
            Effect::Rebalances => {
                let from = self.weighed.entry(sold.mint.clone()).or_default();
                *from = from.saturating_sub(units(sold));
                let to = self.weighed.entry(bought.mint.clone()).or_default();
                *to = to.saturating_add(units(bought));
            }
            Effect::None => {}
        }
    }
}

impl Strategy {
    pub fn new(session: &Session, params: Params) -> Result<Self> {
        Ok(Self {
            version: VERSION,
            params,
            status: Status::Active,
            agent: session.agent()?.address().to_string(),
            cluster: cluster(session)?,
            vault: None,
            intent: None,
            schedule: Schedule::default(),
            position: Position::default(),
            in_flight: None,
            last_turn: None,
            created_by: None,
        })
    }

    /// Reads the intent to trade under, which `intent` may name, and fixes the vault if it was not.
    pub fn context(&mut self, session: &Session, intent: Option<&str>) -> Result<IntentContext> {
        let intent = given(intent).or(self.intent.as_deref());
        let is_unnamed = self.vault.is_none() && intent.is_none();
        if is_unnamed {
            self.vault = chosen_vault(session)?;
        }
        let context = session.with_vault(self.vault.as_deref()).intent(intent).map_err(|error| {
            if error.code != Code::NotFound || self.vault.is_none() {
                return error;
            }
            let message = format!(
                "The strategy's key {} no longer holds its intent. If that was given a new key, \
                 update the strategy with the intent's address, and with no key of an agent's.",
                self.agent
            );
            Error { message, ..error }
        })?;
        // Selecting passes over intents that are dead through an ancestor, and may leave a stranger's.
        if is_unnamed && !session.has_chosen(&context.vault) {
            return Err(not_chosen(&context.vault));
        }
        self.vault = Some(context.vault.address.to_string());
        Ok(context)
    }

    /// A session as this strategy's agent, on this strategy's cluster.
    pub fn session(&self, by: &dyn Authority) -> Result<Session> {
        let session = by.session();
        let here = cluster(session)?;
        if self.cluster != here {
            let message =
                format!("This strategy was made on {}, and this is {here}.", self.cluster);
            return Err(Error::new(Code::WrongCluster, message));
        }
        if session.has_agent() {
            return Ok(session.clone());
        }
        let key = by.key_of(&self.agent)?.ok_or_else(|| {
            Error::new(Code::NoKey, format!("The strategy's key {} is not saved here.", self.agent))
        })?;
        Ok(session.with_agent(key))
    }

    pub fn is_in(&self, vault: &VaultView) -> bool {
        self.vault.as_ref().is_some_and(|own| *own == vault.address.to_string())
    }

    /// For when its token or its vault changes: what it saw and bought was of another.
    pub fn forget_position(&mut self) {
        self.position = Position::default();
        self.in_flight.iter_mut().for_each(|swap| swap.effect = Effect::None);
    }

    /// The same for two strategies that would make the same trades.
    pub fn fingerprint(&self) -> String {
        hex::encode(&Sha256::digest(json!([self.params, self.intent]).to_string())[..16])
    }

    /// A DCA of version 1 kept no total, so its last turn is all that is known of what it bought.
    pub fn upgrade(mut self) -> Self {
        if self.version == 1 && matches!(self.params, Params::Dca(_)) {
            for trade in self.last_turn.iter().flat_map(|turn| &turn.trades) {
                self.position.record(Effect::Enters, &trade.sold, &trade.bought);
            }
            self.in_flight.iter_mut().for_each(|swap| swap.effect = Effect::Enters);
        }
        Self { version: VERSION, ..self }
    }

    pub fn content(&self) -> Result<Content> {
        let body = serde_json::to_vec(self).map_err(Error::internal)?;
        let fingerprint = self.fingerprint();
        let tags = [&self.cluster, &self.agent, &fingerprint].into_iter().chain(&self.created_by);
        Ok(Content::new("strategy", &tags.map(String::as_str).collect::<Vec<_>>(), body)?)
    }
}

/// The one vault that the user chose, of those in which the agent holds an intent. `None` if it holds
/// none, or the user chose several, which selecting an intent then reports.
fn chosen_vault(session: &Session) -> Result<Option<String>> {
    let (mut vaults, agent) = (session.vaults()?, session.agent()?.address());
    let held = session.client()?.intents_of(&agent)?;
    vaults.retain(|vault| held.iter().any(|intent| intent.state.vault == vault.address));
    let chosen: Vec<_> = vaults.iter().filter(|vault| session.has_chosen(vault)).collect();
    match (&chosen[..], vaults.first()) {
        ([only], _) => Ok(Some(only.address.to_string())),
        ([], Some(other)) => Err(not_chosen(other)),
        _ => Ok(None),
    }
}

fn not_chosen(vault: &VaultView) -> Error {
    let message = format!(
        "The strategy has no vault yet. Anyone can give a key an intent, and nobody here has chosen \
         the vault {}. To trade there, update the strategy with that intent.",
        vault.address
    );
    Error::new(Code::VaultNotChosen, message)
}

/// An active strategy from a copy, paused. The copy cannot know which turns were taken since it was
/// made, or that the original still runs. `None` for any other record.
pub fn paused(record: &Record) -> Option<fuin_store::Result<Content>> {
    let is_live = record.entry.kind == STRATEGY && !record.entry.deleted;
    let mut body: Value = is_live.then(|| serde_json::from_slice(record.content.body()).ok())??;
    *body.get_mut("status").filter(|status| **status == json!(Status::Active))? =
        json!(Status::Paused);
    Some(record.content.with_body(body.to_string()))
}

/// By the genesis hash: a new RPC provider is the same cluster, and a sandbox that was reset is not.
pub fn cluster(session: &Session) -> Result<String> {
    Ok(format!(
        "{}{}",
        if session.capabilities().simulated { "sandbox " } else { "" },
        session.genesis()?
    ))
}
