//! Following vaults as things happen in them, from wherever the last run stopped.

mod alerts;
mod event;
mod webhook;

use std::collections::HashSet;

pub use event::{Event, Subject};
use fuin_sdk::{Pubkey, Signature};
use fuin_session::{Error, Result, Session};
use rusqlite::{Connection, OptionalExtension};
pub use webhook::{Secret, Webhook};

use crate::{
    history::{Row, Rows},
    index::{Entry, Index, Position},
    live::VaultCache,
    progress, refusals,
};

/// One address's list can name a transaction a little before another's does. Anything older than this
/// that turns up later is the past of a newly followed account, and no news.
const LATE_SLOTS: i64 = 300;

/// A row that cannot be made holds back no earlier event.
type Described = (Entry, Result<Row>);

/// Follows one vault for one reader. Each reader has its own place, which outlasts the process.
pub struct Watcher {
    index: Index,
    reader: String,
    progress: Connection,
    cache: VaultCache,
    /// The last transaction and the last refusal that were reported.
    place: (Option<Signature>, i64),
    alerted: HashSet<String>,
}

impl Watcher {
    /// One for each of the session's vaults. A new reader starts now. With `since`, the one vault, from
    /// just after that transaction.
    pub fn all(session: &Session, reader: &str, since: Option<&str>) -> Result<Vec<Self>> {
        let vaults = if since.is_some() { vec![session.vault()?] } else { session.vaults()? };
        if vaults.is_empty() {
            return Err(session.no_vault());
        }
        vaults
            .into_iter()
            .map(|vault| Self::open(Index::current(session, vault)?, reader, since))
            .collect()
    }

    fn open(index: Index, reader: &str, since: Option<&str>) -> Result<Self> {
        let progress = progress::open(&index.session)?;
        let reader = format!("{} {} {reader}", index.session.genesis()?, index.vault.address);
        let text = "SELECT signature, refusal FROM cursors WHERE reader = ?";
        let stored: Option<(Option<[u8; 64]>, i64)> =
            progress.query_row(text, [&reader], |row| row.try_into()).optional()?;
        let mut place = match stored {
            Some((signature, refusal)) => (signature.map(Signature::from), refusal),
            None => (
                index.latest()?.map(|it| index.signature(it)).transpose()?,
                refusals::recorded(&index, 0)?.last().map_or(0, |note| note.id),
            ),
        };
        if let Some(text) = since {
            let unknown =
                || Error::invalid("Watching starts after a signature from this vault's history.");
            let signature = text.trim().parse().map_err(|_| unknown())?;
            place.0 = Some(index.position(&signature)?.map(|_| signature).ok_or_else(unknown)?);
        }
        let alerted = progress
            .prepare("SELECT id FROM alerts WHERE reader = ?")?
            .query_map([&reader], |row| row.get(0))?
            .collect::<rusqlite::Result<_>>()?;
        let mut watcher =
            Self { index, reader, progress, cache: VaultCache::default(), place, alerted };
        watcher.move_to(place)?;
        Ok(watcher)
    }

    pub fn vault(&self) -> Pubkey {
        self.index.vault.address
    }

    /// Asks the cluster what is new.
    pub fn refresh(&mut self) -> Result<()> {
        self.reread_vault()?;
        self.index.refresh()
    }

    /// Enough for a second reader, while another refreshes the index.
    pub fn reread_vault(&mut self) -> Result<()> {
        self.index.vault = self.index.session.client()?.vault(self.vault())?;
        Ok(())
    }

    /// Hands `report` each event that the index knows of and this reader has not had, oldest first.
    /// An event counts as had once `report` has returned, so a failure or a crash loses none.
    pub fn report(&mut self, mut report: impl FnMut(&Event) -> Result<()>) -> Result<()> {
        while let batch @ [.., last] = &self.unreported()?[..] {
            self.index.post(batch)?;
            for (&position, rows) in batch.iter().zip(self.rows(batch)?) {
                let moves_on = !rows.is_empty() || position == *last;
                for (entry, row) in rows {
                    report(&Event::of_entry(&self.index, &entry, row?)?)?;
                }
                if moves_on {
                    self.move_to((Some(self.index.signature(position)?), self.place.1))?;
                }
            }
        }
        for (id, events) in alerts::refusals(&mut self.index, self.place.1)? {
            events.iter().try_for_each(&mut report)?;
            self.move_to((self.place.0, id))?;
        }
        let live = self.cache.at(&self.index.session, self.index.vault.clone(), self.place.0)?;
        for event in alerts::limits(&self.index, &live) {
            if !self.alerted.contains(&event.id) {
                report(&event)?;
                self.progress.execute(
                    "INSERT OR IGNORE INTO alerts VALUES (?, ?)",
                    [&self.reader, &event.id],
                )?;
                self.alerted.insert(event.id);
            }
        }
        Ok(())
    }

    /// A place that the cluster has forgotten is older than all that it still has.
    fn unreported(&self) -> Result<Vec<Position>> {
        let place = self.place.0.map(|it| self.index.position(&it)).transpose()?.flatten();
        let place = place.unwrap_or(Position::START);
        self.index.heard_after(Position { slot: place.slot - LATE_SLOTS, ..place })
    }

    /// Each transaction's entries, read together so that a slow report holds no snapshot open.
    fn rows(&mut self, batch: &[Position]) -> Result<Vec<Vec<Described>>> {
        let index = self.index.snapshot()?;
        let mut rows = Rows::new(&index.session)?;
        let mut with_row = |entry| {
            let row = rows.row(&index, &entry);
            (entry, row)
        };
        batch
            .iter()
            .map(|&it| Ok(index.entries_of(it)?.into_iter().map(&mut with_row).collect()))
            .collect()
    }

    fn move_to(&mut self, place: (Option<Signature>, i64)) -> Result<()> {
        let values = (&self.reader, place.0.as_ref().map(Signature::as_array), place.1);
        self.progress.execute("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)", values)?;
        self.place = place;
        Ok(())
    }
}
