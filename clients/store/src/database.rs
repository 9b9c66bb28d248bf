//! The SQLite file: its schema, and rows in and out. Nothing here sees plaintext.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Row, params};

use crate::files::Draft;
use crate::sealed::Sealed;
use crate::{Entry, Error, Kind, Result};

pub const VERSION: u32 = 1;
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"FUIS");

/// Bodies have a table of their own, so that a scan of the heads reads few pages.
const SCHEMA: &str = "
    CREATE TABLE master_key (fingerprint TEXT NOT NULL) STRICT;
    CREATE TABLE records (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        kind INTEGER NOT NULL,
        revision INTEGER NOT NULL,
        size INTEGER NOT NULL,
        created_at INTEGER NOT NULL,
        updated_at INTEGER NOT NULL,
        deleted INTEGER NOT NULL,
        head BLOB NOT NULL
    ) STRICT;
    CREATE INDEX records_by_kind ON records (kind, deleted);
    CREATE TABLE bodies (seq INTEGER PRIMARY KEY, body BLOB NOT NULL) STRICT;";

/// The columns that [`entry`], [`head`] and [`seq`] read.
pub const COLUMNS: &str = "id, kind, revision, size, created_at, updated_at, deleted, head, seq";

pub fn path(folder: &Path) -> PathBuf {
    folder.join("store.db")
}

/// Builds an empty store aside and moves it into place, so that nobody opens half of one.
pub fn create(path: &Path, fingerprint: &str) -> Result<()> {
    let draft = Draft::new(path, &[])?;
    let db = Connection::open(&draft.path)?;
    db.execute_batch(&format!(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL;
         PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}; {SCHEMA}"
    ))?;
    db.execute("INSERT INTO master_key VALUES (?)", [fingerprint])?;
    drop(db);
    draft.create()
}

pub fn open(path: &Path, flags: OpenFlags) -> Result<Connection> {
    path.metadata().map_err(Error::io(path))?;
    let db = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    db.busy_timeout(Duration::from_secs(60))?;
    match db.pragma_query_value(None, "application_id", |row| row.get(0)) {
        Ok(APPLICATION_ID) => {}
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => {
            return Err(error.into());
        }
        _ => return Err(Error::NotAStore(path.into())),
    }
    let found = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if found > VERSION {
        return Err(Error::NewerFormat { path: path.into(), found, known: VERSION });
    }
    // A rotation discards the old key after its commit, so a commit must outlast a power cut.
    db.execute_batch(
        "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF;",
    )?;
    Ok(db)
}

/// The fingerprint of the master key that the heads are sealed under.
pub fn fingerprint(db: &Connection) -> Result<String> {
    Ok(db.prepare_cached("SELECT fingerprint FROM master_key")?.query_row([], |row| row.get(0))?)
}

pub fn entry(row: &Row) -> rusqlite::Result<Entry> {
    let kind = row.get(1)?;
    Ok(Entry {
        id: row.get(0)?,
        kind: Kind::from_number(kind)
            .ok_or(rusqlite::Error::IntegralValueOutOfRange(1, kind.into()))?,
        revision: row.get(2)?,
        size: row.get(3)?,
        created_at: row.get(4)?,
        updated_at: row.get(5)?,
        deleted: row.get(6)?,
    })
}

pub fn head<'a>(row: &'a Row) -> rusqlite::Result<&'a [u8]> {
    Ok(row.get_ref(7)?.as_bytes()?)
}

pub fn seq(row: &Row) -> rusqlite::Result<i64> {
    row.get(8)
}

/// Whole records, for [`sealed`]. One that has lost its body fails to decrypt, and so is named.
pub fn select_sealed(rest: &str) -> String {
    format!("SELECT {COLUMNS}, ifnull(body, x'') FROM records LEFT JOIN bodies USING (seq) {rest}")
}

pub fn sealed(row: &Row) -> rusqlite::Result<Sealed> {
    Ok(Sealed { entry: entry(row)?, head: head(row)?.into(), body: row.get(9)? })
}

pub fn read(db: &Connection, id: &str) -> Result<Option<Sealed>> {
    Ok(db.prepare_cached(&select_sealed("WHERE id = ?"))?.query_row([id], sealed).optional()?)
}

/// Adds a record, or replaces the one with its id.
pub fn write(db: &Connection, Sealed { entry, head, body }: &Sealed) -> Result<()> {
    let Entry { id, kind, revision, size, created_at, updated_at, deleted } = entry;
    let seq: i64 = db
        .prepare_cached(&format!(
            "REPLACE INTO records ({COLUMNS})
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, (SELECT seq FROM records WHERE id = ?1))
             RETURNING seq"
        ))?
        .query_row(
            params![id, *kind as u8, revision, size, created_at, updated_at, deleted, head],
            |row| row.get(0),
        )?;
    db.prepare_cached("REPLACE INTO bodies VALUES (?, ?)")?.execute(params![seq, body])?;
    Ok(())
}
