//! A swap, judged by the program's policy. No exchange is asked for a quote.

use fuin_sdk::{
    IntentContext, Refusal,
    program::policy::{Action, Purpose},
};
use fuin_session::{Result, Session, text::given};

use super::{Evaluation, Finding};
use crate::swap::{Sides, SwapTerms};

pub fn evaluate(session: &Session, intent: Option<&str>, terms: &SwapTerms) -> Result<Evaluation> {
    let context = session.intent(intent)?;
    let findings = refusals(session, &context, terms)?.into_iter().map(Finding::from).collect();
    Ok(Evaluation::new(findings, Some(context.intent().address.to_string())))
}

fn refusals(session: &Session, context: &IntentContext, terms: &SwapTerms) -> Result<Vec<Refusal>> {
    for asset in [terms.input_mint.as_str()].into_iter().chain(given(terms.output_mint.as_deref()))
    {
        if let Err(fuin_sdk::Error::Refused(unlisted)) = context.vault.token(asset) {
            return Ok([unlisted].into_iter().chain(context.liveness_findings(0)).collect());
        }
    }
    let Sides { input, output, exchange } = terms.sides(session, context)?;
    let purpose = Purpose::Swap {
        exchange: &exchange.program(),
        output_mint: &output.mint,
        slippage_bps: terms.max_slippage_bps.unwrap_or(context.max_slippage_bps()),
    };
    let action = Action { mint: &input.token.mint, amount: input.units, purpose };
    let client = session.client()?;
    let no_place = match client.require_place_for_swap(context, input, output) {
        Err(fuin_sdk::Error::Refused(refusal)) => Some(refusal),
        other => other.map(|()| None)?,
    };
    let approved = client.approval_for(context, action)?.is_some();
    Ok(no_place.into_iter().chain(context.findings(action, approved)).collect())
}
