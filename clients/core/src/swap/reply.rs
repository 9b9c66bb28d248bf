use std::fmt;

use fuin_markets::trade::Trade;
use fuin_sdk::{IntentContext, Pubkey, SwapOrder, TokenAmount};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exchanges;
use fuin_session::Error;

/// An exact amount of one token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Quantity {
    pub mint: String,
    pub symbol: String,
    /// In whole tokens.
    pub amount: String,
    pub base_units: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Swapped {
    pub vault: String,
    pub intent: String,
    pub exchange: String,
    pub sold: Quantity,
    /// What the vault gained.
    pub received: Quantity,
    /// The cluster did not return the transaction, so `received` is from its simulation.
    pub estimated: bool,
    /// The least that the program would accept.
    pub floor: Quantity,
    /// What it took from the budget: the input, less any part that was the intent's own position.
    pub charged: String,
    /// What was left of the budget afterwards.
    pub remaining: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Preview {
    pub allowed: bool,
    /// Why the swap would be refused.
    pub refusal: Option<Error>,
    pub intent: String,
    pub exchange: String,
    pub sell: Quantity,
    /// What the vault would gain. A Meteora pool is quoted by simulation, so it has no quote while
    /// the swap is refused or lacks its lookup table.
    pub expected: Option<Quantity>,
    /// The least that the program would accept, by the oracle prices and the slippage.
    pub floor: Quantity,
    pub slippage_bps: u16,
    /// What it would take from the budget.
    pub charge: Option<String>,
    /// The agent would first pay the rent of a lookup table, once, so that the swap fits.
    pub opens_lookup_table: bool,
}

impl From<TokenAmount> for Quantity {
    fn from(tokens: TokenAmount) -> Self {
        Self {
            mint: tokens.token.mint.to_string(),
            symbol: tokens.token.symbol(),
            amount: tokens.number(),
            base_units: tokens.units.to_string(),
        }
    }
}

impl Swapped {
    pub(super) fn new(
        context: &IntentContext,
        trade: &Trade,
        exchange: &Pubkey,
        expected: TokenAmount,
    ) -> Self {
        let value = trade.spending.value.unwrap_or_default();
        Self {
            vault: context.vault.address.to_string(),
            intent: context.intent().address.to_string(),
            exchange: exchanges::name(exchange),
            sold: trade.order.input.into(),
            received: expected.into(),
            estimated: true,
            floor: trade.order.floor.into(),
            charged: context.show(value),
            remaining: context.show(fuin_sdk::Limit::new(context.remaining()).less(value).stored()),
        }
    }
}

impl Preview {
    pub(super) fn new(context: &IntentContext, order: &SwapOrder, exchange: &Pubkey) -> Self {
        Self {
            allowed: false,
            refusal: None,
            intent: context.intent().address.to_string(),
            exchange: exchanges::name(exchange),
            sell: order.input.into(),
            expected: None,
            floor: order.floor.into(),
            slippage_bps: order.slippage_bps,
            charge: None,
            opens_lookup_table: false,
        }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.amount, self.symbol)
    }
}

impl fmt::Display for Swapped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sold, received, exchange, floor, charged, remaining, .. } = self;
        let about = if self.estimated { "about " } else { "" };
        writeln!(f, "Swapped {sold} for {about}{received} on {exchange} (the floor was {floor}).")?;
        write!(f, "Charged {charged}, which leaves {remaining}.")
    }
}

impl fmt::Display for Preview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sell, exchange, floor, slippage_bps, .. } = self;
        match &self.expected {
            Some(expected) => writeln!(f, "{sell} would buy {expected} on {exchange}.")?,
            None => writeln!(f, "There is no quote for {sell} on {exchange}.")?,
        }
        writeln!(f, "The vault must get at least {floor}, at {slippage_bps} bps of slippage.")?;
        if self.opens_lookup_table {
            writeln!(f, "To make it fit, the agent would first pay for a lookup table.")?;
        }
        match (&self.refusal, &self.charge) {
            (Some(refusal), _) => write!(f, "It would not go through. {refusal}"),
            (None, Some(charge)) => {
                write!(f, "It is allowed, and would take {charge} of the budget.")
            }
            (None, None) => write!(f, "It is allowed."),
        }
    }
}
