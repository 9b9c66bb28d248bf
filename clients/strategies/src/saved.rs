//! A strategy as the store keeps it, and who may open it.

use std::fs::File;

use fuin_sdk::IntentContext;
use fuin_store::{
    Content, Entry, Kind::Strategy as STRATEGY, Listing, Page, Record, Store, TagQuery,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Params, Turn, growth::Observations, schedule::Schedule};
use fuin_core::store;
use fuin_session::{Authority, Code, Error, Result, Session, files, text::given};

const VERSION: u32 = 1;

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

/// What a yield strategy knows of its token.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    pub observations: Observations,
    /// Base units that the strategy bought and has not sold. It sells no others.
    pub bought: u64,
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
        let context = session.with_vault(self.vault.as_deref()).intent(intent)?;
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
            let next = "Pass --key FILE, or set DELEGATE_PRIVATE_KEY.";
            Error::new(
                Code::NoKey,
                format!("The strategy's key {} is not saved here. {next}", self.agent),
            )
        })?;
        Ok(session.with_agent(key))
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

    fn content(&self) -> Result<Content> {
        let body = serde_json::to_vec(self).map_err(Error::internal)?;
        let fingerprint = self.fingerprint();
        let tags = [&self.cluster, &self.agent, &fingerprint].into_iter().chain(&self.created_by);
        Ok(Content::new("strategy", &tags.map(String::as_str).collect::<Vec<_>>(), body)?)
    }
}

pub struct Saved {
    pub entry: Entry,
    pub strategy: Strategy,
}

/// The strategies that one session may use: its agent's or, for the person at the terminal, all.
pub struct StrategyStore<'a> {
    session: &'a Session,
    owner: Option<String>,
    store: Store,
    _lock: Option<File>,
}

impl<'a> StrategyStore<'a> {
    pub fn open(session: &'a Session) -> Result<Self> {
        let is_agent = session.has_agent() || session.is_confined();
        let owner = if is_agent { Some(session.agent()?.address().to_string()) } else { None };
        Ok(Self { session, owner, store: store::open(session)?, _lock: None })
    }

    /// Waits for any other run or change to end. A process that dies lets go.
    pub fn lock(session: &'a Session) -> Result<Self> {
        let shelf = Self::open(session)?;
        Ok(Self { _lock: Some(files::lock(&session.folder().join("strategies.lock"))?), ..shelf })
    }

    /// The ids of those made on this cluster.
    pub fn ids(&mut self, page: Page) -> Result<Listing<String>> {
        let tags: Vec<_> = self.owner.iter().cloned().chain([cluster(self.session)?]).collect();
        let Listing { items, next, damaged } =
            self.store.search(STRATEGY, &TagQuery::all(&tags)?, page)?;
        Ok(Listing { items: items.into_iter().map(|hit| hit.entry.id).collect(), next, damaged })
    }

    /// Those of this cluster that have a fingerprint, or that a ticket made.
    pub fn tagged(&mut self, tag: String) -> Result<Vec<Saved>> {
        let tags: Vec<_> =
            self.owner.iter().cloned().chain([cluster(self.session)?, tag]).collect();
        let hits = self.store.search(STRATEGY, &TagQuery::all(&tags)?, Page::default())?.items;
        hits.iter().map(|hit| self.get(&hit.entry.id)).collect()
    }

    pub fn get(&mut self, id: &str) -> Result<Saved> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let record = self.store.fetch(STRATEGY, id)?;
        let body = record.content.body();
        let Versioned { version } = serde_json::from_slice(body).map_err(Error::internal)?;
        if version > VERSION {
            return Err(Error::newer_format(format!("Strategy {id}").as_ref(), version, VERSION));
        }
        let strategy: Strategy = serde_json::from_slice(body).map_err(Error::internal)?;
        // A scheduler signs with the owner's key, so to edit another's strategy is to spend its budget.
        if self.owner.as_ref().is_some_and(|owner| *owner != strategy.agent) {
            let id = record.entry.id;
            return Err(fuin_store::Error::NotFound { what: "strategy", id }.into());
        }
        Ok(Saved { entry: record.entry, strategy })
    }

    pub fn add(&mut self, strategy: Strategy) -> Result<Saved> {
        Ok(Saved { entry: self.store.insert(STRATEGY, &strategy.content()?)?, strategy })
    }

    pub fn save(&mut self, saved: &mut Saved) -> Result<()> {
        saved.entry = self.store.update(&saved.entry, &saved.strategy.content()?)?;
        Ok(())
    }

    /// Only the person at the terminal may undo a deletion.
    pub fn restore(&mut self, id: &str) -> Result<Saved> {
        if self.owner.is_some() {
            return Err(Error::invalid(
                "An agent cannot restore a strategy. Run this with no key.",
            ));
        }
        self.store.restore(STRATEGY, id)?;
        self.get(id)
    }

    pub fn delete(&mut self, id: &str) -> Result<Entry> {
        // The person at the terminal can also remove one that no longer decrypts.
        if self.owner.is_some() {
            self.get(id)?;
        }
        Ok(self.store.delete(STRATEGY, id)?)
    }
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
fn cluster(session: &Session) -> Result<String> {
    Ok(format!(
        "{}{}",
        if session.capabilities().simulated { "sandbox " } else { "" },
        session.genesis()?
    ))
}
