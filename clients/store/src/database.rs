//! The SQLite file: its schema, and rows in and out. Nothing here sees plaintext.

use std::path::Path;

use fuin_io::files::Draft;
use fuin_io::sqlite::{BUSY_TIMEOUT, Fault, Migration, Schema};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row, params};

use crate::sealed::Sealed;
use crate::{Entry, Error, Kind, Result};

const MIGRATIONS: &[Migration] = &[TABLES];

pub const STORE: Schema = Schema::new(MIGRATIONS).with_application_id(*b"FUIS");
/// A copy that also holds nested stores. It has a store's version, and an id of its own, so that a
/// release which would skip them refuses it.
pub const HOST_COPY: Schema = Schema::new(MIGRATIONS).with_application_id(HOST_COPY_ID);
const HOST_COPY_ID: [u8; 4] = *b"FUIH";

/// Bodies have a table of their own, so that a scan of the heads reads few pages.
const TABLES: Migration = Migration::Sql(
    "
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
    CREATE TABLE bodies (seq INTEGER PRIMARY KEY, body BLOB NOT NULL) STRICT;",
);

const NESTED_TABLES: &str = "
    CREATE TABLE nested_stores (name TEXT PRIMARY KEY, sealed_key BLOB NOT NULL) STRICT;
    CREATE TABLE nested_records (
        seq INTEGER PRIMARY KEY,
        store TEXT NOT NULL,
        id TEXT NOT NULL,
        kind INTEGER NOT NULL,
        revision INTEGER NOT NULL,
        size INTEGER NOT NULL,
        created_at INTEGER NOT NULL,
        updated_at INTEGER NOT NULL,
        deleted INTEGER NOT NULL,
        head BLOB NOT NULL,
        body BLOB NOT NULL
    ) STRICT;
    CREATE INDEX nested_records_by_store ON nested_records (store);";

/// The columns that [`entry`], [`head`] and [`seq`] read.
pub const COLUMNS: &str = "id, kind, revision, size, created_at, updated_at, deleted, head, seq";

/// Builds an empty store aside and moves it into place, so that nobody opens half of one.
pub fn create(path: &Path, fingerprint: &str) -> Result<()> {
    let draft = Draft::new(path, &[])?;
    let mut db = Connection::open(draft.path())?;
    db.execute_batch(
        "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL;",
    )?;
    STORE.migrate(&mut db).map_err(Error::database(path))?;
    db.execute("INSERT INTO master_key VALUES (?)", [fingerprint])?;
    drop(db);
    Ok(draft.create()?)
}

/// Migrates a file that it opens for writing.
///
/// It keeps a rollback journal, since a write-ahead log would keep what a purge has overwritten.
pub fn open(path: &Path, schema: &Schema, flags: OpenFlags) -> Result<Connection> {
    path.metadata().map_err(Error::io(path))?;
    let mut db = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    if schema.version_of(&db).map_err(Error::database(path))? == 0 {
        return Err(Error::database(path)(Fault::Emptied));
    }
    // The key file drops the old key after a rotation commits, so that must outlast a power cut.
    db.execute_batch(
        "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF;",
    )?;
    if flags.contains(OpenFlags::SQLITE_OPEN_READ_WRITE) {
        schema.migrate(&mut db).map_err(Error::database(path))?;
    }
    Ok(db)
}

/// Makes a copy of a store a [`HOST_COPY`].
pub fn add_nested_tables(copy: &Connection) -> Result<()> {
    copy.pragma_update(None, "application_id", i32::from_be_bytes(HOST_COPY_ID))?;
    Ok(copy.execute_batch(NESTED_TABLES)?)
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
