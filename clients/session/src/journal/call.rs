//! What makes two calls the same call.

use fuin_sdk::Pubkey;
use serde::Serialize;

use crate::{Error, Result};

const MAX_KEY_BYTES: usize = 200;

/// One request to move money or to change a grant.
#[derive(Clone)]
pub struct Call {
    pub(crate) what: Result<String>,
    pub(crate) key: Option<String>,
    pub(crate) intent: Option<Pubkey>,
    pub(crate) subject: Option<Result<String>>,
    pub(crate) direction: Option<Result<String>>,
    pub(crate) has_duplicate_minute: bool,
}

impl Call {
    /// `arguments` is what the caller asked for, without the idempotency key. Leave out anything that
    /// is looked up and could change between a call and its retry, such as a quote.
    pub fn new(operation: &str, arguments: &impl Serialize) -> Self {
        Self {
            what: canonical(&(operation, arguments)),
            key: None,
            intent: None,
            subject: None,
            direction: None,
            has_duplicate_minute: true,
        }
    }

    /// With an idempotency key a call is made once, however much later it is repeated. An empty key
    /// is refused: it is usually a variable that was not set.
    pub fn key(self, key: Option<&str>) -> Self {
        Self { key: key.map(|key| key.trim().into()), ..self }
    }

    /// Names what the call changes. A different call about the same thing ends the duplicate minute,
    /// so that shielding, unshielding and shielding again is three moves.
    pub fn about(self, subject: &impl Serialize) -> Self {
        Self { subject: Some(canonical(subject)), ..self }
    }

    /// Narrows [`about`](Self::about): calls in one direction, such as two withdrawals, do not end
    /// each other's minute. A script that makes both can then be run again safely.
    pub fn direction(self, direction: &impl Serialize) -> Self {
        Self { direction: Some(canonical(direction)), ..self }
    }

    /// For a call whose answer goes stale: once that is delivered, a keyless repeat is a new call.
    pub fn without_duplicate_minute(self) -> Self {
        Self { has_duplicate_minute: false, ..self }
    }

    pub(crate) fn checked_key(&self) -> Result<Option<&str>> {
        self.key.as_deref().map(check_key).transpose()
    }
}

/// A key that no other call has.
pub fn fresh_key() -> String {
    hex::encode(fuin_sdk::build::random::<16>())
}

fn check_key(key: &str) -> Result<&str> {
    match key.len() {
        0 => Err(Error::invalid(
            "The idempotency key is empty, so nothing was sent. Give some text that names this one \
             action, or leave the key out.",
        )),
        1..=MAX_KEY_BYTES => Ok(key),
        _ => Err(Error::invalid(format!("An idempotency key has at most {MAX_KEY_BYTES} bytes."))),
    }
}

fn canonical(value: &impl Serialize) -> Result<String> {
    let mut value = serde_json::to_value(value).map_err(Error::internal)?;
    value.sort_all_objects();
    Ok(value.to_string())
}
