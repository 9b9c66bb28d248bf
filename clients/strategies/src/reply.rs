//! Strategies and their runs, as callers see them.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Kind, Params, Status, Trade, Turn, store::Saved};
use fuin_core::store;
use fuin_session::text::timestamp;

/// A strategy without its parameters.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub id: String,
    pub kind: Kind,
    pub status: Status,
    /// The key that trades.
    pub agent: String,
    pub created_at: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    #[serde(flatten)]
    pub overview: Overview,
    pub params: Params,
    /// Null until the agent holds an intent. Until then the assets are not checked.
    pub vault: Option<String>,
    /// Null for the agent's only live intent in that vault.
    pub intent: Option<String>,
    /// By the cluster's clock. Null before the first turn, which is due at once.
    pub next_run_at: Option<String>,
    pub last_turn: Option<Turn>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Traded,
    WouldTrade,
    NothingToTrade,
    NotDue,
    Paused,
    Expired,
    Duplicate,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Run {
    #[serde(flatten)]
    pub strategy: Details,
    pub outcome: Outcome,
    pub reason: String,
    pub trades: Vec<Trade>,
    /// The last trade's.
    pub signature: Option<String>,
}

/// One page, newest first.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Strategies {
    pub strategies: Vec<Overview>,
    /// Present when there are more.
    pub next_cursor: Option<String>,
    /// Ids of strategies that could not be decrypted.
    pub damaged: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Deleted {
    pub id: String,
}

impl From<&Saved> for Overview {
    fn from(Saved { entry, strategy }: &Saved) -> Self {
        Self {
            id: entry.id.clone(),
            kind: strategy.params.kind(),
            status: strategy.status,
            agent: strategy.agent.clone(),
            created_at: timestamp(entry.created_at),
        }
    }
}

impl From<Saved> for Details {
    fn from(saved: Saved) -> Self {
        let (overview, strategy) = (Overview::from(&saved), saved.strategy);
        Self {
            overview,
            next_run_at: strategy.schedule.next(strategy.params.cadence()).map(timestamp),
            params: strategy.params,
            vault: strategy.vault,
            intent: strategy.intent,
            last_turn: strategy.last_turn,
        }
    }
}

impl Outcome {
    pub(super) fn took_turn(self) -> bool {
        matches!(self, Self::Traded | Self::WouldTrade | Self::NothingToTrade)
    }
}

impl Strategies {
    pub fn footer(&self) -> String {
        store::page_footer(self.next_cursor.as_deref(), &self.damaged)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Overview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Strategy {} ({}) is {}.", self.id, self.kind, self.status)
    }
}

impl Details {
    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.overview.status, self.next_run_at.as_deref().unwrap_or("now")) {
            (Status::Active, next) => writeln!(f, "{} Next turn: {next}.", self.overview)?,
            (Status::Paused, _) => writeln!(f, "{}", self.overview)?,
        }
        writeln!(f, "{}", serde_json::to_string(&self.params).or(Err(fmt::Error))?)
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe(f)?;
        match &self.vault {
            Some(vault) => writeln!(f, "Its vault is {vault}.")?,
            None => writeln!(
                f,
                "Its agent held no intent in a vault chosen here, so its assets are unchecked. It \
                 trades once there is one."
            )?,
        }
        let Some(Turn { at, trades, error, .. }) = &self.last_turn else { return Ok(()) };
        writeln!(f, "Last turn: {at}.")?;
        trades.iter().try_for_each(|trade| writeln!(f, "{trade}"))?;
        error.iter().try_for_each(|error| writeln!(f, "{error} [{}]", error.code))
    }
}

impl fmt::Display for Trade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sold, bought, signature } = self;
        match signature {
            Some(signature) => write!(f, "Swapped {sold} for {bought}. Signature: {signature}"),
            None => write!(f, "Would swap {sold} for about {bought}."),
        }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.reason)?;
        self.trades.iter().try_for_each(|trade| writeln!(f, "{trade}"))?;
        self.strategy.describe(f)
    }
}

impl fmt::Display for Strategies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.strategies.iter().map(Overview::to_string).collect();
        let body = if lines.is_empty() { "No strategies.".into() } else { lines.join("\n") };
        write!(f, "{body}{}", self.footer())
    }
}

impl fmt::Display for Deleted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Deleted strategy {}. What it bought stays in the vault.", self.id)
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Created {
    #[serde(flatten)]
    pub strategy: Details,
    /// It was there already, and this call made no second one.
    pub duplicate: bool,
    /// For a duplicate, how to make a second one on purpose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Created {
    pub(crate) fn new(strategy: Details, duplicate: bool) -> Self {
        let note = "Duplicate: this strategy is saved already, and no second one was made. For a \
                    second, give a new idempotency_key.";
        Self { strategy, duplicate, note: duplicate.then(|| note.into()) }
    }
}

impl fmt::Display for Created {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.note.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        self.strategy.fmt(f)
    }
}
