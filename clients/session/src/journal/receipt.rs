use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A transaction that landed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Receipt<T> {
    pub signature: String,
    /// An earlier call made this transaction, and this one did nothing more.
    pub duplicate: bool,
    /// For a duplicate, how to do it again on purpose. Otherwise, any fee money that was taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(flatten)]
    pub details: T,
}

impl<T> Receipt<T> {
    pub(crate) fn new(signature: impl fmt::Display, duplicate: bool, details: T) -> Self {
        let note = "Duplicate: an earlier, identical call did this already, and nothing more was \
                    sent. To do it again, give a new idempotency_key.";
        let (signature, note) = (signature.to_string(), duplicate.then(|| note.into()));
        Self { signature, duplicate, note, details }
    }
}

impl<T: fmt::Display> fmt::Display for Receipt<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(note) = &self.note {
            writeln!(f, "{note}")?;
        }
        write!(f, "{}\nSignature: {}", self.details, self.signature)
    }
}
