//! One vault's history in SQLite: a cache of the chain, which can be deleted at any time.
//!
//! Listing signatures is cheap, so [`Index::refresh`] lists them all. Fetching is not, so a
//! transaction is fetched when a reader first needs it, stored whole, and never fetched again.

mod decisions;
mod describe;
mod entry;
mod escrows;
mod fetch;
mod fixed_prices;
mod intents;
mod listing;
mod posting;
mod rent;
mod schema;
mod snapshot;
mod value;

use std::{ops::ControlFlow, path::PathBuf};

pub use entry::{Details, Entry, Leg, Position, Posting};
pub use escrows::Escrows;
use fixed_prices::FixedPrices;
use fuin_io::{files, sqlite};
use fuin_sdk::{Signature, VaultView, chain::Record};
use fuin_session::{Result, Session};
pub use intents::{Intents, KnownIntent};
use rusqlite::{Connection, OptionalExtension, Params, Row};
use schema::decode;

use crate::Kind;

pub struct Index {
    pub session: Session,
    pub vault: VaultView,
    pub intents: Intents,
    fixed_prices: FixedPrices,
    sql: Connection,
    path: PathBuf,
}

#[derive(Clone, Copy)]
pub enum Order {
    OldestFirst,
    NewestFirst,
}

impl Index {
    /// Opens the vault's index, and lists the transactions that it has not heard of.
    pub fn current(session: &Session, vault: VaultView) -> Result<Self> {
        let mut index = Self::open(session, vault)?;
        index.refresh()?;
        Ok(index)
    }

    /// Opens the vault's index as it was left.
    pub fn open(session: &Session, vault: VaultView) -> Result<Self> {
        let folder = session.home().join("index").join(session.genesis()?);
        files::create_folder(&folder)?;
        let path = folder.join(format!("{}.db", vault.address));
        let mut sql = sqlite::open_cache(&path, &schema::SCHEMA)?.connection;
        // What a power cut loses is fetched again.
        sql.pragma_update(None, "synchronous", "NORMAL")?;
        schema::require_current_rules(&mut sql)?;
        let (mut intents, fixed_prices) = (Intents::default(), FixedPrices::load(&sql)?);
        intents.catch_up(&sql)?;
        Ok(Self { session: session.clone(), vault, intents, fixed_prices, sql, path })
    }

