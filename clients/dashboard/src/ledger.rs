//! A vault's history as far as it has been read. Each poll adds what is new, and a stretch of the old.

use std::{
    collections::VecDeque,
    sync::{Mutex, PoisonError},
};

use fuin_core::history;
use fuin_sdk::{Pubkey, Signature, VaultView, chain::Page, history::Entry};
use fuin_session::{Result, Session};

/// The most entries kept in memory.
pub const MAX_ENTRIES: usize = 100_000;

/// The ledger of the vault that was looked at last.
#[derive(Default)]
pub struct Ledgers(Mutex<Ledger>);

#[derive(Default)]
pub struct Ledger {
    /// The chain's genesis and the vault. A sandbox that is reset gives the same vault a new past.
    subject: (String, Pubkey),
    /// Newest first.
    pub items: VecDeque<Item>,
    newest: Option<Signature>,
    /// Where to go on reading into the past. `None` once the start has been reached.
    older: Option<Signature>,
}

pub struct Item {
    pub entry: Entry,
    /// Its summary, in lower case, for searching.
    pub text: Box<str>,
}

impl Ledgers {
    /// Brings the ledger up to date, and hands it to `look`.
    pub fn with<T>(
        &self,
        session: &Session,
        vault: &VaultView,
        look: impl FnOnce(&mut Ledger) -> Result<T>,
    ) -> Result<T> {
        let mut ledger = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let subject = (session.genesis()?, vault.address);
        let until = ledger.newest.filter(|_| ledger.subject == subject);
        let page = Page { before: None, until, limit: stretch(session) };
        let found = session.client()?.history(vault.address, page)?;
        // A lagging node that has not seen `until` answers with old entries as well.
        let known =
            |entry: &Entry| ledger.items.iter().any(|it| it.entry.signature == entry.signature);
        let joins_up =
            until.is_some() && found.next.is_none() && !found.entries.last().is_some_and(known);
        let items = items(session, vault, found.entries)?;
        if !joins_up {
            *ledger = Ledger { subject, older: found.next, ..Ledger::default() };
        }
        ledger.newest = found.newest.or(ledger.newest);
        items.into_iter().rev().for_each(|item| ledger.items.push_front(item));
        if ledger.items.len() > 2 * MAX_ENTRIES {
            // The next poll starts afresh, which bounds a page that is left open.
            ledger.newest = None;
        }
        look(&mut ledger)
    }
}

impl Ledger {
    /// Whether it holds every entry from `time` on.
    pub fn reaches(&self, time: i64) -> bool {
        self.older.is_none() || self.items.back().is_some_and(|item| item.entry.time < time)
    }

    pub fn is_full(&self) -> bool {
        self.items.len() >= MAX_ENTRIES
    }

    /// Reads one more stretch, if `time` is not reached yet and there is room. Says whether it did.
    pub fn read_towards(
        &mut self,
        time: i64,
        session: &Session,
        vault: &VaultView,
    ) -> Result<bool> {
        if self.reaches(time) || self.is_full() {
            return Ok(false);
        }
        let page = Page { before: self.older, until: None, limit: stretch(session) };
        let found = session.client()?.history(vault.address, page)?;
        self.items.extend(items(session, vault, found.entries)?);
        self.older = found.next;
        Ok(true)
    }
}

/// Over RPC each transaction is a request of its own.
fn stretch(session: &Session) -> usize {
    if session.capabilities().simulated { 2_000 } else { 100 }
}

fn items(session: &Session, vault: &VaultView, entries: Vec<Entry>) -> Result<Vec<Item>> {
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let rows = history::rows(session, vault, &entries)?;
    let item = |(entry, row): (Entry, history::Row)| Item {
        entry,
        text: row.summary.to_lowercase().into(),
    };
    Ok(entries.into_iter().zip(rows).map(item).collect())
}
