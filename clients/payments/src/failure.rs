//! Errors for a call that has signed a payment. Each says where the money is.

use fuin_session::{Code, Error, Untrusted};
use fuin_x402::{Challenge, Receipt};

use crate::ledger::{Entry, Stage};

/// The refusal for a seller that answered a payment by asking again.
pub fn asked_again(entry: &Entry, receipt: Option<&Receipt>, terms: Option<&Challenge>) -> Error {
    let reason =
        receipt.and_then(|it| it.error_reason.as_deref()).or(terms.and_then(Challenge::error));
    let reason = reason.map(|it| format!(" (its reason: {})", Untrusted::line(it, 200)));
    let why = format!("The seller asked for payment again{}.", reason.unwrap_or_default());
    match entry.stage {
        Stage::Settled { .. } => unserved(Code::PaidButNotServed, &why, entry),
        _ if receipt.is_some_and(Receipt::is_pending) => {
            let why = "The seller has not seen the payment confirmed.";
            unserved(Code::SettlementPending, why, entry)
        }
        _ if !entry.is_on_solana() => {
            let why = format!("{why} Check that {} holds enough USDC.", entry.payer);
            unserved(Code::PaymentRejected, &why, entry)
        }
        _ if entry.draw.is_none() => {
            let why = format!(
                "{why} This payment comes straight from the vault, so its facilitator must allow \
                 Fuin's program as a smart wallet. Any other is paid by an intent with no recipient \
                 list, from a host that is not in smart_wallet_hosts."
            );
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
    match entry.stage {
        _ if entry.answered => "To pay again, give a new idempotency key.",
        Stage::Drawing | Stage::Sent { .. } => {
            "The same call again sends the same payment, so it cannot pay twice."
        }
        Stage::Settled { .. } => {
            "The same call again asks for the answer and pays nothing. To pay again, give a new \
             idempotency key."
        }
        Stage::Unknown => "To pay again, give a new idempotency key.",
        Stage::Closed => "It is safe to call again.",
    }
}
