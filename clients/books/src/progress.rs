//! `progress.db`: how far watching has got, and the claims that keep a reference or a row from being
//! paid twice. Unlike the index, it cannot be made again.

use fuin_io::{
    files,
    sqlite::{self, Migration, Schema},
};
use fuin_session::{Result, Session};
use rusqlite::Connection;

const SCHEMA: Schema = Schema::new(&[Migration::Sql(
    "CREATE TABLE cursors (
         reader TEXT PRIMARY KEY, signature BLOB, refusal INTEGER NOT NULL
     ) WITHOUT ROWID;
     CREATE TABLE alerts (reader TEXT, id TEXT, PRIMARY KEY (reader, id)) WITHOUT ROWID;
     CREATE TABLE claims (
         name BLOB PRIMARY KEY, mint BLOB NOT NULL, units INTEGER NOT NULL, signature BLOB NOT NULL
     ) WITHOUT ROWID;
     CREATE INDEX claims_by_signature ON claims (signature);
     CREATE TABLE runs (
         run BLOB, name BLOB, overtaken INTEGER NOT NULL, PRIMARY KEY (run, name)
     ) WITHOUT ROWID;
     CREATE INDEX runs_by_name ON runs (name);
     CREATE TABLE unconfirmed (
         signature BLOB PRIMARY KEY, vault TEXT NOT NULL, bytes BLOB NOT NULL,
         last_valid_height INTEGER NOT NULL
     );",
)])
.with_application_id(*b"FUIP");

pub fn open(session: &Session) -> Result<Connection> {
    files::create_folder(session.home().path())?;
    Ok(sqlite::open(&session.home().join("progress.db"), &SCHEMA)?.connection)
}

#[cfg(test)]
mod tests {
    use fuin_session::Home;

    use super::*;

    #[test]
    fn the_stored_format_opens() {
        let folder = tempfile::tempdir().unwrap();
        let stored = include_str!("../../../migrations/fixtures/progress-v1.sql");
        Connection::open(folder.path().join("progress.db")).unwrap().execute_batch(stored).unwrap();

        let sql = open(&Session::open(Home::at(folder.path()), Some("sandbox")).unwrap()).unwrap();

        let read =
            sql.query_row("SELECT units, refusal FROM claims, cursors", [], |row| row.try_into());
        assert_eq!(read, Ok((5_000_000, 3)));
    }
}
