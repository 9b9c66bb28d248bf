//! The most that an intent can cost its vault, in plain words.

use std::collections::BTreeMap;

use fuin_sdk::{
    IntentContext, Limit,
    program::state::*,
    text::{moment, percent},
};

use super::limits::limits;

/// Counts everything under the intent, and every limit above it.
pub(super) fn worst_case(context: &IntentContext) -> String {
    let (vault, intent, now) = (&context.vault, &context.intent().state, context.now());
    let keys =
        if intent.limits.levels_below > 0 { "this key and all its sub-agents" } else { "this key" };
    let lineage = || context.lineage.iter().map(|it| &it.state.limits);
    let permissions = lineage().fold(u8::MAX, |bits, limits| bits & limits.permissions);
    let (start, end) = open_span(context);
    let most = reach(context);
    if most == Limit::Of(0) {
        return format!("Worst case: {keys} can move nothing out of the vault.{}", held(context));
    }

    let from = if start > now { format!("from {} ", moment(start, now)) } else { String::new() };
    let opening = format!("Worst case: {from}until {}, {keys} can", moment(end, now));
    let amount = match (most, vault.unit_token(intent.unit)) {
        (Limit::Of(most), _) => format!("up to {}", context.show(most)),
        (Limit::Unlimited, Some(token)) => format!("all the {}", token.symbol()),
        (Limit::Unlimited, None) => "every listed asset".into(),
    };
    let slippage = context.max_slippage_bps();
    // A sub-agent can be given `swap` without `trade`, and then no loss limit counts its swaps.
    let swaps_unwatched = permissions & CAN_SWAP != 0 && intent.limits.levels_below > 0;
    match most {
        Limit::Of(most) if permissions == CAN_SWAP => {
            let kept = (u128::from(most) * u128::from(slippage)).div_ceil(10_000) as u64;
            format!(
                "{opening} trade {amount} of the vault's assets and keep up to {} of that, plus \
                 any error in the oracle's prices.",
                context.show(kept)
            )
        }
        _ if permissions & !CAN_SWAP == CAN_TRADE && !swaps_unwatched => format!(
            "{opening} put {amount} of the vault's assets into trades. Through bad fills it can \
             lose or keep {} and any gains, plus {} of one last trade and of selling what it \
             holds, plus any error in the oracle's prices. The loss limit does not bound a fall in \
             price before someone sells, which can cost all that it holds.{}",
            context.show(intent.terms_without_recipients().max_loss),
            percent(slippage),
            held(context)
        ),
        _ => {
            let budget = Limit::new(intent.limits.budget).bound();
            let out_of_reach = budget.filter(|_| most < context.intent().unspent()).map(|budget| {
                format!(" Its caps keep the rest of its {} out of reach.", context.show(budget))
            });
            let out_of_reach = out_of_reach.unwrap_or_default();
            format!("{opening} take {amount} from the vault.{out_of_reach}{}", held(context))
        }
    }
}

/// The most that the intent and everything under it can still be charged.
pub(super) fn reach(context: &IntentContext) -> Limit {
    let lineage = || context.lineage.iter().map(|it| &it.state.limits);
    let (start, end) = open_span(context);
    let can_act = start < end
        && lineage().fold(u8::MAX, |bits, limits| bits & limits.permissions) != 0
        && !lineage().any(|limits| limits.has(FLAG_READ_ONLY));
    let all = context.lineage.iter().flat_map(|intent| limits(intent, 0, start, end));
    let most = all.map(|limit| limit.in_all).min();
    most.filter(|_| can_act).unwrap_or(Limit::Of(0))
}

/// A sentence on all that one key reaches through `new` and the intents that it holds already.
pub(super) fn with_held(new: &IntentContext, held: &[IntentContext]) -> String {
    let mut totals = BTreeMap::<u8, u64>::new();
    // An intent under another of the key's own is counted in that one.
    let is_top =
        |it: &&IntentContext| it.lineage[1..].iter().all(|up| up.state.agent != it.agent());
    for context in held.iter().filter(is_top).chain([new]) {
        let total = totals.entry(context.intent().state.unit).or_default();
        *total = total.saturating_add(reach(context).stored());
    }
    let totals: Vec<_> = totals.iter().map(|(unit, total)| new.vault.show(*total, *unit)).collect();
    format!(" With what this key holds already, its reach in all is {}.", totals.join(" and "))
}

/// Positions were charged when they were bought, so no budget or period cap counts them again.
fn held(context: &IntentContext) -> &'static str {
    let state = &context.intent().state;
    let is_traded_below = state.extras().is_some_and(|extras| extras.loss_handed_down > 0);
    let holds = state.positions().chain(state.share_positions()).count() > 0;
    match state.limits.can(CAN_TRADE) && (holds || is_traded_below) {
        true => " What it has bought already can still be traded, and can still lose value.",
        false => "",
    }
}

/// The first second in which the intent can act from now on, and the first in which it cannot.
pub(super) fn open_span(context: &IntentContext) -> (i64, i64) {
    let lineage = context.lineage.iter().map(|it| &it.state.limits);
    lineage.fold((context.now(), i64::MAX), |(start, end), limits| {
        let end = end.min(limits.expires_at);
        match limits.has(FLAG_TIME) {
            true => (start.max(limits.opens_at), end.min(limits.closes_at)),
            false => (start, end),
        }
    })
}
