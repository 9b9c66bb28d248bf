//! Changing the master key.
//!
//! The key file and the database cannot change in one step. So the file first gains the next key,
//! then one transaction re-seals the heads, and then the file loses whichever key the database does
//! not use. Each step holds the database's write lock, and after a crash the next opener takes the
//! last one.

use std::path::{Path, PathBuf};

use fuin_io::files;
use rusqlite::{Connection, OpenFlags, params};

use crate::database::{self, COLUMNS};
use crate::key::{KeyFile, Unlocked};
use crate::sealed::Head;
use crate::{Error, MasterKey, Result, Store, paths, retired};

/// What [`Store::install_key`] did.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Installed {
    /// Where the replaced key went. Its payer may still hold money.
    pub retired: Option<PathBuf>,
}

/// What [`Store::rotate`] did.
#[derive(Debug, PartialEq, Eq)]
pub struct Rotated {
    pub records: usize,
    /// Where the old key went. It opens the copies that were made under it.
    pub retired: PathBuf,
}

impl Store {
    /// Moves every record under a new master key with the same payer, and keeps the old key beside it.
    pub fn rotate(&mut self) -> Result<Rotated> {
        self.change_key(MasterKey::successor)
    }

    /// Makes `key` the master key of `folder`. A different key is replaced only with `replace`, and
    /// is kept beside the new one.
    pub fn install_key(folder: &Path, key: &MasterKey, replace: bool) -> Result<Installed> {
        files::create_folder(folder)?;
        let path = MasterKey::path(folder);
        if !path.exists() {
            let file = KeyFile::settled(key.clone());
            if paths::database(folder).exists() {
                let db = database::open(
                    &paths::database(folder),
                    &database::STORE,
                    OpenFlags::SQLITE_OPEN_READ_WRITE,
                )?;
                file.select(&database::fingerprint(&db)?)?;
            }
            file.create(&path)?;
            return Ok(Installed::default());
        }

        let held =
            Self::open(folder).and_then(|mut store| store.master_key()).or_else(|error| {
                // The file may hold the wrong key, and the imported one be the right one.
                if matches!(error, Error::WrongKey { .. }) {
                    MasterKey::open(folder)
                } else {
                    Err(error)
                }
            })?;
        if held.fingerprint() == key.fingerprint() {
            return Ok(Installed::default());
        }
        if !replace {
            return Err(Error::KeyExists(held.fingerprint()));
        }
        let mut store = Self::connect(folder, key.clone())?;
        let opens_already = store.write(|db, _| {
            if database::fingerprint(db)? != key.fingerprint() {
                return Ok(None);
            }
            let retired = retired::keep(folder, &held)?;
            KeyFile::settled(key.clone()).save(folder)?;
            Ok(Some(retired))
        })?;
        let retired = match opens_already {
            Some(retired) => retired,
            None => store.change_key(|_| key.clone())?.retired,
        };
        Ok(Installed { retired: Some(retired) })
    }

    fn change_key(&mut self, choose: impl FnOnce(&MasterKey) -> MasterKey) -> Result<Rotated> {
        let folder = self.folder.clone();
        let resealed = self.write(|db, old| {
            let current = old.master.clone();
            let (next, retired) = (choose(&current), retired::keep(&folder, &current)?);
            KeyFile { current, next: Some(next.clone()) }.save(&folder)?;
            db.execute("UPDATE master_key SET fingerprint = ?", [next.fingerprint()])?;
            Ok(Rotated { records: reseal_heads(db, old, &next.into())?, retired })
        });
        self.settle_key()?;
        resealed
    }

    pub(crate) fn settle_key(&mut self) -> Result<()> {
        let folder = self.folder.clone();
        self.write(|_, key| KeyFile::settled(key.master.clone()).save(&folder))
    }
}

fn reseal_heads(db: &Connection, old: &Unlocked, new: &Unlocked) -> Result<usize> {
    // One row to a query: a scan may meet a row again if the table changes under it.
    let mut after =
        db.prepare(&format!("SELECT {COLUMNS} FROM records WHERE seq > ? ORDER BY seq LIMIT 1"))?;
    let mut update = db.prepare("UPDATE records SET head = ? WHERE seq = ?")?;
    let (mut seq, mut count) = (i64::MIN, 0);
    loop {
        let head = {
            let mut rows = after.query([seq])?;
            let Some(row) = rows.next()? else { return Ok(count) };
            let entry = database::entry(row)?;
            seq = database::seq(row)?;
            Head::open(old, &entry, database::head(row)?)?.seal(new, &entry)?
        };
        count += update.execute(params![head, seq])?;
    }
}
