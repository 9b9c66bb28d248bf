//! What version 1 left: calls under names of its own, and answers in plain text.

use base64::{Engine, prelude::BASE64_STANDARD};
use fuin_session::{Code, Error, Result};
use rusqlite::{OptionalExtension, params};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{CallId, Entry, Ledger, from_json};
use crate::{DAY, answer::Head};

impl Ledger {
    /// The payment that version 1 made for this call, if it still binds. Its answer is saved under
    /// the returned name.
    pub fn version_1_payment(
        &self,
        call: &Value,
        key: Option<&str>,
    ) -> Result<Option<(CallId, Entry)>> {
        let hash = |part: Value| -> [u8; 32] {
            Sha256::digest(json!([self.owner, part]).to_string()).into()
        };
        let call = hash(json!({"call": call}));
        let name = key.map_or(call, |key| hash(json!({"key": key.trim()})));
        let latest = "SELECT id, call FROM payments WHERE name = ?1 ORDER BY id DESC LIMIT 1";
        let found = self.connection.query_row(latest, [name], |row| row.try_into()).optional()?;
        let Some((id, made_by)): Option<(i64, [u8; 32])> = found else { return Ok(None) };
        let entry = self.select::<Entry>("id = ?1 AND stage != 'closed'", [id])?.pop();
        // Version 1 kept no record of delivery, so an answered call counts as delivered.
        let Some(entry) = entry.filter(|entry| key.is_some() || !entry.answered) else {
            return Ok(None);
        };
        if made_by != call {
            let message = "This idempotency_key was used for a different request. Use a new one.";
            return Err(Error::new(Code::IdempotencyKeyReused, message));
        }
        Ok(Some((answer_name(&name), entry)))
    }

    /// Gives an unanswered payment of version 1 the name that the journal has for its call.
    pub fn rename(&self, entry: &Entry, call: &CallId) -> Result<()> {
        let rename = "UPDATE payments SET name = ?2 WHERE id = ?1";
        Ok(self.connection.execute(rename, params![entry.row.id, call]).map(drop)?)
    }

    pub(super) fn encrypt_plain_answers(&self) -> Result<()> {
        let next = "SELECT id, name, added_at, answer FROM payments WHERE answer != 'null' LIMIT 1";
        let next = || self.connection.query_row(next, [], |row| row.try_into()).optional();
        if next()?.is_none() {
            return Ok(());
        }
        let _turn = fuin_io::files::lock(&self.session.folder().join("x402-answers.lock"))?;
        while let Some((id, name, added_at, answer)) = next()? {
            let (id, name, added_at): (i64, [u8; 32], i64) = (id, name, added_at);
            let (head, body) = head_and_body(&from_json(answer)?);
            let expiry = [i64::MAX, added_at + DAY];
            let mut file = self.save_answer_until(&answer_name(&name), &head, true, expiry)?;
            file.write(&body)?;
            file.finish()?;
            self.connection.execute("UPDATE payments SET answer = NULL WHERE id = ?1", [id])?;
        }
        Ok(self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }
}

fn answer_name(name: &[u8; 32]) -> CallId {
    std::array::from_fn(|index| name[index])
}

/// A saved answer is an HTTP reply, or else the result of an MCP tool.
fn head_and_body(answer: &Value) -> (Head, Vec<u8>) {
    let Some(status) = answer["status"].as_u64() else {
        return (Head::of_type(200, Some("application/json")), answer.to_string().into());
    };
    let text = answer["body"]["untrusted"].as_str().map(|text| text.as_bytes().to_vec());
    let bytes = answer["bodyBase64"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
    // The text was decoded when it was saved, so the charset that it came in no longer applies.
    let kind = answer["contentType"]["untrusted"].as_str().and_then(|it| it.split(';').next());
    (Head::of_type(status as u16, kind), bytes.or(text).unwrap_or_default())
}
