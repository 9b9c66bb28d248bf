//! What an intent that trades holds, and how it has done.

use std::fmt;

use fuin_sdk::{
    IntentContext, PositionView, amount::format_units, dtf::program::limits::DECIMALS,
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
    /// Its own loss limit, or an ancestor's, now lets it only sell its positions.
    pub loss_limit_reached: bool,
    /// Tokens of which the vault holds less than the position, with what it does hold.
    #[serde(skip)]
    short: Vec<fuin_sdk::TokenAmount>,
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

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SharesInfo {
    pub basket: String,
    pub amount: String,
}

impl Trading {
    pub fn of(context: &IntentContext) -> Self {
        let (vault, intent) = (&context.vault, context.intent());
        let unit = Unit::of(vault, intent);
        let position = |PositionView { held, value }: PositionView| {
            let (asset, amount) = (held.token.symbol(), held.number());
            PositionInfo { asset, amount, value: value.map(|value| unit.money(value)) }
        };
        let shares = |it: &Position| SharesInfo {
            basket: it.asset.to_string(),
            amount: format_units(it.shares, DECIMALS),
        };
        let trades = intent.state.extras().is_some_and(|it| it.max_loss > 0 || it.invested > 0);
        let profit = vault.profit(intent).filter(|_| trades).map(|profit| {
            (profit < 0, unit.money(profit.unsigned_abs().try_into().unwrap_or(u64::MAX)))
        });
        Self {
            pnl: profit
                .map(|(lost, size)| format!("{}{}", if lost { "-" } else { "" }, size.number())),
            positions: vault.positions(intent).into_iter().map(position).collect(),
            basket_shares: intent.state.share_positions().map(shares).collect(),
            loss_limit_reached: trades && is_at_loss_limit(context),
            short: (vault.state.listed().iter())
                .map(|asset| vault.balance(asset.into()))
                .filter(|held| held.units < intent.state.position(&held.token.mint))
                .collect(),
            outcome: profit
                .map(|(lost, size)| format!("{} {size}", if lost { "lost" } else { "gained" })),
        }
    }
}

/// Whether buying anything with what it started from would be refused for that reason.
fn is_at_loss_limit(context: &IntentContext) -> bool {
    use fuin_sdk::program::policy::{Action, Purpose};

    let Some(home) = context.vault.home(context.intent()) else { return false };
    let exchange = &Default::default();
    context.vault.state.listed().iter().any(|asset| {
        let purpose = Purpose::Swap { exchange, output_mint: &asset.mint, slippage_bps: 0 };
        let findings = context.findings(Action { mint: &home.mint, amount: 1, purpose }, false);
        findings.iter().any(|it| it.error == fuin_sdk::FuinError::LossLimitReached)
    })
}

/// Each line follows a line break, and an intent that does not trade has none.
impl fmt::Display for Trading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for PositionInfo { asset, amount, value } in &self.positions {
            let value = value.map_or("with no usable price".into(), |it| format!("worth {it}"));
            write!(f, "\nIt holds {amount} {asset}, {value}.")?;
        }
        for SharesInfo { basket, amount } in &self.basket_shares {
            write!(f, "\nIt holds {amount} shares of basket {basket}.")?;
        }
        for held in &self.short {
            write!(f, "\nThe vault holds only {held}, so it can sell no more of its position.")?;
        }
        self.outcome.iter().try_for_each(|outcome| write!(f, "\nIts trades have {outcome}."))?;
        if self.loss_limit_reached {
            write!(f, "\nIt has reached a loss limit, and can only sell its positions.")?;
        }
        Ok(())
    }
}
