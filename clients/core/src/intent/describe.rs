//! An intent's limits and its worst case, in plain words.

use fuin_sdk::{
    VaultView,
    program::state::*,
    text::{moment, period},
};

use super::Conditions;

/// The most that `intent` and everything under it can still cost the vault.
pub(super) fn worst_case(vault: &VaultView, intent: &IntentAccount) -> String {
    let (limits, most) = (&intent.limits, most(intent, vault.now()));
    let until = moment(limits.expires_at, vault.now());
    let keys = if limits.levels_below > 0 { "this key and all its sub-agents" } else { "this key" };
    if most == 0 || limits.permissions == 0 || limits.has(FLAG_READ_ONLY) {
        return format!("Worst case: {keys} can move nothing out of the vault.");
    }
    let show = |value| match vault.unit_token(intent.unit) {
        _ if most != NO_LIMIT => format!("up to {}", vault.show(value, intent.unit)),
        Some(token) => format!("all the {}", token.symbol()),
        None => "every listed asset".into(),
    };
    if limits.permissions == CAN_SWAP && most != NO_LIMIT {
        let kept = (u128::from(most) * u128::from(limits.max_slippage_bps)).div_ceil(10_000) as u64;
        return format!(
            "Worst case: until {until}, {keys} can trade {} of the vault's assets and keep {} of \
             that, plus any error in the oracle's prices.",
            show(most),
            show(kept)
        );
    }
    let capped = limits.budget != NO_LIMIT && most < intent.unspent();
    let why = capped.then(|| {
        format!(
            " Its caps keep the rest of its {} out of reach.",
            vault.show(limits.budget, intent.unit)
        )
    });
    format!(
        "Worst case: until {until}, {keys} can take {} from the vault.{}",
        show(most),
        why.unwrap_or_default()
    )
}

/// The tightest of the budget, the periods that are left, and the uses that are left.
fn most(intent: &IntentAccount, now: i64) -> u64 {
    let (limits, window) = (&intent.limits, intent.window_at(now));
    let unless_lifted = |cap: u64, left: u64| if cap == NO_LIMIT { NO_LIMIT } else { left };
    let later = u64::try_from(limits.expires_at.saturating_sub(window.ends_at)).unwrap_or(0);
    let shortest = match intent.period_seconds {
        PERIOD_MONTH => 28 * SECONDS_PER_DAY,
        seconds => seconds,
    };
    let by_period = (later.div_ceil(shortest.into()).saturating_mul(limits.per_period))
        .saturating_add(window.left(limits.per_period));
    let by_uses = limits.max_uses.saturating_sub(intent.uses).saturating_mul(limits.per_action);
    let by_budget = unless_lifted(limits.budget, intent.unspent());
    by_budget.min(unless_lifted(limits.per_period, by_period)).min(by_uses)
}

/// One sentence for each limit that applies.
pub(super) fn rules(vault: &VaultView, intent: &IntentAccount) -> Vec<String> {
    let limits = &intent.limits;
    let conditions = Conditions::new(vault, intent);
    let show = |value| vault.show(value, intent.unit);
    let mut rules = vec![format!("Its budget is {}.", show(limits.budget))];
    if conditions.read_only {
        rules.push("It is read-only.".into());
    } else {
        rules.extend(powers(vault, limits, &conditions));
    }

    let period = match intent.period_seconds {
        SECONDS_PER_DAY => "UTC day".into(),
        seconds => period(seconds),
    };
    let caps = [
        (limits.per_action, format!("At most {} in one action.", show(limits.per_action))),
        (limits.per_period, format!("At most {} each {period}.", show(limits.per_period))),
        (limits.max_uses, format!("At most {} actions in all.", limits.max_uses)),
        (
            limits.approve_above,
            format!(
                "Above {}, an action needs the guardian's approval.",
                show(limits.approve_above)
            ),
        ),
    ];
    rules.extend(caps.into_iter().filter(|(cap, _)| *cap != NO_LIMIT).map(|(_, rule)| rule));

    let Conditions {
        assets, opens_at, closes_at, price_token, min_price_usd, max_price_usd, ..
    } = conditions;
    let token = price_token.unwrap_or_default();
    let further = [
        vault.unit_token(intent.unit).map(|unit| format!("It can spend only {}.", unit.symbol())),
        assets.map(|assets| format!("It can use only these assets: {}.", list(&assets))),
        opens_at.map(|_| format!("Nothing before {}.", moment(limits.opens_at, vault.now()))),
        closes_at.map(|_| format!("Nothing after {}.", moment(limits.closes_at, vault.now()))),
        min_price_usd.map(|price| format!("Only while {token} costs at least ${price}.")),
        max_price_usd.map(|price| format!("Only while {token} costs at most ${price}.")),
        (limits.levels_below > 0).then(|| {
            format!(
                "It can hand narrower limits to sub-agents, down to depth {}.",
                intent.depth + limits.levels_below
            )
        }),
    ];
    rules.extend(further.into_iter().flatten());
    rules
}

fn powers(vault: &VaultView, limits: &Limits, conditions: &Conditions) -> Vec<String> {
    let slippage = format!(
        "at most {} under the oracle's rate",
        fuin_sdk::text::percent(limits.max_slippage_bps)
    );
    let allowed: Vec<_> = vault.state.programs().iter().map(crate::exchanges::name).collect();
    let transfer = match &conditions.recipients {
        Some(recipients) => format!("It can send only to: {}.", list(recipients)),
        None => "It can send to any address, its own included.".into(),
    };
    let swap = match &conditions.dex {
        Some(exchanges) => format!("It can swap {slippage}, only on: {}.", list(exchanges)),
        None => {
            format!("It can swap {slippage}, on the vault's exchanges (now {}).", list(&allowed))
        }
    };
    let pay = match conditions.recipients {
        Some(_) => {
            "It cannot pay for x402 calls, since the chain could not check their recipients."
        }
        None => "It can draw money to its own account for x402 calls, and pass it on to anyone.",
    };
    let baskets = format!("It can enter and leave the vault's listed baskets, {slippage}.");
    let powers = [
        (CAN_TRANSFER, transfer),
        (CAN_SWAP | CAN_TRADE, swap),
        (CAN_LP, baskets),
        (CAN_PAY, pay.into()),
    ];
    powers.into_iter().filter(|(bit, _)| limits.permissions & bit != 0).map(|(_, it)| it).collect()
}

fn list(items: &[String]) -> String {
    if items.is_empty() { "none".into() } else { items.join(", ") }
}
