//! Opening the journal's database, and noticing when it is not whole.

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use fuin_io::{
    files,
    sqlite::{self, DatabaseError, Fault},
};
use rusqlite::Connection;

use super::{schema::SCHEMA, witness::Witness};
use crate::{Code, Error, Result};

const FILE: &str = "journal.db";
/// An empty file, made before the first entry. It tells a folder that has lost both the database and
/// its witness from a new one, so its name is like neither's.
const MARK: &str = "has-paid";

pub struct Table {
    pub(crate) folder: PathBuf,
    connection: Mutex<Connection>,
}

impl Table {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let connection = sqlite::open(&folder.join(FILE), &SCHEMA).map_err(unusable)?.connection;
        Ok(Self { folder: folder.into(), connection: Mutex::new(connection) })
    }

    /// The witness, if it shows that the database holds every entry that was ever made.
    pub(crate) fn verify(&self) -> Result<Witness> {
        // Read first: another process may add an entry and raise the count at any moment.
        let witness = Witness::read(&self.folder)?;
        match (witness, self.state()?) {
            (Some(witness), (Some(id), count)) if witness.id == id && witness.count <= count => {
                Ok(witness)
            }
            _ => self.pair(),
        }
    }

    /// Gives a new database its witness. Each step may be repeated after a crash.
    fn pair(&self) -> Result<Witness> {
        let _turn = turn(&self.folder)?;
        let (witness, (id, count)) = (Witness::read(&self.folder)?, self.state()?);
        let witness = match witness {
            Some(witness) if witness.count > count => {
                let (missing, all) = (witness.count - count, witness.count);
                return Err(lost(&self.folder, &format!("lacks {missing} of its {all} entries")));
            }
            Some(witness) if id.is_none_or(|id| id == witness.id) => witness,
            None if id.is_none() && count == 0 && self.folder.join(MARK).exists() => {
                return Err(lost(&self.folder, "is gone, with its idempotency.key"));
            }
            None if id.is_none() => {
                if count > 0 {
                    self.leave_mark()?;
                }
                let witness = Witness::new(count);
                witness.save(&self.folder)?;
                witness
            }
            _ => return Err(lost(&self.folder, "has lost the idempotency.key that goes with it")),
        };
        self.adopt(&witness)?;
        Ok(witness)
    }

    pub(super) fn leave_mark(&self) -> Result<()> {
        let mark = self.folder.join(MARK);
        if !mark.exists() {
            files::touch(&mark)?;
        }
        Ok(())
    }

    fn adopt(&self, witness: &Witness) -> Result<()> {
        self.connection().execute("UPDATE witness SET id = ?1", [witness.id])?;
        Ok(())
    }

    /// The id of its witness, and how many entries it has ever held.
    fn state(&self) -> Result<(Option<[u8; 16]>, i64)> {
        let sql = "SELECT id, ifnull((SELECT seq FROM sqlite_sequence), 0) FROM witness";
        let connection = self.connection();
        Ok(connection.prepare_cached(sql)?.query_row([], |row| Ok((row.get(0)?, row.get(1)?)))?)
    }

    pub(crate) fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Refuses with `JournalLost` unless the journal in `folder` is whole. It reads every page.
pub fn check(folder: &Path) -> Result<()> {
    let is_unused = ![FILE, MARK].iter().any(|name| folder.join(name).exists())
        && Witness::read(folder)?.is_none();
    if is_unused { Ok(()) } else { open_undamaged(folder)?.verify().map(drop) }
}

/// Carries on after `JournalLost`, with whatever entries are left. A damaged database is renamed, not
/// deleted. Returns false, changing nothing, if the journal is whole.
pub fn reset(folder: &Path) -> Result<bool> {
    match check(folder) {
        Err(error) if error.code == Code::JournalLost => {}
        checked => return checked.map(|()| false),
    }
    let _turn = turn(folder)?;
    if open_undamaged(folder).is_err_and(|error| error.code == Code::JournalLost) {
        let now = jiff::Timestamp::now().as_second();
        for suffix in ["-wal", "-shm", ""] {
            let from = folder.join(format!("{FILE}{suffix}"));
            if from.exists() {
                std::fs::rename(&from, folder.join(format!("journal-damaged-{now}.db{suffix}")))
                    .map_err(|cause| Error::io(&from, cause))?;
            }
        }
    }
    let table = Table::open(folder)?;
    // A new id, so that a server that still has the old database open lets go of it.
    let mut witness = Witness::new(table.state()?.1);
    if let Some(old) = Witness::read(folder)? {
        witness.secret = old.secret;
    }
    witness.save(folder)?;
    table.adopt(&witness)?;
    Ok(true)
}

fn turn(folder: &Path) -> Result<std::fs::File> {
    Ok(files::lock(&folder.join("idempotency.lock"))?)
}

fn open_undamaged(folder: &Path) -> Result<Table> {
    let table = Table::open(folder)?;
    let checked = sqlite::check_integrity(&table.connection());
    checked.map_err(|fault| unusable(DatabaseError { path: folder.join(FILE), fault }))?;
    Ok(table)
}

/// A full disk or a newer format loses nothing, and must not lead anyone to a reset.
fn unusable(error: DatabaseError) -> Error {
    match error.fault {
        Fault::Emptied => lost(files::folder_of(&error.path), "has been emptied"),
        Fault::Foreign | Fault::Damaged(_) => lost(files::folder_of(&error.path), "is damaged"),
        _ => error.into(),
    }
}

fn lost(folder: &Path, how: &str) -> Error {
    let message = format!(
        "The journal {} {how}, so a repeated payment could not be told from a new one. Nothing was \
         sent. Restore it and idempotency.key from a backup, or check the vault's history for what \
         was paid and then reset the journal. Pausing, freezing and revoking still work.",
        folder.join(FILE).display()
    );
    Error::new(Code::JournalLost, message)
}
