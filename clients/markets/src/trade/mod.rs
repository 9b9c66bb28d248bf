//! A vault's swap through any exchange: the route, fitted into one transaction and rehearsed.

mod simulate;
pub mod table;

use fuin_sdk::plan::MAX_TRANSACTION_ACCOUNTS;
use fuin_sdk::{
    Client, Error, FuinError, IntentContext, Pubkey, Refusal, Spending, SwapOrder, TokenAmount,
};
pub use simulate::{Rehearsal, Rehearsed};

use crate::route::{Exchange, Order, Route, RouteError};

/// Accounts that the loan and settlement need beyond the lineage, and that a route does not share.
const OWN_ACCOUNTS: usize = 12;

pub struct Trade<'a> {
    client: &'a Client,
    context: &'a IntentContext,
    pub order: SwapOrder,
    pub spending: Spending,
    /// The exchange's own word on what it will pay, if it gives one.
    pub quote: Option<TokenAmount>,
    /// What a new lookup table must hold before the transaction can fit.
    wanted_table: Option<Vec<Pubkey>>,
}

impl<'a> Trade<'a> {
    /// Finds a route that fits beside the intent's lineage, asking for shorter ones if need be. It
    /// signs nothing, and does not judge the policy.
    pub fn plan(
        client: &'a Client,
        context: &'a IntentContext,
        order: SwapOrder,
        exchange: &dyn Exchange,
    ) -> Result<Self, RouteError> {
        let room = MAX_TRANSACTION_ACCOUNTS - OWN_ACCOUNTS - context.lineage.len();
        let route = |max_accounts: usize| {
            let wish = Order {
                taker: order.taker,
                input: order.input.token.mint,
                output: order.floor.token.mint,
                amount: order.lent.units,
                min_out: order.floor.units,
                max_accounts: max_accounts as u8,
            };
            exchange.route(client.chain(), &wish).map_err(|error| match error {
                RouteError::BelowMinimum { expected, .. } => below_floor(&order, Some(expected)),
                other => other,
            })
        };
        let mut trade = Self::around(client, context, order, route(room)?);
        for shorter in [room * 3 / 4, room / 2] {
            if matches!(trade, Err(Error::TooLarge { .. })) {
                trade = Self::around(client, context, order, route(shorter)?);
            }
        }
        Ok(trade?)
    }

    /// Simulates the whole transaction, and returns what the vault would gain. Refuses a route that
    /// would leave the agent itself poorer by more than fees and rent.
    pub fn rehearse(&self) -> Result<TokenAmount, RouteError> {
        let (vault, output) = (self.context.vault.address, self.order.floor.token);
        let rehearsal = Rehearsal {
            taker: self.order.taker,
            tokens: vec![self.order.input.token, output],
            till: if output.is_sol() { vault } else { output.account_of(&vault) },
            in_lamports: output.is_sol(),
        };
        match rehearsal.run(self.client, &self.spending.plan) {
            Err(error) if error.is_slippage() => Err(below_floor(&self.order, None)),
            rehearsed => rehearsed.map(|it| output.units(it.gain)),
        }
    }

    fn around(
        client: &'a Client,
        context: &'a IntentContext,
        order: SwapOrder,
        route: Route,
    ) -> Result<Self, Error> {
        let tables = match route.lookup_tables.as_slice() {
            [] => Vec::new(),
            addresses => client.lookup_tables(addresses)?,
        };
        let mut spending = client.swap(context, &order, route.instructions, tables)?;

        spending.plan.instructions.splice(..0, route.setup);
        let wanted_table = table::fit(client, &mut spending.plan)?;
        let quote = route.expected_out.map(|units| order.floor.token.units(units));
        Ok(Self { client, context, order, spending, quote, wanted_table })
    }
}

fn below_floor(order: &SwapOrder, offered: Option<u64>) -> RouteError {
    let SwapOrder { input, floor, slippage_bps, .. } = order;
    let offer = offered.map_or("less".to_owned(), |units| floor.token.units(units).to_string());
    let advice = fuin_sdk::text::below_floor_advice(input.units, floor.units, *slippage_bps);
    let message = format!(
        "The vault must get at least {floor} for {input}, going by the oracles and {slippage_bps} \
         bps of slippage, and the exchange pays {offer}. {advice}"
    );
    Error::Refused(Refusal { message, ..FuinError::SwapBelowFloor.into() }).into()
}
