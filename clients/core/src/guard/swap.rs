//! A swap, judged by the program's policy. No exchange is asked for a quote.

use fuin_sdk::{IntentContext, Refusal};
use fuin_session::{Result, Session, text::given};

use super::{Evaluation, Finding};
use crate::swap::{self, SwapTerms};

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
    let sides = terms.sides(session, context)?;
    swap::refusals(&session.client()?, context, &sides, terms.max_slippage_bps)
}
