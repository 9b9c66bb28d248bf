//! What an intent that trades holds, and how it has done.

use std::fmt;

use fuin_sdk::{
    Client, IntentContext, PositionView, amount::format_units, dtf::program::limits::DECIMALS,
    program::state::Position,
};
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
    /// Shares that it bought, and can redeem at no charge. `pnl` does not count them.
    pub basket_shares: Vec<SharesInfo>,
    /// Tokens of which the vault holds less than the position, with what it does hold.
    #[serde(skip)]
    short: Vec<fuin_sdk::TokenAmount>,
    #[serde(skip)]
    outcome: Option<String>,
    #[serde(skip)]
    handed_down: Option<Money>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PositionInfo {
    /// A symbol or a mint.
    pub asset: String,
    pub amount: String,
    /// In the tree's unit. Null without a usable price.
    pub value: Option<Money>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SharesInfo {
    pub basket: String,
    /// The basket's, as its creator chose it. Null if the basket could not be read.
    pub symbol: Option<String>,
    pub amount: String,
}

impl Trading {
    /// As [`Trading::of`], with the symbols of its baskets, which each take a read.
    pub fn named(client: &Client, context: &IntentContext) -> Self {
        let mut trading = Self::of(context);
        let held = context.intent().state.share_positions();
        for (shares, position) in trading.basket_shares.iter_mut().zip(held) {
            shares.symbol = client.basket(position.asset).ok().map(|it| it.state.symbol);
        }
        trading
    }

    pub fn of(context: &IntentContext) -> Self {
        let (vault, intent) = (&context.vault, context.intent());
        let unit = Unit::of(vault, intent);
        let position = |PositionView { held, value }: PositionView| {
            let (asset, amount) = (held.token.symbol(), held.number());
            PositionInfo { asset, amount, value: value.map(|value| unit.money(value)) }
        };
        let shares = |it: &Position| SharesInfo {
            basket: it.asset.to_string(),
            symbol: None,
            amount: format_units(it.shares, DECIMALS),
        };
        let extras = intent.state.extras();
        let trades = extras.is_some_and(|it| it.max_loss > 0 || it.invested > 0);
        let profit = vault.profit(intent).filter(|_| trades).map(|profit| {
            (profit < 0, unit.money(profit.unsigned_abs().try_into().unwrap_or(u64::MAX)))
        });
        Self {
            pnl: profit
                .map(|(lost, size)| format!("{}{}", if lost { "-" } else { "" }, size.number())),
            positions: vault.positions(intent).into_iter().map(position).collect(),
            basket_shares: intent.state.share_positions().map(shares).collect(),
            short: (vault.state.listed().iter())
                .map(|asset| vault.balance(asset.into()))
                .filter(|held| held.units < intent.state.position(&held.token.mint))
                .collect(),
            handed_down: (extras.map(|it| it.loss_handed_down))
                .filter(|&loss| loss > 0)
                .map(|loss| unit.money(loss)),
            // Only swaps are counted, so one that has made none has no outcome to tell.
            outcome: profit
                .filter(|_| extras.is_some_and(|it| it.invested > 0))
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
        for SharesInfo { basket, symbol, amount } in &self.basket_shares {
            let symbol = symbol.as_ref().map_or(String::new(), |symbol| format!(" {symbol}"));
            write!(f, "\nIt holds {amount}{symbol} shares, of basket {basket}.")?;
        }
        for held in &self.short {
            write!(f, "\nThe vault holds only {held}, so it can sell no more of its position.")?;
        }
        self.outcome.iter().try_for_each(|outcome| write!(f, "\nIts swaps have {outcome}."))?;
        if let Some(loss) = self.handed_down {
            write!(f, "\nSub-agents have taken {loss} of its loss limit.")?;
        }
        Ok(())
    }
}
