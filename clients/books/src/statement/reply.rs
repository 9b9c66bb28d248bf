//! A statement as callers get it. Amounts are decimal strings of whole units.

use fuin_session::Untrusted;
use schemars::JsonSchema;
use serde::Serialize;

use crate::history::Amount;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Statement {
    pub vault: String,
    /// The first and last days.
    pub from: String,
    pub to: String,
    pub time_zone: String,
    /// What everything but `assets` is limited to.
    pub intent: Option<String>,
    pub assets: Vec<AssetLine>,
    /// Largest first.
    pub agents: Vec<AgentLine>,
    pub payees: Vec<PayeeLine>,
    pub days: Vec<DayLine>,
    #[serde(flatten)]
    pub costs: Costs,
    /// In dollars.
    pub realised_profit: String,
    /// Drawn for API payments by the period's end, and still unpaid. Only the paying machine knows it.
    pub drawn_unpaid: Vec<Amount>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AssetLine {
    pub asset: String,
    pub mint: String,
    pub opening: String,
    #[serde(rename = "in")]
    pub received: String,
    pub out: String,
    pub closing: String,
    /// The part of `opening` that no known transaction explains.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_in_history: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Spending {
    pub actions: u64,
    /// Their worth when they happened.
    pub usd: String,
    /// How many of them have no known worth, and so are not in `usd`.
    pub unvalued: u64,
    pub amounts: Vec<Amount>,
}

/// In SOL. The keys that signed paid these, and the vault did not.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Costs {
    pub fees: String,
    /// Put into accounts, less what closed ones gave back.
    pub rent: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AgentLine {
    pub intent: String,
    pub name: Untrusted,
    pub agent: Option<String>,
    pub agent_name: Option<String>,
    pub parent: Option<String>,
    #[serde(flatten)]
    pub own: Spending,
    /// Its own spending, and that of all its descendants.
    pub subtree: Spending,
    /// Draws that it gave back.
    pub returned: Vec<Amount>,
    pub realised_profit: String,
    #[serde(flatten)]
    pub costs: Costs,
    /// Only this machine's.
    pub refusals: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PayeeLine {
    /// Null for draws that named no seller.
    pub address: Option<String>,
    pub name: Option<Untrusted>,
    #[serde(flatten)]
    pub paid: Spending,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DayLine {
    pub day: String,
    #[serde(flatten)]
    pub spent: Spending,
}
