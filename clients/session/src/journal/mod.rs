//! Exactly once: every spend is signed, recorded, and only then sent.
//!
//! A repeated call finds the record and sends the same bytes again, which cannot pay twice. It is
//! signed anew only when the chain proves that those bytes can never land. No lock is held while
//! waiting: processes that race each sign, one records its bytes, and all of them send those.

mod call;
mod table;
#[cfg(test)]
mod tests;

use std::fmt;

use call::Identity;
pub use call::{Call, fresh_key};
use fuin_sdk::{Plan, Signature, Signed, chain::TransactionStatus};
use fuin_store::Cipher;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use table::Entry;
pub use table::Table;

use crate::{Code, Error, Result, Session, Writes};

/// Without an idempotency key, an identical call this soon after the first landed is a duplicate.
pub const DUPLICATE_SECONDS: i64 = 60;
/// How many transactions may expire before one call gives up.
const ATTEMPTS: usize = 3;

/// A spend that landed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Receipt<T> {
    pub signature: String,
    /// An earlier call made this transaction, and this one did nothing more.
    pub duplicate: bool,
    /// For a duplicate, how to do it again on purpose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(flatten)]
    pub details: T,
}

enum Settled {
    Landed,
    Failed(Error),
    Expired,
}

impl Session {
    /// Makes `call` happen once, as the agent. `prepare` builds the transaction and the details of its
    /// receipt. It is not run for a repeated call, and is run again after an expiry.
    ///
    /// After `OutcomeUnknown`, or a crash, repeating the call is safe.
    pub fn once<T: Serialize + DeserializeOwned>(
        &self,
        call: Call,
        mut prepare: impl FnMut() -> Result<(Plan, T)>,
    ) -> Result<Receipt<T>> {
        self.require_writes(Writes::Vault)?;
        let identity = call.identify(self.agent()?, &self.genesis()?)?;
        let (table, cipher) = (self.journal()?, Cipher::new(&identity.sealing_key));
        let since = self.journal_time()? - DUPLICATE_SECONDS;

        for _ in 0..ATTEMPTS {
            let (entry, duplicate) = match table.find(&identity, since)? {
                Some(earlier) => (earlier, true),
                None => match prepare().and_then(|made| self.entry(&identity, &cipher, made)) {
                    Ok(ours) => match table.claim(&identity, since, &ours)? {
                        Some(rival) => (rival, true),
                        None => (ours, false),
                    },
                    // A twin of this call may have just used up what this one was refused.
                    Err(refusal) => (table.find(&identity, since)?.ok_or(refusal)?, true),
                },
            };
            if entry.call != identity.call {
                return Err(Error::new(
                    Code::IdempotencyKeyReused,
                    "This idempotency key was used for a call with other arguments, so nothing was \
                     sent. Repeat that call exactly, or use a new key.",
                ));
            }
            match self.settle(&table, &entry)? {
                Settled::Landed => return receipt(&cipher, &entry, duplicate),
                Settled::Failed(refusal) => return Err(refusal),
                Settled::Expired => {}
            }
        }
        let message = "The transaction kept expiring before it landed. Nothing moved; try again.";
        Err(Error::new(Code::TransactionExpired, message))
    }

    /// The receipt of the call that had this idempotency key, if it landed. A transaction still on its
    /// way is seen through first. Nothing new is signed.
    pub fn recall<T: DeserializeOwned>(&self, key: &str) -> Result<Option<Receipt<T>>> {
        let identity =
            Call::new("", &()).key(Some(key)).identify(self.agent()?, &self.genesis()?)?;
        let table = self.journal()?;
        let Some(entry) = table.find(&identity, i64::MAX)? else { return Ok(None) };
        match self.settle(&table, &entry)? {
            Settled::Landed => receipt(&Cipher::new(&identity.sealing_key), &entry, true).map(Some),
            Settled::Failed(_) | Settled::Expired => Ok(None),
        }
    }

