//! Pays terms that came some other way than HTTP, such as in a mounted MCP tool's result.

use fuin_x402::{Challenge, Receipt};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    entry::PaymentView,
    failure::{asked_again, unserved},
    purchase::Turn,
    quote::Buyer,
    settings::max_usd,
};
use fuin_session::{Decimal, Result, Session};

pub struct Purchase<'a> {
    /// The seller's terms, in x402's own JSON.
    pub terms: Value,
    /// What is being bought, such as a server, a tool and its arguments. Equal requests are one call.
    pub request: Value,
    /// The seller runs on this machine, so it may call a test cluster by a public one's name.
    pub local_seller: bool,
    /// $0.10 by default.
    pub max_usd: Option<&'a Decimal>,
    pub idempotency_key: Option<&'a str>,
}

pub struct PaidResult {
    /// The seller's MCP result.
    pub result: Value,
    pub payment: PaymentView,
    /// The result is that of an earlier call, and nothing was paid now.
    pub duplicate: bool,
}

/// Pays under the same limits and journal as `pay_x402`. `call` is run at most once: it sends the
/// payment in `_meta["x402/payment"]`, and returns the tool's whole result as JSON.
pub fn pay_terms(
    session: &Session,
    purchase: Purchase<'_>,
    call: impl FnOnce(&Value) -> Result<Value>,
) -> Result<PaidResult> {
    let (challenge, max) = (Challenge::from_json(purchase.terms)?, max_usd(purchase.max_usd)?);
    let turn = Turn::begin(session, json!({"mcp": purchase.request}), purchase.idempotency_key)?;
    if let Some((entry, result)) = turn.answered()? {
        return Ok(PaidResult { result: result.clone(), payment: entry.view(), duplicate: true });
    }
    let buyer = Buyer { session, intent: None, local_seller: purchase.local_seller };
    let (mut entry, payment) = turn.payment(&challenge, buyer, max)?;

    let result = call(payment.json());
    let returned = result.as_ref().unwrap_or(&Value::Null);
    let receipt = Receipt::deserialize(&returned["_meta"]["x402/payment-response"]).ok();
    let served = result.is_ok() && returned["isError"] != true;
    turn.conclude(&mut entry, receipt.as_ref(), served.then(|| returned.clone()))?;

    let result = result.map_err(|cause| unserved(cause.code, &cause.message, &entry))?;
    match Challenge::from_json(result["structuredContent"].clone()) {
        Ok(again) if !served => Err(asked_again(&entry, receipt.as_ref(), Some(&again))),
        _ => Ok(PaidResult { result, payment: entry.view(), duplicate: false }),
    }
}
