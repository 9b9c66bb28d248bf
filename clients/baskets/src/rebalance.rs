use std::fmt;

use fuin_sdk::dtf::{
    Trade,
    program::{Guards, rules::plan_rebalance},
    refusal,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    amounts,
    change::{Change, Changed, Managed, change_basket},
    own_key, percent, quantity, send, trade, trusted_basket,
};
use fuin_core::swap::Quantity;
use fuin_session::{Call, Decimal, Error, Receipt, Result, Session, text::given};

const DEFAULT_GUARD_BPS: u16 = 100;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GuardArgs {
    #[serde(flatten)]
    pub basket: Managed,
    /// The key that may rebalance. By default the present one, or else the admin's.
    pub rebalancer: Option<String>,
    /// How far under the oracle's rate one trade may fill, up to 300. At first 100.
    pub max_slippage_bps: Option<u16>,
    /// How much of the basket's value all trades may lose in 30 days, up to 200. At first 100.
    pub max_nav_loss_bps: Option<u16>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RebalanceArgs {
    /// The basket's address.
    pub vault: String,
    /// The holding to sell: its mint or symbol.
    pub input_mint: String,
    /// The target asset to buy: its mint or symbol.
    pub output_mint: String,
    /// With its unit, or in base units, or "all".
    pub amount_in: Decimal,
    /// Any text that names this one trade. Without one, an identical call within a minute is a duplicate.
    #[serde(rename = "idempotency_key", skip_serializing)]
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rebalanced {
    pub vault: String,
    pub sold: Quantity,
    /// As simulated just before signing.
    pub expected: Quantity,
    pub floor: Quantity,
}

pub fn init_rebalancer(session: &Session, args: GuardArgs) -> Result<Changed> {
    change_basket(session, "init_rebalancer", &args, &args.basket, |admin, basket| {
        let first = Guards {
            authority: admin,
            max_slippage_bps: DEFAULT_GUARD_BPS,
            max_loss_bps: DEFAULT_GUARD_BPS,
        };
        let old = basket.state.rebalancer.map_or(first, |rebalancer| rebalancer.guards);
        let named = given(args.rebalancer.as_deref()).map(|text| session.beneficiary(text));
        let guards = Guards {
            authority: named.transpose()?.unwrap_or(old.authority),
            max_slippage_bps: args.max_slippage_bps.unwrap_or(old.max_slippage_bps),
            max_loss_bps: args.max_nav_loss_bps.unwrap_or(old.max_loss_bps),
        };
        let summary = format!(
            "{} may rebalance, losing at most {} of a trade, and {} of the basket in 30 days.",
            guards.authority,
            percent(guards.max_slippage_bps),
            percent(guards.max_loss_bps)
        );
        Ok(Change::new(summary, [basket.init_rebalancer(admin, guards)]))
    })
}

pub fn rebalance(session: &Session, args: RebalanceArgs) -> Result<Receipt<Rebalanced>> {
    let (client, authority) = (session.client()?, own_key(session)?);
    let basket = trusted_basket(session, &args.vault)?;
    let call = Call::new("rebalance", &args).about(&("rebalance", basket.address));
    let call = call.direction(&(&args.input_mint, &args.output_mint));
    session.once(call.key(args.idempotency_key.as_deref()), || {
        let mint = |text| Ok::<_, Error>(basket.factory.find(text)?.mint);
        let (input, output) = (mint(&args.input_mint)?, mint(&args.output_mint)?);
        let all = args.amount_in.as_str().eq_ignore_ascii_case("all");
        let amount = (!all)
            .then(|| amounts::token(&basket, &input, "amountIn", &args.amount_in))
            .transpose()?;

        if let Some(apply) = basket.apply_due_assets() {
            send(session, [apply])?;
        }
        session.progress(0, Some(2), "Valuing the basket");
        send(session, [client.basket(basket.address)?.mark_nav(authority)])?;
        let basket = client.basket(basket.address)?;
        let (state, factory) = (&basket.state, &basket.factory);
        let held = basket.holding(&input);
        let sold = factory.token(&input)?.units(amount.unwrap_or(held));
        let prices = (factory.price(&input)?, factory.price(&output)?);
        let loan = plan_rebalance(state, &prices.0, &prices.1, sold.units, basket.now())
            .map_err(refusal)?;

        session.progress(1, Some(2), "Trading");
        let floor = factory.token(&output)?.units(loan.floor);
        let wrap = |route| Ok(basket.rebalance(authority, sold, floor.token, route)?);
        let trade = Trade { input: sold, floor };
        let plan = trade::plan(session, &basket, &trade, wrap)?;
        let expected =
            floor.token.units(trade::rehearse(session, &basket, &plan, &trade, &[])?.gain);
        let [sold, expected, floor] =
            [sold, expected, floor].map(|tokens| quantity(factory, tokens));
        Ok((plan, Rebalanced { vault: basket.address.to_string(), sold, expected, floor }))
    })
}

impl fmt::Display for Rebalanced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sold, expected, floor, .. } = self;
        write!(f, "Sold {sold} for about {expected} (the floor was {floor}).")
    }
}
