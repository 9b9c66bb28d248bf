//! One trade with a basket's borrowed tokens: a leg, or a rebalance.

use fuin_markets::{
    route::{Order, RouteError},
    trade::{Rehearsal, Rehearsed},
};
use fuin_sdk::{
    Instruction, Plan,
    dtf::{BasketView, DtfError, Trade},
};

use fuin_core::swap::default_exchange;
use fuin_session::{Code, Error, Result, Session};

/// Sizes of route to ask for in turn. The first leaves room for the loan's own accounts.
const ROUTE_ACCOUNTS: [u8; 3] = [48, 36, 24];

/// Finds a route, and has `wrap` put the loan around it. Rehearse the result before signing it.
pub(super) fn plan(
    session: &Session,
    basket: &BasketView,
    trade: &Trade,
    wrap: impl Fn(Vec<Instruction>) -> Result<Vec<Instruction>>,
) -> Result<Plan> {
    let (client, taker) = (session.client()?, session.agent()?.address());
    let (open, lent) = client.prepare_trade(basket, trade, taker)?;
    let (exchange, output) = (default_exchange(session)?, trade.floor.token);
    let explain = |error| explain(basket, trade, error);

    let mut plan = Plan::new(taker, [open.clone(), wrap(Vec::new())?].concat());
    for max_accounts in ROUTE_ACCOUNTS {
        let (input, amount, min_out) = (lent.token.mint, lent.units, trade.floor.units);
        let order = Order { taker, input, output: output.mint, amount, min_out, max_accounts };
        let route = match exchange.route(client.chain(), &order) {
            // A crumb that buys nothing owes nothing.
            Err(RouteError::BelowMinimum { .. } | RouteError::NoRoute { .. }) if min_out == 0 => {
                break;
            }
            route => route.map_err(explain)?,
        };
        plan.instructions = [open.clone(), route.setup, wrap(route.instructions)?].concat();
        if !route.lookup_tables.is_empty() {
            plan.lookup_tables = client.lookup_tables(&route.lookup_tables)?;
        }
        if plan.draft().is_ok() {
            break;
        }
    }
    Ok(plan)
}

/// Simulates a plan that makes the trade `first`, and then any `others`. The gain is the basket's
/// from `first`, and a failure is worded as that trade's.
pub(super) fn rehearse(
    session: &Session,
    basket: &BasketView,
    plan: &Plan,
    first: &Trade,
    others: &[Trade],
) -> Result<Rehearsed> {
    let sides = others.iter().chain([first]).flat_map(|it| [it.input.token, it.floor.token]);
    let mut tokens: Vec<_> = sides.collect();
    tokens.sort_by_key(|token| token.mint);
    tokens.dedup();
    let till = first.floor.token.account_of(&basket.address);
    let rehearsal = Rehearsal { taker: plan.payer, tokens, till, in_lamports: false };
    rehearsal.run(&session.client()?, plan).map_err(|error| explain(basket, first, error))
}

fn explain(basket: &BasketView, trade: &Trade, error: RouteError) -> Error {
    let (factory, code) = (&basket.factory, DtfError::BelowFloor.name());
    let offer = match error {
        RouteError::BelowMinimum { expected, .. } => {
            factory.show(trade.floor.token.units(expected))
        }
        _ if error.is_slippage() || error.code().as_str() == code => "less".into(),
        _ => return error.into(),
    };
    let (input, floor) = (factory.show(trade.input), factory.show(trade.floor));
    Error::new(
        Code::named(code),
        format!("{input} must buy at least {floor}, and the exchange pays {offer}."),
    )
}
