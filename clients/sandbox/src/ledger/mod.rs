//! All of the sandbox's state, in SQLite. Nothing is cached outside it, so every process sees each
//! change as soon as it is committed.

mod accounts;
mod balances;
mod history;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fuin_io::sqlite::{self, Fault, Migration, Schema};
use fuin_sdk::Pubkey;
use rusqlite::{Connection, Row, TransactionBehavior};

pub use history::Trace;

use crate::error::Result;
use crate::timeline::Timeline;

const SCHEMA: Schema =
    Schema::new(&[Migration::Sql(include_str!("schema.sql"))]).with_application_id(*b"FuSb");

/// Writes what a new ledger starts with.
type Genesis = fn(&Ledger) -> Result<()>;

pub(crate) struct Database(Mutex<Connection>);

/// The state, inside one database transaction.
pub(crate) struct Ledger<'a> {
    pub sql: &'a Connection,
    pub timeline: Timeline,
}

impl Database {
    pub fn in_memory(frozen_at: Option<i64>, genesis: Genesis) -> Result<Self> {
        let mut sql = Connection::open_in_memory()?;
        SCHEMA.migrate(&mut sql)?;
        Self::prepare(sql, frozen_at, genesis)
    }

    pub fn open(path: &Path, genesis: Genesis) -> Result<Self> {
        let opened = match sqlite::open(path, &SCHEMA) {
            // An empty file, such as `mktemp` leaves, has nothing to lose.
            Err(error) if matches!(error.fault, Fault::Emptied) => {
                sqlite::open_cache(path, &SCHEMA)
            }
            opened => opened,
        };
        Self::prepare(opened.map_err(|error| error.fault)?.connection, None, genesis)
    }

    fn prepare(mut sql: Connection, frozen_at: Option<i64>, genesis: Genesis) -> Result<Self> {
        // With a write-ahead log, this loses nothing when a process dies. A power cut may lose the
        // last transactions, whole.
        sql.pragma_update(None, "synchronous", "NORMAL")?;
        // Up to 64 MB, taken as needed. The default of 2 MB holds only about 2,000 intents.
        sql.pragma_update(None, "cache_size", -64_000)?;
        if !has_genesis(&sql)? {
            let sql = sql.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // Another process may have got here first.
            if !has_genesis(&sql)? {
                Ledger::begin_anew(&sql, frozen_at, genesis)?.save_timeline()?;
            }
            sql.commit()?;
        }
        Ok(Self(Mutex::new(sql)))
    }

    /// Looks at one consistent snapshot, without waiting for writers.
    pub fn read<T>(&self, look: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        let mut sql = self.connection();
        let sql = sql.transaction()?;
        look(&Ledger::load(&sql)?)
    }

    /// Makes a change in a slot of its own: all of it or none, and one process at a time.
    pub fn write<T>(&self, change: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
        let mut sql = self.connection();
        let sql = sql.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut ledger = Ledger::load(&sql)?;
        ledger.timeline.slot += 1;
        let result = change(&mut ledger)?;
        // Readers are past that slot, so they find a new lookup table ready for use.
        ledger.timeline.slot += 1;
        ledger.save_timeline()?;
        sql.commit()?;
        Ok(result)
    }

    /// A panic rolls its transaction back, so the connection is sound even if the lock is poisoned.
    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> Ledger<'a> {
    /// Empties every table and writes a new genesis. The file stays, so others may keep it open.
    pub fn begin_anew(
        sql: &'a Connection,
        frozen_at: Option<i64>,
        genesis: Genesis,
    ) -> Result<Self> {
        sql.execute_batch(
            "DELETE FROM accounts; DELETE FROM tokens;
             DELETE FROM transactions; DELETE FROM mentions;",
        )?;
        let id = sql.query_row("SELECT randomblob(32)", [], |row| row.get(0))?;
        let ledger = Self { sql, timeline: Timeline::new(id, frozen_at) };
        genesis(&ledger)?;
        Ok(ledger)
    }

    fn load(sql: &'a Connection) -> Result<Self> {
        let mut query =
            sql.prepare_cached("SELECT genesis, started, now, lead, slot FROM timeline")?;
        let (genesis, started, now, lead, slot) = query.query_row([], |row| row.try_into())?;
        Ok(Self { sql, timeline: Timeline { genesis, started, now, lead, slot }.caught_up() })
    }

    fn save_timeline(&self) -> Result<()> {
        let Timeline { genesis, started, now, lead, slot } = self.timeline;
        let mut save =
            self.sql.prepare_cached("REPLACE INTO timeline VALUES (1, ?, ?, ?, ?, ?)")?;
        save.execute((genesis, started, now, lead, slot))?;
        Ok(())
    }
}

pub(crate) fn key(row: &Row, column: usize) -> rusqlite::Result<Pubkey> {
    row.get(column).map(Pubkey::new_from_array)
}

fn has_genesis(sql: &Connection) -> rusqlite::Result<bool> {
    sql.query_row("SELECT EXISTS (SELECT 1 FROM timeline)", [], |row| row.get(0))
}
