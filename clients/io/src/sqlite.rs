//! SQLite files that many processes share, each brought up to date by an ordered list of migrations.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::files::{self, Draft, FileError};

/// How long to wait for other writers.
pub const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

pub type Result<T> = std::result::Result<T, DatabaseError>;

/// One step from a version to the next. Once released, a step never changes.
#[derive(Clone, Copy, Debug)]
pub enum Migration {
    Sql(&'static str),
    Code(fn(&Connection) -> rusqlite::Result<()>),
}

/// A database's format. Its version is the number of its migrations, and a new file runs them all.
#[derive(Clone, Copy, Debug)]
pub struct Schema {
    migrations: &'static [Migration],
    application_id: i32,
}

/// A database at its schema's version.
#[derive(Debug)]
pub struct Opened {
    pub connection: Connection,
    /// There was no file, and this call made it.
    pub created: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", path.display())]
pub struct DatabaseError {
    pub path: PathBuf,
    pub fault: Fault,
}

/// Why a database cannot be used. In each case the file is left as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    #[error("it has format {found}, and this version reads format {known}")]
    Newer { found: u32, known: u32 },
    /// A new database appears with its tables, so one without any has lost them.
    #[error("it has been emptied, so what it recorded is lost")]
    Emptied,
    #[error("it is another kind of file")]
    Foreign,
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("{0}")]
    Sqlite(rusqlite::Error),
    #[error("{0}")]
    Io(std::io::Error),
}

impl From<rusqlite::Error> for Fault {
    fn from(cause: rusqlite::Error) -> Self {
        match cause.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => Self::Foreign,
            Some(ErrorCode::DatabaseCorrupt) => Self::Damaged(cause.to_string()),
            _ => Self::Sqlite(cause),
        }
    }
}

impl From<FileError> for DatabaseError {
    fn from(FileError { path, cause }: FileError) -> Self {
        Self { path, fault: Fault::Io(cause) }
    }
}

impl Schema {
    pub const fn new(migrations: &'static [Migration]) -> Self {
        Self { migrations, application_id: 0 }
    }

    /// Marks the file's header, so that any other SQLite file is refused.
    pub const fn with_application_id(self, id: [u8; 4]) -> Self {
        Self { application_id: i32::from_be_bytes(id), ..self }
    }

    pub const fn version(&self) -> u32 {
        self.migrations.len() as u32
    }

    /// The version of an open database, which is 0 if it is blank. Changes nothing.
    pub fn version_of(&self, connection: &Connection) -> std::result::Result<u32, Fault> {
        let (id, found, has_tables): (i32, u32, bool) = connection.query_row(
            "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
             FROM pragma_application_id, pragma_user_version",
            [],
            |row| row.try_into(),
        )?;
        match found {
            0 if id == 0 && !has_tables => Ok(0),
            _ if found == 0 || id != self.application_id => Err(Fault::Foreign),
            _ if found > self.version() => Err(Fault::Newer { found, known: self.version() }),
            _ => Ok(found),
        }
    }

    /// Runs the migrations that a database lacks: all of them or none. [`open`] does this itself.
    pub fn migrate(&self, connection: &mut Connection) -> std::result::Result<(), Fault> {
        if self.version_of(connection)? == self.version() {
            return Ok(());
        }
        // With foreign keys on, rebuilding a table would delete the rows that refer to it.
        connection.pragma_update(None, "foreign_keys", false)?;
        let migrated = self.run_missing(connection);
        connection.pragma_update(None, "foreign_keys", true)?;
        migrated
    }

    fn run_missing(&self, connection: &mut Connection) -> std::result::Result<(), Fault> {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Read again, since another process may have got here first.
        for migration in &self.migrations[self.version_of(&transaction)? as usize..] {
            match migration {
                Migration::Sql(sql) => transaction.execute_batch(sql)?,
                Migration::Code(run) => run(&transaction)?,
            }
        }
        transaction.pragma_update(None, "application_id", self.application_id)?;
        transaction.pragma_update(None, "user_version", self.version())?;
        Ok(transaction.commit()?)
    }
}

/// Opens a private database with a write-ahead log, creating or migrating it as needed.
///
/// A commit is on disk when it returns. Begin any transaction that writes as
/// [`TransactionBehavior::Immediate`], so that it waits its turn instead of failing.
pub fn open(path: &Path, schema: &Schema) -> Result<Opened> {
    let _turn = take_turn(path)?;
    open_in_turn(path, schema)
}

/// SQLite's switch to a write-ahead log ignores the busy timeout, so openers take turns.
fn take_turn(path: &Path) -> files::Result<std::fs::File> {
    files::lock(&path.with_extension("lock"))
}

fn open_in_turn(path: &Path, schema: &Schema) -> Result<Opened> {
    let failed = |fault| DatabaseError { path: path.into(), fault };
    let created = !path.try_exists().map_err(FileError::at(path))?;
    if created {
        // SQLite would replay a deleted database's log into the new one.
        remove(path)?;
        let draft = Draft::new(path, &[])?;
        fill(draft.path(), schema).map_err(failed)?;
        draft.create()?;
    }
    Ok(Opened { connection: connect(path, schema).map_err(failed)?, created })
}

/// Opens a database whose content can be fetched again. One that is emptied or damaged starts anew.
pub fn open_cache(path: &Path, schema: &Schema) -> Result<Opened> {
    let _turn = take_turn(path)?;
    match open_in_turn(path, schema) {
        Err(DatabaseError {
            fault: Fault::Emptied | Fault::Foreign | Fault::Damaged(_), ..
        }) => {
            remove(path)?;
            open_in_turn(path, schema)
        }
        opened => opened,
    }
}

/// Removes a database and its logs.
pub fn remove(path: &Path) -> files::Result<()> {
    ["-wal", "-shm", "-journal", ""].into_iter().try_for_each(|suffix| {
        let mut name = path.as_os_str().to_owned();
        name.push(suffix);
        files::remove(name.as_ref())
    })
}

/// Reads every page and index, so it takes time in proportion to the file.
pub fn check_integrity(connection: &Connection) -> std::result::Result<(), Fault> {
    let verdict: String =
        connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict == "ok" { Ok(()) } else { Err(Fault::Damaged(verdict.replace('\n', " "))) }
}

fn fill(draft: &Path, schema: &Schema) -> std::result::Result<(), Fault> {
    let mut connection = Connection::open(draft)?;
    // The draft is flushed as a whole when it is put in place.
    connection.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;")?;
    schema.migrate(&mut connection)
}

fn connect(path: &Path, schema: &Schema) -> std::result::Result<Connection, Fault> {
    // Checked first, because SQLite deletes the log of an empty file on opening it.
    if path.metadata().map_err(Fault::Io)?.len() == 0 {
        return Err(Fault::Emptied);
    }
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    if schema.version_of(&connection)? == 0 {
        return Err(Fault::Emptied);
    }
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;",
    )?;
    schema.migrate(&mut connection)?;
    Ok(connection)
}
