//! Noticing that `x402.db` is gone, and going on without it.

use std::{fs, path::Path, time::UNIX_EPOCH};

use fuin_io::{
    files::{self, FileError},
    sqlite,
};
use fuin_session::{Code, Error, Result};
use rusqlite::params;

use super::{CallId, FILE, answers, schema::SCHEMA};
use crate::DAY;

/// Refuses with `PaymentLedgerLost` if `folder` had a ledger and has none now.
pub fn check_ledger(folder: &Path) -> Result<()> {
    let path = folder.join(FILE);
    if !had_a_ledger(folder) || path.exists() {
        return Ok(());
    }
    let message = format!(
        "{} is missing, so a repeated call could pay twice and today's total is not known. \
         Restore it from a backup if you have one.",
        path.display()
    );
    Err(Error::new(Code::PaymentLedgerLost, message))
}

/// Starts a new ledger in place of one that is missing or emptied. Each saved answer is kept for the
/// rest of its day. Returns false, changing nothing, if the ledger is neither.
pub fn reset_ledger(folder: &Path) -> Result<bool> {
    let (path, answers) = (folder.join(FILE), folder.join(answers::FOLDER));
    let is_lost = had_a_ledger(folder)
        && (!path.exists() || path.metadata().map_err(FileError::at(&path))?.len() == 0);
    if !is_lost {
        return Ok(false);
    }
    files::remove(&path)?;
    files::create_folder(&answers)?;
    let mut connection = sqlite::open(&path, &SCHEMA)?.connection;
    let transaction = connection.transaction()?;
    for file in fs::read_dir(&answers).map_err(FileError::at(&answers))? {
        let (file, mut name) = (file.map_err(FileError::at(&answers))?, CallId::default());
        if hex::decode_to_slice(file.file_name().as_encoded_bytes(), &mut name).is_err() {
            continue;
        }
        let saved =
            file.metadata().and_then(|it| it.modified()).map_err(FileError::at(&answers))?;
        let saved_at = saved.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64;
        // Its cluster is not known, so only the wall clock ends it.
        let keep = "INSERT OR IGNORE INTO answers VALUES (?1, '', ?2, ?2, true)";
        transaction.execute(keep, params![name, saved_at + DAY])?;
    }
    transaction.commit()?;
    Ok(true)
}

/// Both folders are made after the file.
fn had_a_ledger(folder: &Path) -> bool {
    [answers::FOLDER, "x402-locks"].iter().any(|mark| folder.join(mark).exists())
}
