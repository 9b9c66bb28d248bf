//! Errors for a call that has signed a payment. Each says where the money is.

use fuin_x402::{Challenge, Receipt};

use super::entry::{Entry, Stage};
use fuin_session::{Code, Error, Untrusted};

/// The refusal for a seller that answered a payment by asking again.
pub fn asked_again(entry: &Entry, receipt: Option<&Receipt>, terms: Option<&Challenge>) -> Error {
    let reason =
        receipt.and_then(|it| it.error_reason.as_deref()).or(terms.and_then(Challenge::error));
    let reason = reason.map(|it| format!(" (its reason: {})", Untrusted::line(it, 200)));
    let why = format!("The seller asked for payment again{}.", reason.unwrap_or_default());
    match entry.stage {
        Stage::Settled { .. } => unserved(Code::PaidButNotServed, &why, entry),
        _ if receipt.is_some_and(Receipt::is_pending) => unserved(
            Code::SettlementPending,
            "The seller has not seen the payment confirmed.",
            entry,
        ),
        _ if entry.draw.is_none() => {
            let why = format!("{why} Check that {} holds enough USDC.", entry.payer);
            unserved(Code::PaymentRejected, &why, entry)
        }
        _ => unserved(Code::PaymentRejected, &why, entry),
    }
}

/// An error that says where the money is, and what a retry would do.
pub fn unserved(code: Code, why: &str, entry: &Entry) -> Error {
    let (view, next) = (entry.view(), what_a_retry_does(entry));
    Error {
        signature: view.transaction.clone(),
        ..Error::new(code, format!("{why} {view} {next}"))
    }
}

pub fn what_a_retry_does(entry: &Entry) -> &'static str {
    const AGAIN: &str = "To pay again, give a new idempotency_key (in the CLI, add --again).";
    match entry.stage {
        _ if entry.answer.is_some() => AGAIN,
        Stage::Drawing(_) | Stage::Sent { .. } => {
            "The same call again sends the same payment, so it cannot pay twice."
        }
        Stage::Settled { .. } | Stage::Unknown => AGAIN,
        Stage::Unspent | Stage::Returning(_) | Stage::Closed => "It is safe to call again.",
    }
}
