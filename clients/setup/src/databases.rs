//! The doctor's check of every database in a home.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use fuin_io::sqlite::{self, Fault};
use fuin_session::{Session, journal};
use fuin_store::Store;
use rusqlite::{Connection, OpenFlags};

use super::Report;

/// The home's, each hosted user's, and the sandbox's wherever it is. They are found by their
/// extension, so that a new one cannot be forgotten.
pub(super) fn check(session: &Session, report: &mut Report) {
    let home = session.home().path();
    let folders: Vec<_> =
        [home.to_owned()].into_iter().chain(entries(&home.join("users"))).collect();
    let mut files: BTreeSet<_> = folders.iter().flat_map(|folder| entries(folder)).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "db"));
    files.extend(session.config().sandbox_file().ok().filter(|file| file.exists()));

    let mut intact = 0;
    for file in &files {
        let fault =
            integrity(file).map_err(|fault| format!("{fault}.")).and_then(|()| decrypt(file));
        match fault {
            Ok(()) => intact += 1,
            Err(why) => report.problem(
                "files",
                format!("{}: {why}", file.display()),
                "Stop every Fuin process, and restore it from a backup.",
            ),
        }
    }
    // A journal that was deleted, or put back from an old copy, is whole as a file.
    for lost in folders.iter().filter_map(|folder| journal::check(folder).err()) {
        report.problem(
            "files",
            lost.message,
            "See what was sent in the history, then reset the journal.",
        );
    }
    for lost in folders.iter().filter_map(|folder| fuin_payments::check_ledger(folder).err()) {
        report.problem(
            "files",
            lost.message,
            "Without a backup, reset the x402 ledger. That keeps the saved answers.",
        );
    }
    if intact > 0 {
        report.ok("files", format!("Databases that are intact: {intact} of {}.", files.len()));
    }
}

fn integrity(file: &Path) -> Result<(), Fault> {
    // Checked first, because SQLite deletes the log of an empty file on opening it.
    if file.metadata().map_err(Fault::Io)?.len() == 0 {
        return Err(Fault::Emptied);
    }
    // Read-only, it could not roll back what a killed writer left, and would report that as a fault.
    let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.busy_timeout(sqlite::BUSY_TIMEOUT)?;
    sqlite::check_integrity(&connection)
}

/// SQLite cannot see damage inside ciphertext, nor a master key that is lost.
fn decrypt(file: &Path) -> Result<(), String> {
    let Some(folder) = file.parent().filter(|_| file.ends_with("store.db")) else { return Ok(()) };
    Store::open(folder).and_then(|mut store| store.for_each(drop)).map_err(|why| why.to_string())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
