//! Pays terms that came in the result of a mounted MCP tool.

use fuin_session::{Acting, Decimal, Error, Result, Session};
use fuin_x402::{Challenge, Receipt};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    answer::Head,
    failure::{asked_again, unserved},
    ledger::PaymentView,
    purchase::Purchase,
    quote::Site,
    recovery::in_passing,
    settings::max_usd,
};

pub struct ToolPurchase<'a> {
    /// The seller's terms, in x402's own JSON.
    pub terms: Value,
    /// What is being bought, such as a server, a tool and its arguments. Equal requests are one call.
    pub request: Value,
    /// Where the seller is. `None` for a program on this machine.
    pub url: Option<&'a url::Url>,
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
    tool: ToolPurchase<'_>,
    call: impl FnOnce(&Value) -> Result<Value>,
) -> Result<PaidResult> {
    let (challenge, max) = (Challenge::from_json(tool.terms)?, max_usd(tool.max_usd)?);
    let idempotency_key = tool.idempotency_key.map(str::to_owned);
    let acting = Acting { idempotency_key, ..Acting::default() };
    Purchase::run(session, json!({"mcp": tool.request}), &acting, |purchase| {
        if let (Some(mut saved), Some(entry)) = (purchase.earlier_answer()?, &purchase.entry) {
            let result = serde_json::from_slice(&saved.read_at(0, usize::MAX)?);
            let result = result.map_err(Error::internal)?;
            return Ok(PaidResult { result, payment: entry.view(), duplicate: true });
        }
        let payment = purchase.payment(&challenge, &Site::listed_at(tool.url), max);
        let payment = payment.inspect_err(|_| purchase.give_up_if_paid())?;

        let result = purchase.while_drawing_ahead(|| call(payment.json()));
        let returned = result.as_ref().unwrap_or(&Value::Null);
        let receipt = Receipt::deserialize(&returned["_meta"]["x402/payment-response"]).ok();
        let is_charged = receipt.as_ref().is_some_and(|receipt| receipt.success);
        let terms = Challenge::from_json(returned["structuredContent"].clone()).ok();
        let served =
            result.is_ok() && (returned["isError"] != true || (is_charged && terms.is_none()));
        if served {
            in_passing(save(purchase, returned));
        }
        let entry = purchase.conclude(receipt.as_ref(), served);

        let result = result.map_err(|cause| unserved(cause.code, &cause.message, entry))?;
        if served || terms.is_none() {
            return Ok(PaidResult { result, payment: entry.view(), duplicate: false });
        }
        let refusal = asked_again(entry, receipt.as_ref(), terms.as_ref());
        purchase.give_up_if_paid();
        Err(refusal)
    })
}

fn save(purchase: &Purchase, result: &Value) -> Result<()> {
    let head = Head::of_type(200, Some("application/json"));
    let mut file = purchase.payer.ledger.save_answer(&purchase.name, &head, true)?;
    file.write(result.to_string().as_bytes())?;
    file.finish()
}
