//! Whether an intent can spend now, and which limit of its own or of an ancestor's decides that.

use fuin_books::live::label;
use fuin_core::intent::{Binding, Trading};
use fuin_sdk::{
    IntentContext, IntentView, Rounding, Status, Token, Usd,
    program::{policy::Prices, state::*},
    text::moment,
};
use serde::Serialize;

use crate::money::in_unit;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Active,
    Revoked,
    Expired,
    /// By the guardian.
    Paused,
    /// Paused by an agent.
    Resting,
    /// An ancestor is paused.
    Stopped,
    Frozen,
    ReadOnly,
    NoUses,
    NoBudget,
    /// Its sub-agents hold all that is left.
    HandedDown,
    Capped,
    OutOfHours,
    OutOfPrice,
    /// It can only sell or trade what it has bought.
    PositionsOnly,
}

/// With the reason in a few words, or else the limit that binds.
pub fn standing(context: &IntentContext) -> (Standing, String) {
    let (intent, now) = (context.intent(), context.now());
    let paused = context.lineage.iter().find(|it| it.own_status(now) == Status::Paused);
    match context.status() {
        Status::Revoked | Status::Orphaned => return (Standing::Revoked, String::new()),
        Status::Expired => return (Standing::Expired, String::new()),
        Status::Active | Status::Paused => {}
    }
    let (standing, note) = obstacle(context).unwrap_or_else(|| allowance(context));
    match paused {
        Some(above) if above.address != intent.address => {
            (Standing::Stopped, format!("{} is paused", label(above)))
        }
        Some(_) if intent.state.paused_by == RANK_GUARDIAN => (Standing::Paused, note),
        Some(_) => (Standing::Resting, note),
        None if context.vault.state.is_frozen() => (Standing::Frozen, note),
        None => (standing, note),
    }
}

/// `its`, or an ancestor's name.
pub fn whose(context: &IntentContext, level: &IntentView) -> String {
    if level.address == context.intent().address {
        "its".into()
    } else {
        format!("{}'s", label(level))
    }
}

/// What an intent may do, which is no more than each of its ancestors may.
pub fn permissions(context: &IntentContext) -> u8 {
    let limits = context.lineage.iter().map(|it| &it.state.limits);
    limits.fold(u8::MAX, |bits, it| if it.has(FLAG_READ_ONLY) { 0 } else { bits & it.permissions })
}

/// What refuses an action of any size.
fn obstacle(context: &IntentContext) -> Option<(Standing, String)> {
    let (vault, now) = (&context.vault, context.now());
    if permissions(context) == 0 {
        return Some((Standing::ReadOnly, "It can move nothing".into()));
    }
    context.lineage.iter().find_map(|level| {
        let (limits, whose) = (&level.state.limits, whose(context, level));
        if level.state.uses >= limits.max_uses {
            return Some((Standing::NoUses, format!("All of {whose} uses are used")));
        }
        if limits.per_action == 0 {
            return Some((Standing::Capped, format!("Nothing fits {whose} per-action cap")));
        }
        if limits.has(FLAG_TIME) && now >= limits.closes_at {
            return Some((Standing::OutOfHours, format!("Past {whose} time window")));
        }
        if limits.has(FLAG_TIME) && now < limits.opens_at {
            let opens = moment(limits.opens_at, now);
            return Some((Standing::OutOfHours, format!("Waits for {whose} window at {opens}")));
        }
        let asset = limits.has(FLAG_PRICE).then(|| vault.state.asset(limits.price_asset))?;
        let why = match vault.market_price(asset) {
            Ok(price) if price.is_within(Usd(limits.min_price), Usd(limits.max_price)) => {
                return None;
            }
            Ok(_) => "is outside",
            Err(_) => "has no usable price for",
        };
        Some((
            Standing::OutOfPrice,
            format!("{} {why} {whose} price window", Token::from(asset).symbol()),
        ))
    })
}

/// How much it can spend before a budget or a period cap stops it.
fn allowance(context: &IntentContext) -> (Standing, String) {
    let state = &context.intent().state;
    let trades = permissions(context) & CAN_TRADE != 0;
    if trades && Trading::of(context).loss_limit_reached {
        return (
            Standing::PositionsOnly,
            "At a loss limit, so it can only sell what it bought".into(),
        );
    }
    let Some(Binding { limit, name, is_own, left, resets_at, .. }) = Binding::in_total(context)
    else {
        return (Standing::Active, "No budget or cap bounds it".into());
    };
    let standing = match left.units() {
        1.. => Standing::Active,
        0 if trades && state.positions().count() > 0 => Standing::PositionsOnly,
        0 if resets_at.is_some() => Standing::Capped,
        0 if context.unspent() > 0 => Standing::HandedDown,
        0 => Standing::NoBudget,
    };
    let left = in_unit(&context.vault, state.unit, left.units(), Rounding::Down);
    let whose = if is_own { "its".into() } else { format!("{}'s", name.as_str()) };
    // The row shows its whole budget already, which includes what it has handed down.
    let is_own_budget = is_own && resets_at.is_none();
    match is_own_budget {
        true => (standing, format!("{left} is its own to spend")),
        false => (standing, format!("{left} left of {whose} {limit}")),
    }
}
