//! Everything about one intent.

use fuin_books::{live::label, refusals};
use fuin_core::{
    intent::{self, GetArgs},
    vault::is_sweepable,
};
use fuin_sdk::{IntentContext, IntentView, PositionView, Pubkey, Rounding, program::policy::Limit};
use fuin_session::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::{
    node::{Node, Nodes, powers},
    sentence,
};
use crate::{
    money::{dollars, in_unit, number},
    visit::Visit,
};

const MAX_REFUSALS: usize = 20;

#[derive(Deserialize)]
pub struct Args {
    intent: String,
    /// The key that held it before a rotation.
    old_key: Option<String>,
}

#[derive(Serialize)]
pub struct Agent {
    node: Node,
    /// Root first.
    ancestors: Vec<Ancestor>,
    worst_case: String,
    limits: Vec<LimitRow>,
    /// What only a long list would show.
    recipients: Vec<Recipient>,
    positions: Vec<Position>,
    /// With its sign. `None` unless it has traded, and every position has a price.
    profit: Option<String>,
    refusals: Vec<Refusal>,
    /// A retired key of this machine's that still has SOL.
    sweepable_key: Option<String>,
}

#[derive(Serialize)]
struct Ancestor {
    address: String,
    name: String,
}

#[derive(Serialize)]
struct LimitRow {
    name: String,
    own: String,
    /// Each ancestor's that differs, which binds too.
    above: Vec<String>,
}

#[derive(Serialize)]
struct Recipient {
    address: String,
    name: Option<String>,
}

#[derive(Serialize)]
struct Position {
    symbol: String,
    amount: String,
    value: Option<String>,
}

#[derive(Serialize)]
struct Refusal {
    time: String,
    rule: Code,
    message: String,
    name: Option<String>,
}

pub fn agent(visit: &Visit, args: Args) -> Result<Agent> {
    let (session, reading) = (&visit.session, visit.reading()?);
    let mut nodes = Nodes::new(&reading);
    let place = args.intent.parse().ok().and_then(|address| nodes.place_of(&address));
    let place = place.ok_or_else(|| {
        Error::new(Code::NotFound, "This vault has no such intent. It may have been closed.")
    })?;
    let (node, context) = (nodes.show(place), nodes.context(place));
    let (vault, intent) = (&context.vault, context.intent());
    let money = |value| in_unit(vault, intent.state.unit, value, Rounding::Down);
    let detail = intent::get(session, GetArgs { pda: args.intent.clone() })?;

    let position = |PositionView { held, value }| Position {
        symbol: held.token.symbol(),
        amount: number(held),
        value: value.map(money),
    };
    let mut positions: Vec<_> = vault.positions(intent).into_iter().map(position).collect();
    for held in intent.state.share_positions() {
        let basket = session.client()?.basket(held.asset)?;
        positions.push(Position {
            symbol: format!("{} shares", basket.state.symbol),
            amount: number(basket.share().units(held.shares)),
            value: basket.value(held.shares).map(|usd| dollars(usd, Rounding::Down)),
        });
    }
    let profit = vault.profit(intent).filter(|_| detail.trading.pnl.is_some()).map(|profit| {
        let size = money(profit.unsigned_abs().try_into().unwrap_or(u64::MAX));
        format!("{}{size}", if profit < 0 { "−" } else { "+" })
    });
    let contacts = session.contacts()?;
    let recipient = |address: Pubkey| Recipient {
        address: address.to_string(),
        name: contacts.iter().find(|it| it.address == address).map(|it| it.name.clone()),
    };
    let refusal = |it: refusals::Refusal| Refusal {
        time: it.time,
        rule: it.rule,
        message: it.message.as_str().into(),
        name: it.intent_name.map(|name| name.as_str().into()),
    };
    let refusals = refusals::list(session, Some(&args.intent), MAX_REFUSALS)?.refusals;
    let ended = context.status().is_dead().then(|| context.agent());
    let retired = args.old_key.and_then(|key| key.parse().ok()).into_iter().chain(ended);
    let mut retired = retired.filter(|_| visit.require_local().is_ok());
    let sweepable = retired.find(|&key| is_sweepable(session, key).unwrap_or(false));
    let ancestor = |it: &IntentView| Ancestor { address: it.address.to_string(), name: label(it) };
    Ok(Agent {
        node,
        ancestors: context.lineage[1..].iter().rev().map(ancestor).collect(),
        worst_case: detail.worst_case,
        limits: limits(context),
        recipients: context.recipients().into_iter().flatten().map(recipient).collect(),
        positions,
        profit,
        refusals: refusals.into_iter().map(refusal).collect(),
        sweepable_key: sweepable.map(|key| key.to_string()),
    })
}

fn limits(context: &IntentContext) -> Vec<LimitRow> {
    let words = |it: &IntentView| {
        let mut terms = it.state.terms();
        let trades = it.permissions().contains(fuin_sdk::Permissions::TRADE);
        // The page lists the recipients, and names the exchanges.
        let recipients = std::mem::take(&mut terms.predicate.recipients).len();
        let exchanges: Vec<_> =
            terms.predicate.exchanges.iter().map(fuin_core::exchanges::name).collect();
        let mut all = context.vault.limits_in_words(it.state.unit, &terms);
        for (limit, _, value) in &mut all {
            match limit {
                Limit::Recipients if recipients > 0 => *value = format!("{recipients} listed"),
                Limit::Exchanges if !exchanges.is_empty() => *value = exchanges.join(", "),
                Limit::Permissions => *value = powers(it.state.limits.permissions.into()),
                Limit::MaxLoss if !trades => *value = "does not trade".into(),
                _ => {}
            }
        }
        all
    };
    let above: Vec<_> = context.lineage[1..].iter().map(|it| (label(it), words(it))).collect();
    let row = |(place, (limit, name, own)): (usize, (Limit, &str, String))| {
        let theirs = above.iter().map(|(name, limits)| (name, &limits[place].2));
        let differing = theirs.filter(|(_, value)| **value != own && limit != Limit::Levels);
        let above = differing.map(|(name, value)| format!("{name}: {value}")).collect();
        LimitRow { name: sentence(name), own, above }
    };
    words(context.intent()).into_iter().enumerate().map(row).collect()
}
