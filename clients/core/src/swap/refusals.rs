//! Why a swap would be refused. No exchange is asked for a quote.

use fuin_sdk::{
    Client, Error, IntentContext, Refusal,
    program::policy::{Action, Purpose},
};
use fuin_session::Result;

use super::Sides;

/// Every rule that the swap breaks. It is refused with the first.
pub(crate) fn refusals(
    client: &Client,
    context: &IntentContext,
    &Sides { input, output, ref exchange }: &Sides,
    slippage_bps: Option<u16>,
) -> Result<Vec<Refusal>> {
    let purpose = Purpose::Swap {
        exchange: &exchange.program(),
        output_mint: &output.mint,
        slippage_bps: slippage_bps.unwrap_or(context.max_slippage_bps()),
    };
    let action = Action { mint: &input.token.mint, amount: input.units, purpose };
    let mut refusals = context.findings(action, client.approval_for(context, action)?.is_some());
    match client.require_place_for_swap(context, input, output) {
        Err(Error::Refused(no_place)) => refusals.push(no_place),
        other => other?,
    }
    Ok(refusals)
}
