//! The journal on disk: one row for each transaction that was about to be sent, or has landed.

use std::{
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use fuin_sdk::chain::{Hash, RecentBlockhash};
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior::Immediate, params};

use super::call::{Digest, Identity};
use crate::{Result, db};

const VERSION: u32 = 1;

const SCHEMA: &str = "
    CREATE TABLE entries (
        signature BLOB PRIMARY KEY,
        call BLOB NOT NULL,
        key BLOB UNIQUE,
        -- The signed bytes, until they land.
        signed BLOB,
        blockhash BLOB NOT NULL,
        last_valid_height INTEGER NOT NULL,
        receipt BLOB NOT NULL,
        landed_at INTEGER
    );
    CREATE INDEX by_call ON entries (call, landed_at);
    CREATE INDEX forgettable ON entries (landed_at) WHERE key IS NULL";

/// How long a landed call without an idempotency key is kept. One with a key is kept for good.
const KEEP_SECONDS: i64 = 86_400;

pub struct Entry {
    pub signature: [u8; 64],
    pub call: Digest,
    /// `None` once it has landed.
    pub signed: Option<Vec<u8>>,
    pub recent: RecentBlockhash,
    /// Sealed.
    pub receipt: Vec<u8>,
}

pub struct Table(Mutex<Connection>);

impl Table {
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self(Mutex::new(db::open(&folder.join("journal.db"), VERSION, SCHEMA)?)))
    }

    /// The entry that answers this call: the one with its key or, when it has none, an identical call
    /// that is unsettled or landed after `since`.
    pub fn find(&self, identity: &Identity, since: i64) -> Result<Option<Entry>> {
        find(&self.connection(), identity, since)
    }

    /// Records `entry`, unless another process has just recorded the same call. Then it returns that
    /// one's entry, and ours must never be sent.
    pub fn claim(&self, identity: &Identity, since: i64, entry: &Entry) -> Result<Option<Entry>> {
        let mut connection = self.connection();
        let transaction = connection.transaction_with_behavior(Immediate)?;
        if let Some(rival) = find(&transaction, identity, since)? {
            return Ok(Some(rival));
        }
        transaction.execute(
            "DELETE FROM entries WHERE key IS NULL AND landed_at < ?1",
            [since - KEEP_SECONDS],
        )?;
        transaction.execute(
            "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, NULL)",
            params![
                entry.signature,
                entry.call,
                identity.key,
                entry.signed,
                entry.recent.blockhash.to_bytes(),
                entry.recent.last_valid_height,
                entry.receipt,
            ],
        )?;
        transaction.commit()?;
        Ok(None)
    }

    pub fn mark_landed(&self, entry: &Entry, now: i64) -> Result<()> {
        self.connection().execute(
            "UPDATE entries SET signed = NULL, landed_at = ?2
             WHERE signature = ?1 AND landed_at IS NULL",
            params![entry.signature, now],
        )?;
        Ok(())
    }

    /// Drops an entry whose bytes can never land, which frees its call to be signed again. Returns
    /// false, keeping it, if another process has seen it land.
    pub fn forget(&self, entry: &Entry) -> Result<bool> {
        let connection = self.connection();
        connection.execute(
            "DELETE FROM entries WHERE signature = ?1 AND landed_at IS NULL",
            [entry.signature],
        )?;
        let mut kept = connection
            .prepare("SELECT 1 FROM entries WHERE signature = ?1 AND landed_at NOTNULL")?;
        Ok(!kept.exists([entry.signature])?)
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn find(connection: &Connection, identity: &Identity, since: i64) -> Result<Option<Entry>> {
    let found = match identity.key {
        Some(key) => connection.query_row("SELECT * FROM entries WHERE key = ?1", [key], read),
        None => connection.query_row(
            "SELECT * FROM entries WHERE call = ?1 AND landed_at IS NULL
             UNION ALL SELECT * FROM entries WHERE call = ?1 AND landed_at > ?2",
            params![identity.call, since],
            read,
        ),
    };
    Ok(found.optional()?)
}

fn read(row: &Row) -> rusqlite::Result<Entry> {
    Ok(Entry {
        signature: row.get("signature")?,
        call: row.get("call")?,
        signed: row.get("signed")?,
        recent: RecentBlockhash {
            blockhash: Hash::new_from_array(row.get("blockhash")?),
            last_valid_height: row.get("last_valid_height")?,
        },
        receipt: row.get("receipt")?,
    })
}
