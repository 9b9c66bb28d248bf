//! Whether an intent can spend now, and which limit of its own or of an ancestor's decides that.

use fuin_books::live::label;
use fuin_core::intent::{Binding, Loss};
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
    /// No asset, recipient, exchange or basket is open to it.
    NothingAllowed,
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
    if let Some(why) = nothing_allowed(context) {
        return Some((Standing::NothingAllowed, why.into()));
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

fn nothing_allowed(context: &IntentContext) -> Option<&'static str> {
    let (vault, unit) = (&context.vault.state, context.intent().state.unit);
    let all = |allows: &dyn Fn(&IntentAccount) -> bool| {
        context.lineage.iter().all(|it| allows(&it.state))
    };
    let is_open = |(row, asset): (u8, &Asset)| {
        let in_scope = all(&|it| !it.limits.has(FLAG_ASSET) || it.limits.assets >> row & 1 == 1);
        [UNIT_USD, row].contains(&unit)
            && in_scope
            && asset.enabled != 0
            && room_today(context, asset) > 0
    };
    if !(0..).zip(vault.listed()).any(is_open) {
        return Some("Its assets are all off, or at the vault's daily cap");
    }
    let has_exchange = vault
        .programs()
        .iter()
        .any(|exchange| all(&|it| !it.limits.has(FLAG_DEX) || it.exchanges().contains(exchange)));
    let recipients = context.recipients();
    let has_seller = all(&|it| !it.limits.has(FLAG_SELLER) || !it.sellers().is_empty());
    let targets = [
        (CAN_TRANSFER, recipients.as_ref().is_none_or(|list| !list.is_empty())),
        (CAN_SWAP | CAN_TRADE, has_exchange),
        (CAN_PAY, recipients.is_none() && has_seller),
        (CAN_LP, !vault.baskets().is_empty()),
    ];
    let can_act =
        targets.iter().any(|(bits, has_target)| permissions(context) & bits != 0 && *has_target);
    (!can_act).then_some("No recipient, seller, exchange or basket is open to it")
}

/// What the vault's own cap leaves all agents together.
fn room_today(context: &IntentContext, asset: &Asset) -> u64 {
    asset.today.at(context.now(), PERIOD_DAY).left(asset.daily_cap)
}

/// How much it can spend before a budget or a period cap stops it.
fn allowance(context: &IntentContext) -> (Standing, String) {
    let state = &context.intent().state;
    let trades = permissions(context) & CAN_TRADE != 0;
    if trades && Loss::of(context).is_some_and(Loss::is_at_limit) {
        return (
            Standing::PositionsOnly,
            "At a loss limit, so it can only sell what it bought".into(),
        );
    }
    let Some(Binding { limit, intent, is_own, left, resets_at, .. }) = Binding::in_total(context)
    else {
        return (Standing::Active, "No budget or cap bounds it".into());
    };
    if let Some(token) = context.vault.unit_token(state.unit) {
        let room = room_today(context, context.vault.state.asset(state.unit));
        if room < left.units() {
            let room = in_unit(&context.vault, state.unit, room, Rounding::Down);
            return (
                Standing::Active,
                format!("{room} left of the vault's daily cap on {}", token.symbol()),
            );
        }
    }
    let left_is_budget = resets_at.is_none() && left.units() == context.remaining();
    let standing = match left.units() {
        1.. => Standing::Active,
        0 if trades && state.positions().count() > 0 => Standing::PositionsOnly,
        0 if resets_at.is_some() => Standing::Capped,
        0 if context.unspent() > 0 => Standing::HandedDown,
        0 => Standing::NoBudget,
    };
    let left = in_unit(&context.vault, state.unit, left.units(), Rounding::Down);
    let level = context.lineage.iter().find(|it| it.address.to_string() == intent);
    let whose = whose(context, level.unwrap_or(context.intent()));
    // The row shows its whole budget already, which includes what it has handed down.
    let is_own_budget = is_own && left_is_budget;
    match is_own_budget {
        true => (standing, format!("{left} is its own to spend")),
        false => (standing, format!("{left} left of {whose} {limit}")),
    }
}