    fn entry(
        &self,
        identity: &Identity,
        cipher: &Cipher,
        (plan, details): (Plan, impl Serialize),
    ) -> Result<Entry> {
        let Signed { transaction, recent } = self.sign_as_agent(&plan)?;
        let signature = transaction.signatures[0].into();
        let details = serde_json::to_vec(&details).map_err(Error::internal)?;
        Ok(Entry {
            signature,
            call: identity.call,
            signed: Some(wincode::serialize(&transaction).map_err(Error::internal)?),
            recent,
            receipt: cipher.seal(&details, &signature)?,
        })
    }

    /// Sends the entry's bytes and records their fate.
    fn settle(&self, table: &Table, entry: &Entry) -> Result<Settled> {
        let Some(bytes) = &entry.signed else { return Ok(Settled::Landed) };
        let transaction = wincode::deserialize(bytes).map_err(|_| damaged(entry))?;
        let client = self.client()?;
        match client.chain().send(&transaction, &entry.recent) {
            Ok(TransactionStatus::Landed { .. }) => {
                // The money has moved, so this must not fail. An entry left open only asks again.
                let noted = self.journal_time().and_then(|now| table.mark_landed(entry, now));
                if let Err(cause) = noted {
                    tracing::warn!("The journal could not record a landing: {cause}");
                }
                Ok(Settled::Landed)
            }
            Ok(TransactionStatus::Failed { error, logs }) if table.forget(entry)? => {
                Ok(Settled::Failed(client.explain(&transaction, &error, &logs).into()))
            }
            Ok(TransactionStatus::Expired) if table.forget(entry)? => Ok(Settled::Expired),
            // Another process saw it land, which outweighs what this one was told.
            Ok(TransactionStatus::Failed { .. } | TransactionStatus::Expired) => {
                Ok(Settled::Landed)
            }
            Ok(TransactionStatus::Unknown) => {
                Err(unknown(entry, "the cluster has not confirmed it"))
            }
            Err(cause) => Err(unknown(entry, cause)),
        }
    }

    /// Warping the sandbox ends the duplicate minute, as waiting would.
    pub fn journal_time(&self) -> Result<i64> {
        if self.is_sandbox() {
            Ok(self.sandbox()?.now()?)
        } else {
            Ok(jiff::Timestamp::now().as_second())
        }
    }
}

fn receipt<T: DeserializeOwned>(
    cipher: &Cipher,
    entry: &Entry,
    duplicate: bool,
) -> Result<Receipt<T>> {
    let opened = cipher.open(&entry.receipt, &entry.signature);
    let details = opened.and_then(|json| serde_json::from_slice(&json).ok());
    let note = "Duplicate: an earlier, identical call did this, and nothing more was sent. To do it \
                again, give a new idempotency_key (in the CLI, add --again).";
    Ok(Receipt {
        signature: Signature::from(entry.signature).to_string(),
        duplicate,
        note: duplicate.then(|| note.into()),
        details: details.ok_or_else(|| damaged(entry))?,
    })
}

fn unknown(entry: &Entry, cause: impl fmt::Display) -> Error {
    let signature = Signature::from(entry.signature);
    let message = format!(
        "Transaction {signature} may or may not have landed: {}. Repeat this exact call to find \
         out; it cannot pay twice. A changed call, or a new idempotency key, could.",
        cause.to_string().trim_end_matches('.')
    );
    Error::new(Code::OutcomeUnknown, message).with_signature(signature)
}

fn damaged(entry: &Entry) -> Error {
    let signature = Signature::from(entry.signature);
    let message = format!("The journal's record of {signature} is damaged. Look it up on chain.");
    Error::new(Code::JournalDamaged, message).with_signature(signature)
}

impl<T: fmt::Display> fmt::Display for Receipt<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(note) = &self.note {
            writeln!(f, "{note}")?;
        }
        write!(f, "{}\nSignature: {}", self.details, self.signature)
    }
}
