//! The guardian's sale of an intent's positions, whatever has stopped the intent.

use std::fmt;

use fuin_markets::trade::Trade;
use fuin_sdk::{FuinError, IntentContext, Node, Pubkey, Refusal, TokenAmount};
use fuin_session::{Code, Done, Error, Operator, Result, text::given};
use serde::Serialize;

use super::terms::venue;

#[derive(Clone, Debug, Default)]
pub struct UnwindArgs {
    /// The intent's address, or the name of the key that holds it.
    pub intent: String,
    /// Sell only this position.
    pub asset: Option<String>,
    pub pool_address: Option<String>,
    /// By default, the intent's own limit.
    pub max_slippage_bps: Option<u16>,
}

#[derive(Debug, Serialize)]
pub struct Unwound {
    /// One transaction for each position.
    pub sales: Vec<Done>,
}

/// The tokens that the intent bought and the vault still holds, but for its home asset.
pub fn sellable_positions(context: &IntentContext) -> Vec<TokenAmount> {
    let (vault, intent) = (&context.vault, context.intent());
    let held = vault.positions(intent).into_iter().map(|position| position.held);
    let sellable = held
        .filter(|held| Some(held.token) != vault.home(intent))
        .map(|TokenAmount { token, units }| token.units(units.min(vault.balance(token).units)));
    sellable.filter(|tokens| tokens.units > 0).collect()
}

/// Sells each position of the intent, and of those under it, into its home asset. One that
/// fails holds up no other.
///
/// It needs no journal: the program takes a sale out of the position, so none can happen twice.
pub fn unwind(operator: &Operator, args: UnwindArgs) -> Result<Unwound> {
    let context = operator.any_intent(&args.intent)?;
    let only = given(args.asset.as_deref()).map(|asset| context.vault.token(asset)).transpose()?;
    let mut positions = Vec::new();
    for holder in holders(operator, &context)? {
        let held = sellable_positions(&holder).into_iter();
        let chosen = held.filter(|tokens| only.is_none_or(|only| only == tokens.token));
        positions.extend(chosen.map(|tokens| (holder.intent().address, tokens)));
    }
    if positions.is_empty() {
        let asset = only.map_or("a token".into(), |token| token.symbol());
        let message =
            format!("{} has no position in {asset} that the vault still holds.", context.intent());
        let refusal = Refusal { message, ..FuinError::NotAPosition.into() };
        return Err(fuin_sdk::Error::Refused(refusal).into());
    }

    let (mut sales, mut story, mut failure) = (Vec::new(), Vec::new(), None);
    for (intent, position) in positions {
        match sell(operator, intent, position, &args) {
            Ok(sale) => {
                story.push(sale.to_string());
                sales.push(sale);
            }
            Err(error) => {
                story.push(format!("Selling {position} failed. {}", error.message));
                failure.get_or_insert(error);
            }
        }
    }
    failure.map_or(Ok(Unwound { sales }), |first| Err(Error { message: story.join("\n"), ..first }))
}

/// Those with a position, among `top` and its descendants.
fn holders(operator: &Operator, top: &IntentContext) -> Result<Vec<IntentContext>> {
    let (client, mut is_under, mut holders) = (operator.client()?, Vec::new(), Vec::new());
    for Node { intent, parent, .. } in client.tree(&top.vault)?.nodes {
        let under = intent.address == top.intent().address || parent.is_some_and(|it| is_under[it]);
        is_under.push(under);
        if under && intent.state.positions().count() > 0 {
            holders.push(client.context(intent.address)?);
        }
    }
    Ok(holders)
}

fn sell(
    operator: &Operator,
    intent: Pubkey,
    position: TokenAmount,
    args: &UnwindArgs,
) -> Result<Done> {
    let client = operator.client()?;
    // An earlier sale may have opened accounts that this one needs.
    let context = &client.context(intent)?;
    let (exchange, _) = venue(operator, args.pool_address.as_deref(), position.token)?;
    let order = context.unwind_order(position, args.max_slippage_bps)?;
    let mut trade = Trade::plan(&client, context, order, &*exchange)?;
    trade.open_table(|plan| {
        let opened = operator.stop_as_guardian("open a lookup table".into(), intent, plan)?;
        let message =
            "This route needs a lookup table, which takes the guardian's key. Name a pool.";
        opened.signature.map(drop).ok_or_else(|| Error::new(Code::TransactionTooLarge, message))
    })?;
    let action = format!("sell {position} of {} for about {}", context.intent(), trade.rehearse()?);
    operator.stop_as_guardian(action, intent, &trade.spending.plan)
}

impl fmt::Display for Unwound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sales.iter().map(Done::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}
