//! One sentence for each limit that applies.

use fuin_sdk::{
    IntentContext, Permissions, Token, Usd,
    program::state::*,
    text::{moment, percent, seller},
};
use fuin_session::amounts::dollars;

use super::limits;
use crate::exchanges;

/// The most items of a list that a sentence spells out.
const MAX_SHOWN: usize = 20;

const _: () = assert!(
    Permissions::all().bits() == CAN_TRANSFER | CAN_SWAP | CAN_TRADE | CAN_LP | CAN_PAY,
    "a new permission needs a sentence in `rules`, and its place in `worst_case`"
);

pub(super) fn rules(context: &IntentContext) -> Vec<String> {
    let (vault, state, now) = (&context.vault, &context.intent().state, context.now());
    let terms = state.terms_without_recipients();
    let Terms { budget, max_loss, expires_at, permissions, levels_below, .. } = terms;
    let GoalPredicate {
        flags,
        max_slippage_bps,
        price_asset,
        min_price,
        max_price,
        opens_at,
        closes_at,
        assets,
        exchanges,
        sellers,
        // Read through the lineage below, since the list may be an ancestor's.
        recipients: _,
    } = terms.predicate;
    let has = |flag: u8| flags & flag != 0;
    let can = |bits: u8| permissions & bits != 0 && !has(FLAG_READ_ONLY);
    let recipients = context.recipients();
    let slippage = format!("at most {} under the oracle's rate", percent(max_slippage_bps));

    let powers = [
        Some(format!("Its budget is {}.", context.show(budget))),
        has(FLAG_READ_ONLY).then(|| "It is read-only.".into()),
        can(CAN_TRANSFER).then(|| match &recipients {
            Some(recipients) => format!("It can send only to: {}.", list(recipients)),
            None => "It can send to any address, its own included.".into(),
        }),
        can(CAN_SWAP | CAN_TRADE).then(|| {
            let names = |all: &[_]| list(&all.iter().map(exchanges::name).collect::<Vec<_>>());
            match has(FLAG_DEX) {
                true => format!("It can swap {slippage}, only on: {}.", names(&exchanges)),
                false => format!(
                    "It can swap {slippage}, on the vault's exchanges (now {}).",
                    names(vault.state.programs())
                ),
            }
        }),
        can(CAN_TRADE).then(|| {
            format!(
                "What it buys it can trade again, with no further charge to its budget or period \
                 caps. Once it has lost {}, it can only sell what it holds. A strategy \
                 runner that has its key then sells all of it. A fall in price before that \
                 sale can cost more.",
                context.show(max_loss)
            )
        }),
        can(CAN_LP).then(|| {
            let shares = match can(CAN_TRADE) {
                true => {
                    " It redeems its own shares at no further charge. The loss limit does not \
                     count them, and no runner sells them."
                }
                false => "",
            };
            format!("It can enter and leave the vault's listed baskets, {slippage}.{shares}")
        }),
        can(CAN_PAY).then(|| {
            paying(
                recipients.is_some(),
                can(CAN_TRANSFER),
                has(FLAG_SELLER).then_some(&sellers[..]),
            )
        }),
    ];

    let (start, end) = match has(FLAG_TIME) {
        true => (now.max(opens_at), expires_at.min(closes_at)),
        false => (now, expires_at),
    };
    let caps = limits::sentences(context, start, end).into_iter().map(Some);

    let priced = |bound, unbounded, word| {
        (has(FLAG_PRICE) && bound != unbounded).then(|| {
            let token = Token::from(vault.state.asset(price_asset)).symbol();
            format!("Only while {token} costs at {word} ${}.", dollars(Usd(bound)))
        })
    };
    let timed = |time, unbounded, word| {
        (has(FLAG_TIME) && time != unbounded)
            .then(|| format!("Nothing {word} {}.", moment(time, now)))
    };
    let further = [
        vault.unit_token(state.unit).map(|unit| format!("It can spend only {}.", unit.symbol())),
        has(FLAG_ASSET).then(|| {
            let symbols: Vec<_> = vault.tokens_in(assets).map(|token| token.symbol()).collect();
            format!("It can use only these assets: {}.", list(&symbols))
        }),
        timed(opens_at, 0, "before"),
        timed(closes_at, i64::MAX, "after"),
        priced(min_price, 0, "least"),
        priced(max_price, NO_LIMIT, "most"),
        (levels_below > 0).then(|| {
            let depth = state.depth + levels_below;
            format!("It can hand narrower limits to sub-agents, down to depth {depth}.")
        }),
    ];
    powers.into_iter().chain(caps).chain(further).flatten().collect()
}

fn paying(has_recipients: bool, transfers: bool, sellers: Option<&[SellerId]>) -> String {
    match sellers {
        _ if has_recipients && transfers => {
            "It can pay for x402 calls only straight from the vault, \
            to its recipients, where the seller's facilitator allows that."
                .into()
        }
        _ if has_recipients => {
            "It cannot pay for x402 calls, since the chain could not check their recipients.".into()
        }
        Some(sellers) => format!(
            "It can pay for x402 calls only to: {}. That binds a model and any honest client. It \
             does not bind a stolen key, which can name one of them and keep the money.",
            list(&sellers.iter().map(seller).collect::<Vec<_>>())
        ),
        None => {
            "It can draw money to its own account for x402 calls, and pass it on to anyone.".into()
        }
    }
}

fn list(items: &[impl ToString]) -> String {
    let shown: Vec<_> = items.iter().take(MAX_SHOWN).map(ToString::to_string).collect();
    match items.len() - shown.len() {
        _ if shown.is_empty() => "none".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
