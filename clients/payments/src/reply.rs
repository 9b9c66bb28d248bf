//! What a paid call returns.

use std::{fmt, path::PathBuf};

use fuin_session::{Code, Error};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    answer::Answer,
    failure::what_a_retry_does,
    ledger::{Entry, PaymentView},
};

/// Headers that the text leaves out, since the rest of it says the same or they say nothing.
const UNREMARKABLE: [&str; 7] = [
    "content-length",
    "date",
    "payment-receipt",
    "payment-response",
    "server",
    "vary",
    "x-payment-response",
];

#[derive(Debug, Serialize, JsonSchema)]
pub struct PayReply {
    #[serde(flatten)]
    pub answer: Answer,
    /// The file that the body was written to.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub output: Option<PathBuf>,
    /// Null when this call has never been asked to pay.
    pub payment: Option<PaymentView>,
    /// The transaction that paid the seller, once it is known.
    pub signature: Option<String>,
    /// This is the answer to an earlier call, and nothing was paid now.
    pub duplicate: bool,
    /// What calling again would do, when that needs saying.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
}

impl PayReply {
    pub(crate) fn new(answer: Answer, entry: Option<&Entry>, duplicate: bool) -> Self {
        let payment = entry.map(Entry::view);
        let signature = payment.as_ref().and_then(|payment| payment.transaction.clone());
        let failed = entry.filter(|entry| answer.status >= 400 && !entry.answered);
        let note = failed.map(what_a_retry_does);
        Self { answer, output: None, payment, signature, duplicate, note }
    }

    /// The reply as an error, for a caller that treats an error status as one.
    pub(crate) fn into_error(self) -> Error {
        Error { signature: self.signature.clone(), ..Error::new(Code::HttpError, self) }
    }

    /// The status and the money, without the body.
    pub fn summary(&self) -> String {
        let again = if self.duplicate { " A duplicate of an earlier call:" } else { "" };
        let money =
            self.payment.as_ref().map_or("No payment was asked.".into(), ToString::to_string);
        let note = self.note.map(|note| format!(" {note}")).unwrap_or_default();
        format!("HTTP {}.{again} {money}{note}", self.answer.status)
    }
}

impl fmt::Display for PayReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Answer { headers, size, body, bytes, saved_as, .. } = &self.answer;
        write!(f, "{}", self.summary())?;
        for (name, value) in headers.iter().filter(|(name, _)| !UNREMARKABLE.contains(&&***name)) {
            write!(f, "\nUntrusted header {name}: {value}")?;
        }
        match (body, bytes, saved_as) {
            (Some(body), ..) => write!(f, "\nUntrusted body: {body}"),
            (None, None, Some(id)) => write!(f, "\nThe body has {size} bytes, saved as {id}."),
            _ => write!(f, "\nThe body is {size} bytes of binary content."),
        }
    }
}
