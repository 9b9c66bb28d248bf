//! SQLite files that many processes share.

use std::{path::Path, time::Duration};

use rusqlite::Connection;

use crate::{Code, Error, Result, files};

/// Opens a private database, running `schema` if it is new. A file with a later `version` is refused.
///
/// A commit is on disk when it returns. Begin any transaction that writes as
/// [`rusqlite::TransactionBehavior::Immediate`], so that it waits its turn instead of failing.
pub fn open(path: &Path, version: u32, schema: &str) -> Result<Connection> {
    // SQLite's switch to WAL ignores the busy timeout, so first openers take turns.
    let _turn = files::lock(&path.with_extension("lock"))?;
    // Closing any handle to a database drops this process's SQLite locks on it, so touch only a new one.
    if !path.exists() {
        files::touch(path)?;
    }
    let failed = |cause| Error::new(Code::Database, format!("{}: {cause}", path.display()));
    let connection = Connection::open(path).map_err(failed)?;
    connection.busy_timeout(Duration::from_secs(30)).map_err(failed)?;
    let found: u32 =
        connection.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(failed)?;
    if found > version {
        return Err(Error::newer_format(path, found, version));
    }
    connection
        .execute_batch("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON;")
        .map_err(failed)?;
    if found == 0 {
        let create = format!("BEGIN IMMEDIATE; {schema}; PRAGMA user_version={version}; COMMIT;");
        connection.execute_batch(&create).map_err(failed)?;
    }
    Ok(connection)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCHEMA: &str = "CREATE TABLE rows (n INTEGER)";

    #[test]
    fn many_first_openers_make_one_database() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/rows.db");
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    open(&path, 1, SCHEMA).unwrap().execute("INSERT INTO rows VALUES (1)", [])
                });
            }
        });
        let connection = open(&path, 1, SCHEMA).unwrap();
        assert_eq!(connection.query_row("SELECT sum(n) FROM rows", [], |row| row.get(0)), Ok(8));
    }

    #[test]
    fn a_newer_format_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rows.db");
        open(&path, 2, SCHEMA).unwrap();
        assert_eq!(open(&path, 1, SCHEMA).unwrap_err().code, Code::NewerFormat);
    }
}
