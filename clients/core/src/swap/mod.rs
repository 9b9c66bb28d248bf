//! Swapping one of a vault's assets for another: an agent's swap, and the guardian's unwinding.

mod refusals;
mod reply;
mod terms;
mod unwind;

use fuin_markets::{route::RouteError, trade::Trade};
use fuin_sdk::{
    Client, IntentContext, SwapOrder, Token,
    history::{Entry, Operation},
    program::state::CAN_TRADE,
};
use fuin_session::{Acting, Draft, Receipt, Result, Session};
pub(crate) use refusals::refusals;
pub use reply::{Preview, Quantity, Swapped};
use schemars::JsonSchema;
use serde::Deserialize;
pub(crate) use terms::Sides;
pub use terms::{SwapTerms, default_exchange};
pub use unwind::{UnwindArgs, Unwound, sellable_positions, unwind};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    pub terms: SwapTerms,
    #[serde(flatten)]
    pub acting: Acting,
}

pub fn execute(session: &Session, args: Args) -> Result<Receipt<Swapped>> {
    let (session, call) = args.acting.begin(session, "swap", &args.terms.spelling()?)?;
    let (client, mut pair) = (session.client()?, args.terms.pair(&session));
    let call = call.direction(&pair);
    // Buying back is a new swap, and so is selling again after that.
    pair.sort();
    let call = call.about(&(session.agent()?.address(), pair));
    let mut drafted = None;
    // Once more has come in, "all" means that too.
    let stands = |_: &Swapped| {
        let context = || session.intent(args.acting.intent.as_deref());
        Ok(!args.terms.sells_all() || args.terms.all(&context()?)?.units == 0)
    };
    let mut receipt = session.once_while(call, stands, || {
        let (context, order, sides) = resolve(&session, &args)?;
        // Asked first, so that a refused swap costs no quote and no lookup table.
        let refusals = refusals(&client, &context, &sides, args.terms.max_slippage_bps)?;
        if let Some(refusal) = refusals.into_iter().next() {
            return Err(fuin_sdk::Error::Refused(refusal).into());
        }
        let mut trade = Trade::plan(&client, &context, order, &*sides.exchange)?;
        trade.open_table(|plan| {
            session.progress(0, None, "Opening a lookup table, so that the swap fits");
            session.as_agent(plan).map(drop)
        })?;
        let swapped = Swapped::new(&context, &trade, &sides.exchange.program(), trade.rehearse()?);
        // Before it is sent, so that no crash leaves a position that the runner would not sell.
        if context.intent().state.limits.can(CAN_TRADE) {
            session.note_trading_in(&context.vault.address);
        }
        let draft = Draft::new(trade.spending.plan, swapped).spending(trade.spending.sent);
        Ok(draft.under(drafted.insert(context).intent().address))
    })?;
    drafted.inspect(|context| note_prices(&session, context, &receipt));
    // The money has moved, so a cluster that cannot say how much arrived is no reason to fail.
    if let Some(received) = received(&client, &receipt) {
        (receipt.details.received, receipt.details.estimated) = (received, false);
    }
    Ok(receipt)
}

/// What a swap would give, and whether it would be allowed. Nothing is signed.
pub fn preview(session: &Session, args: Args) -> Result<Preview> {
    let session = session.acting_as(args.acting.sub_agent.as_deref())?;
    let client = session.client()?;
    let (context, order, sides) = resolve(&session, &args)?;
    let mut preview = Preview::new(&context, &order, &sides.exchange.program());
    let refusal =
        refusals(&client, &context, &sides, args.terms.max_slippage_bps)?.into_iter().next();
    preview.refusal = refusal.map(|refusal| fuin_sdk::Error::Refused(refusal).into());

    let mut quote = || {
        let trade = Trade::plan(&client, &context, order, &*sides.exchange)?;
        preview.charge = trade.spending.value.map(|value| context.show(value));
        preview.expected = trade.quote.map(Quantity::from);
        preview.opens_lookup_table = trade.needs_table();
        if preview.refusal.is_none() && !trade.needs_table() {
            preview.expected = Some(trade.rehearse()?.into());
        }
        Ok(())
    };
    match quote() {
        Ok(()) => {}
        Err(_) if preview.refusal.is_some() => {}
        Err(RouteError::Sdk(refused @ fuin_sdk::Error::Refused(_))) => {
            preview.refusal = Some(refused.into());
        }
        Err(failure) => return Err(failure.into()),
    }
    preview.allowed = preview.refusal.is_none();
    Ok(preview)
}

fn resolve(session: &Session, args: &Args) -> Result<(IntentContext, SwapOrder, Sides)> {
    let context = session.intent(args.acting.intent.as_deref())?;
    let sides = args.terms.sides(session, &context)?;
    let order = context.swap_order(sides.input, sides.output, args.terms.max_slippage_bps)?;
    Ok((context, order, sides))
}

/// The sale of a position is charged less than it is worth, so the chain does not record its worth.
fn note_prices(session: &Session, context: &IntentContext, receipt: &Receipt<Swapped>) {
    crate::transfer::note_paid(session, context, &receipt.signature, &[]);
    let sold = context.vault.token(&receipt.details.sold.mint).ok();
    let own = sold.filter(|token| context.intent().state.position(&token.mint) > 0);
    if let Some(price) = own.and_then(|token| Some((token.mint, context.vault.price(token)?))) {
        session.note_spend(&receipt.signature, &[price], &[]);
    }
}

/// What the vault gained, going by the transaction that landed.
fn received(client: &Client, receipt: &Receipt<Swapped>) -> Option<Quantity> {
    let record = client.chain().transaction(&receipt.signature.parse().ok()?).ok()??;
    let entries = Entry::all_in(&client.programs(), receipt.details.vault.parse().ok()?, &record);
    let (mint, units) = entries.into_iter().find_map(|entry| match entry.operation {
        Operation::Swap { output_mint, returned, .. } => Some((output_mint, returned?)),
        _ => None,
    })?;
    let accounts = client.snapshot([mint]).ok()?;
    let sent = Token::read(mint, accounts.get(&mint)).ok()?.units(units);
    Some(sent.after_fee(accounts.get(&mint), accounts.clock.epoch).into())
}
