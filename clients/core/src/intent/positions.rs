//! What an intent that trades holds, and how it has done.

use std::fmt;

use fuin_sdk::{IntentContext, PositionView};
use fuin_session::Money;
use schemars::JsonSchema;
use serde::Serialize;

use crate::unit::Unit;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Trading {
    /// Its positions at oracle prices, less what it was charged for them, in the tree's unit. Null if
    /// it has never been allowed to trade, or a position has no usable price.
    pub pnl: Option<String>,
    /// What it bought and has not sold.
    pub positions: Vec<PositionInfo>,
    #[serde(skip)]
    outcome: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PositionInfo {
    /// A symbol or a mint.
    pub asset: String,
    pub amount: String,
    /// In the tree's unit. Null without a usable price.
    pub value: Option<Money>,
}

impl Trading {
    pub(super) fn of(context: &IntentContext) -> Self {
        let (vault, intent) = (&context.vault, context.intent());
        let unit = Unit::of(vault, intent);
        let position = |PositionView { held, value }: PositionView| {
            let (asset, amount) = (held.token.symbol(), held.number());
            PositionInfo { asset, amount, value: value.map(|value| unit.money(value)) }
        };
        let trades = intent.state.extras().is_some_and(|it| it.max_loss > 0 || it.invested > 0);
        let profit = vault.profit(intent).filter(|_| trades).map(|profit| {
            (profit < 0, unit.money(profit.unsigned_abs().try_into().unwrap_or(u64::MAX)))
        });
        Self {
            pnl: profit
                .map(|(lost, size)| format!("{}{}", if lost { "-" } else { "" }, size.number())),
            positions: vault.positions(intent).into_iter().map(position).collect(),
            outcome: profit
                .map(|(lost, size)| format!("{} {size}", if lost { "lost" } else { "gained" })),
        }
    }
}

/// Each line follows a line break, and an intent that does not trade has none.
impl fmt::Display for Trading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for PositionInfo { asset, amount, value } in &self.positions {
            let value = value.map_or("with no usable price".into(), |it| format!("worth {it}"));
            write!(f, "\nIt holds {amount} {asset}, {value}.")?;
        }
        self.outcome.iter().try_for_each(|outcome| write!(f, "\nIts trades have {outcome}."))
    }
}
