//! What an agent reads before it trades: tokens, candles, balances and activity.

mod activity;
mod balances;
mod candles;
mod insight;
mod movements;
mod tokens;

use std::sync::LazyLock;

pub use activity::{Activity, ActivityArgs, activity};
pub use balances::{Balances, BalancesArgs, balances};
pub use candles::{Candles, CandlesArgs, candles};
use fuin_markets::data::MarketData;
pub use insight::{Insight, InsightArgs, insight};
pub use tokens::{ResolveArgs, Resolved, resolve_token};

use fuin_session::{Error, Result};

/// The process's data clients, kept so that their connections are.
pub static DATA: LazyLock<MarketData> = LazyLock::new(MarketData::from_env);

fn bounded(limit: Option<usize>, default: usize, most: usize) -> Result<usize> {
    let limit = Some(limit.unwrap_or(default)).filter(|limit| (1..=most).contains(limit));
    limit.ok_or_else(|| Error::invalid(format!("The limit is from 1 to {most}.")))
}
