//! All of the sandbox's state, in SQLite. Nothing is cached outside it, so every process sees each
//! change as soon as it is committed.

mod accounts;
mod history;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use fuin_sdk::Pubkey;
use rusqlite::{Connection, ErrorCode, Row, TransactionBehavior};

use crate::error::{Error, Result};
use crate::genesis;
use crate::timeline::Timeline;

const FORMAT: i32 = 1;
/// Tells a sandbox from any other SQLite file.
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"FuSb");
/// How long to wait for other writers.
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Database(Mutex<Connection>);

/// The state, inside one database transaction.
pub(crate) struct Ledger<'a> {
    pub sql: &'a Connection,
    pub timeline: Timeline,
}

impl Database {
    pub fn in_memory(frozen_at: Option<i64>) -> Result<Self> {
        Self::prepare(Connection::open_in_memory()?, frozen_at)
    }

    pub fn open(path: &Path) -> Result<Self> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        Self::prepare(Connection::open(path)?, None).map_err(|error| match error {
            Error::Database(cause)
                if matches!(
                    cause.sqlite_error_code(),
                    Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt)
                ) =>
            {
                Error::NotASandbox
            }
            other => other,
        })
    }

    fn prepare(mut sql: Connection, frozen_at: Option<i64>) -> Result<Self> {
        sql.busy_timeout(PATIENCE)?;
        // With a write-ahead log, this loses nothing when a process dies. A power cut may lose the
        // last transactions, whole.
        sql.pragma_update(None, "synchronous", "NORMAL")?;
        // Up to 64 MB, taken as needed. The default of 2 MB holds only about 2,000 intents.
        sql.pragma_update(None, "cache_size", -64_000)?;
        if is_blank(&sql)? {
            use_write_ahead_log(&sql)?;
            let sql = sql.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // Another process may have got here first.
            if is_blank(&sql)? {
                sql.execute_batch(include_str!("schema.sql"))?;
                sql.pragma_update(None, "application_id", APPLICATION_ID)?;
                sql.pragma_update(None, "user_version", FORMAT)?;
                Ledger::begin_anew(&sql, frozen_at)?.save_timeline()?;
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
    pub fn begin_anew(sql: &'a Connection, frozen_at: Option<i64>) -> Result<Self> {
        sql.execute_batch(
            "DELETE FROM accounts; DELETE FROM tokens;
             DELETE FROM transactions; DELETE FROM mentions;",
        )?;
        let id = sql.query_row("SELECT randomblob(32)", [], |row| row.get(0))?;
        let ledger = Self { sql, timeline: Timeline::new(id, frozen_at) };
        genesis::write(&ledger)?;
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

/// True for a new database, false for a sandbox that we can read, and an error for anything else.
fn is_blank(sql: &Connection) -> Result<bool> {
    let header: (i32, i32, bool) = sql.query_row(
        "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    match header {
        (0, 0, false) => Ok(true),
        (APPLICATION_ID, FORMAT, _) => Ok(false),
        (APPLICATION_ID, found, _) if found > FORMAT => {
            Err(Error::NewerFormat { found, known: FORMAT })
        }
        _ => Err(Error::NotASandbox),
    }
}

/// SQLite ignores the busy timeout when two processes race to make this switch.
fn use_write_ahead_log(sql: &Connection) -> rusqlite::Result<()> {
    let start = Instant::now();
    loop {
        match sql.pragma_update(None, "journal_mode", "WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && start.elapsed() < PATIENCE =>
            {
                thread::sleep(Duration::from_millis(5));
            }
            result => return result,
        }
    }
}