    /// Visits the posted entries strictly between two positions.
    pub fn scan(
        &self,
        (after, before): (Position, Position),
        order: Order,
        mut visit: impl FnMut(Entry) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let direction = if matches!(order, Order::NewestFirst) { "DESC" } else { "" };
        let mut query = self.sql.prepare_cached(&format!(
            "SELECT slot, id, number, posting FROM entries
             WHERE (slot, id) > (?, ?) AND (slot, id) < (?, ?)
             ORDER BY slot {direction}, id {direction}, number {direction}"
        ))?;
        let mut rows = query.query((after.slot, after.id, before.slot, before.id))?;
        while let Some(row) = rows.next()? {
            if visit(self.entry(row)?)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// One transaction's entries, in the order that they happened.
    pub fn entries_of(&self, Position { slot, id }: Position) -> Result<Vec<Entry>> {
        self.entries(
            "SELECT slot, id, number, posting FROM entries WHERE slot = ? AND id = ? ORDER BY number",
            (slot, id),
        )
    }

    /// The posted transfers and withdrawals that carry this reference, oldest first. A draw is left out:
    /// it only declares its seller, and the money goes to the agent.
    pub fn with_reference(&self, reference: &str) -> Result<Vec<Entry>> {
        let mut entries = self.entries(
            "SELECT slot, id, number, posting
             FROM details CROSS JOIN transactions USING (id) CROSS JOIN entries USING (slot, id, number)
             WHERE reference = ? ORDER BY slot, id, number",
            [folded(reference)],
        )?;
        entries.retain(|it| matches!(it.posting.kind, Kind::Transfer | Kind::Withdrawal));
        Ok(entries)
    }

    /// Where the vault's sequence stands, going by the posted transactions.
    pub fn sequence(&self) -> Result<u64> {
        let text = "SELECT coalesce(sum(count), 0) FROM advances";
        Ok(self.sql.query_row(text, [], |row| row.get(0))?)
    }

    pub fn details(&self, entry: &Entry) -> Result<Details> {
        let mut query =
            self.sql.prepare_cached("SELECT details FROM details WHERE id = ? AND number = ?")?;
        Ok(query.query_row((entry.position.id, entry.number), |row| decode(row, 0))?)
    }

    pub fn signature(&self, position: Position) -> Result<Signature> {
        let mut query =
            self.sql.prepare_cached("SELECT signature FROM transactions WHERE id = ?")?;
        Ok(query.query_row([position.id], |row| row.get::<_, [u8; 64]>(0))?.into())
    }

    pub fn position(&self, signature: &Signature) -> Result<Option<Position>> {
        let text = "SELECT slot, id FROM transactions WHERE signature = ?";
        Ok(self.positions(text, [signature.as_array()])?.pop())
    }

    /// The transaction that the index heard of last.
    pub fn latest(&self) -> Result<Option<Position>> {
        Ok(self.positions("SELECT slot, id FROM transactions ORDER BY id DESC LIMIT 1", [])?.pop())
    }

    /// The next transactions that the index heard of after `id`, leaving out those before `slot`.
    pub fn heard_after(&self, Position { slot, id }: Position) -> Result<Vec<Position>> {
        self.positions(
            "SELECT slot, id FROM transactions WHERE id > ? AND +slot >= ? ORDER BY id LIMIT ?",
            (id, slot, self.batch()),
        )
    }

    pub fn has_any_before(&self, Position { slot, id }: Position) -> Result<bool> {
        let text = "SELECT slot, id FROM transactions WHERE (slot, id) < (?, ?) LIMIT 1";
        Ok(!self.positions(text, (slot, id))?.is_empty())
    }

    /// Whether the history goes back to the vault's creation. Some endpoints forget old transactions.
    pub fn is_whole(&self) -> Result<bool> {
        let mut whole = false;
        self.scan((Position::START, Position::END), Order::OldestFirst, |entry| {
            whole = entry.posting.kind == Kind::Create;
            // Only a deposit can come before the vault itself.
            Ok(stop_if(entry.posting.kind != Kind::Deposit))
        })?;
        Ok(whole)
    }

    /// A transaction as it was fetched.
    pub fn record(&self, position: Position) -> Result<Option<Record>> {
        let mut query = self.sql.prepare_cached("SELECT record FROM records WHERE id = ?")?;
        Ok(query.query_row([position.id], |row| decode(row, 0)).optional()?)
    }

    fn entries(&self, text: &str, values: impl Params) -> Result<Vec<Entry>> {
        let mut query = self.sql.prepare_cached(text)?;
        Ok(query.query_map(values, |row| self.entry(row))?.collect::<rusqlite::Result<_>>()?)
    }

    fn positions(&self, text: &str, values: impl Params) -> Result<Vec<Position>> {
        let mut query = self.sql.prepare_cached(text)?;
        Ok(query.query_map(values, position)?.collect::<rusqlite::Result<_>>()?)
    }

    fn entry(&self, row: &Row) -> rusqlite::Result<Entry> {
        let (position, mut posting): (_, Posting) = (position(row)?, decode(row, 3)?);
        // Decided on reading, because a deposit can be fetched before the draw that it returns.
        if posting.kind == Kind::Deposit
            && let Some(intent) = self.intents.returned_to(&posting, position.slot)
        {
            (posting.kind, posting.intent) = (Kind::Return, Some(intent));
        }
        // So is a face value, because a spend can be fetched before the setting of its price.
        posting.usd = self.worth(&posting, position);
        Ok(Entry { position, number: row.get(2)?, posting })
    }
}

/// References are compared without their letter case or outer spaces.
pub fn folded(reference: &str) -> String {
    reference.trim().to_lowercase()
}

pub fn stop_if(done: bool) -> ControlFlow<()> {
    if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

fn position(row: &Row) -> rusqlite::Result<Position> {
    Ok(Position { slot: row.get(0)?, id: row.get(1)? })
}
