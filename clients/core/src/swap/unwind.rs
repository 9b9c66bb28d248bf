//! The guardian's sale of an intent's positions, whatever has stopped the intent.

use std::fmt;

use fuin_markets::trade::Trade;
use fuin_sdk::{FuinError, IntentContext, Node, Refusal, Token, TokenAmount};
use fuin_session::{Call, Change, Code, Done, Error, Operator, Result, text::given};
use serde::{Deserialize, Serialize};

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

/// One position to sell. The journal keeps these for a call that has an idempotency key.
#[derive(Clone, Serialize, Deserialize)]
struct Lot {
    intent: String,
    mint: String,
    units: u64,
}

/// Sells each position of the intent, and of those under it, into its home asset. One that
/// fails holds up no other.
///
/// Without an idempotency key it needs no journal: the program takes a sale out of the position, so
/// none can happen twice. With one, a repeat sells nothing that was bought since.
pub fn unwind(operator: &Operator, args: UnwindArgs) -> Result<Unwound> {
    let context = operator.any_intent(&args.intent)?;
    let only = given(args.asset.as_deref()).map(|asset| context.vault.token(asset)).transpose()?;
    let lots = || lots(operator, &context, only);
    let sale = |lot: &Lot| sale(operator, lot, &args);
    if !operator.has_idempotency_key() {
        let sell =
            |Change { action, subject, plan }| operator.stop_as_guardian(action, subject, &plan);
        return gathered(lots()?.iter().map(|lot| sale(lot).and_then(sell)));
    }

    // The first sale that can be made takes the key, and fixes which others belong to the call.
    let terms = (given(args.pool_address.as_deref()), args.max_slippage_bps);
    let call = Call::new("unwind", &(context.intent().address, only.map(|it| it.mint), terms));
    let opening = || {
        let mut others = lots()?;
        let possible = others.iter().enumerate().find_map(|(at, lot)| Some((at, sale(lot).ok()?)));
        let (at, change) = possible.map_or_else(|| sale(&others[0]).map(|it| (0, it)), Ok)?;
        others.remove(at);
        Ok((change, others))
    };
    let (first, others) = operator.once_as_guardian_while(call, |_| Ok(true), opening)?;
    let signature = first.signature.clone().unwrap_or_default();
    let others = others.iter().enumerate().map(|(index, lot)| {
        let operator = operator.with_idempotency_key(Some(&format!("{signature} {index}")));
        operator.once_as_guardian(Call::new("unwind", lot), || sale(lot))
    });
    gathered([Ok(first)].into_iter().chain(others))
}

/// Never empty.
fn lots(operator: &Operator, top: &IntentContext, only: Option<Token>) -> Result<Vec<Lot>> {
    let mut lots = Vec::new();
    for holder in holders(operator, top)? {
        let held = sellable_positions(&holder).into_iter();
        let chosen = held.filter(|tokens| only.is_none_or(|only| only == tokens.token));
        lots.extend(chosen.map(|TokenAmount { token, units }| Lot {
            intent: holder.intent().address.to_string(),
            mint: token.mint.to_string(),
            units,
        }));
    }
    if lots.is_empty() { Err(nothing_to_sell(top, only)) } else { Ok(lots) }
}

fn nothing_to_sell(context: &IntentContext, only: Option<Token>) -> Error {
    let intent = context.intent();
    let asset = only.map_or(String::new(), |token| format!(" in {}", token.symbol()));
    let mut message = format!("{intent} has no position{asset} left to sell.");
    let home = context.vault.home(intent).filter(|it| intent.state.position(&it.mint) > 0);
    if let Some(home) = home.filter(|&home| only.is_none_or(|only| only == home)) {
        message += &format!(" Its {} is what unwinding sells into.", home.symbol());
    }
    if intent.state.share_positions().count() > 0 {
        message += " To leave a basket, withdraw its shares from the vault and redeem them.";
    }
    fuin_sdk::Error::Refused(Refusal { message, ..FuinError::NotAPosition.into() }).into()
}

/// If any sale failed, the first failure's code with the story of them all.
fn gathered(outcomes: impl Iterator<Item = Result<Done>>) -> Result<Unwound> {
    let outcomes: Vec<_> = outcomes.collect();
    let told =
        |it: &Result<Done>| it.as_ref().map_or_else(|it| it.message.clone(), Done::to_string);
    let message = outcomes.iter().map(told).collect::<Vec<_>>().join("\n");
    let sales = outcomes.into_iter().collect::<Result<_>>();
    sales.map(|sales| Unwound { sales }).map_err(|first| Error { message, ..first })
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

fn sale(operator: &Operator, lot: &Lot, args: &UnwindArgs) -> Result<Change> {
    // An earlier sale may have opened accounts that this one needs.
    let context = operator.client()?.context(operator.address(&lot.intent)?)?;
    let position = context.vault.token(&lot.mint)?.units(lot.units);
    planned(operator, &context, position, args).map_err(|error| Error {
        message: format!("Selling {position} failed. {}", error.message),
        ..error
    })
}

fn planned(
    operator: &Operator,
    context: &IntentContext,
    position: TokenAmount,
    args: &UnwindArgs,
) -> Result<Change> {
    let (client, intent) = (operator.client()?, context.intent().address);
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
    Ok(Change::new(action, intent, trade.spending.plan))
}

impl fmt::Display for Unwound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sales.iter().map(Done::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}
