//! Following vaults as things happen in them.

mod webhook;

use std::fmt;

use fuin_sdk::{
    Pubkey, Signature,
    chain::Page,
    history::{Entry, Operation},
};
use schemars::JsonSchema;
use serde::Serialize;
pub use webhook::Webhook;

use crate::history::{self, Row};
use fuin_session::{Error, Result, Session};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Event {
    /// The same every time that this event is reported, and no other's.
    pub id: String,
    pub cluster: String,
    pub vault: String,
    /// An agent spent, or asked for something.
    #[serde(skip)]
    pub notable: bool,
    #[serde(flatten)]
    pub entry: Row,
}

/// Follows one vault.
pub struct Watcher {
    session: Session,
    vault: Pubkey,
    /// The newest transaction that has been reported.
    seen: Option<Signature>,
}

impl Watcher {
    /// One for each of the session's vaults, from now on. With `since`, the one vault, from just
    /// after that transaction.
    pub fn all(session: &Session, since: Option<&str>) -> Result<Vec<Self>> {
        let chain = session.chain()?;
        let at = |vault, seen| Self { session: session.clone(), vault, seen };
        if let Some(text) = since {
            let vault = session.vault()?.address;
            let record = text.trim().parse().ok().map(|it| chain.transaction(&it)).transpose()?;
            let programs = session.client()?.programs();
            let record =
                record.flatten().filter(|it| !Entry::all_in(&programs, vault, it).is_empty());
            let unknown = || Error::invalid("--since takes a signature from this vault's history.");
            return Ok(vec![at(vault, Some(record.ok_or_else(unknown)?.signature))]);
        }
        let vaults = session.vaults()?;
        if vaults.is_empty() {
            return Err(session.no_vault());
        }
        let from_now = |vault| {
            let newest = chain.transactions(&vault, &Page::newest(1))?;
            Ok(at(vault, newest.first().map(|record| record.signature)))
        };
        vaults.iter().map(|vault| from_now(vault.address)).collect()
    }

    pub fn vault(&self) -> Pubkey {
        self.vault
    }

    /// What has happened since the last success, oldest first. A failure loses nothing.
    pub fn poll(&mut self) -> Result<Vec<Event>> {
        let client = self.session.client()?;
        let page = Page { before: None, until: self.seen, limit: usize::MAX };
        let mut found = client.history(self.vault, page)?;
        found.entries.reverse();
        let mut events = Vec::new();
        if !found.entries.is_empty() {
            let mut rows =
                history::rows(&self.session, &client.vault(self.vault)?, &found.entries)?
                    .into_iter();
            for transaction in found.entries.chunk_by(|a, b| a.signature == b.signature) {
                for (index, (entry, row)) in transaction.iter().zip(&mut rows).enumerate() {
                    events.push(Event {
                        id: format!("{}:{}:{index}", self.vault, entry.signature),
                        cluster: self.session.cluster(),
                        vault: self.vault.to_string(),
                        notable: entry.operation.action().is_some()
                            || matches!(entry.operation, Operation::RequestFiled { .. }),
                        entry: row,
                    });
                }
            }
        }
        self.seen = found.newest.or(self.seen);
        Ok(events)
    }
}

/// One line, with none of an agent's own words.
impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.entry.time, self.entry.by(), self.entry.summary)
    }
}
