//! The stores in `users/NAME`, one for each user of a hosted server, as a host's copy holds them.
//!
//! Their records stay sealed under their own master keys, and those keys are sealed under the host's.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, Statement, params};

use crate::cipher::Cipher;
use crate::database::{self, COLUMNS};
use crate::key::Unlocked;
use crate::sealed::Sealed;
use crate::{Entry, Error, MasterKey, Result, Store, paths, retired};

const USERS: &str = "users";

/// The users who have a master key or records, in order.
pub fn names(host: &Path) -> Result<Vec<String>> {
    let users = host.join(USERS);
    if !users.exists() {
        return Ok(Vec::new());
    }
    let mut names = Vec::new();
    for entry in fs::read_dir(&users).map_err(Error::io(&users))? {
        let entry = entry.map_err(Error::io(&users))?;
        if MasterKey::path(&entry.path()).exists() || paths::database(&entry.path()).exists() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

/// Adds one user's key and records to `copy`, and counts the records.
pub fn export(copy: &Connection, host: &Path, name: &str, key: &MasterKey) -> Result<usize> {
    Store::open(&folder(host, name)?)?.read(|db, theirs| {
        let sealed_key = cipher(key).seal(&theirs.master.to_bytes(), name.as_bytes());
        copy.execute("INSERT INTO nested_stores VALUES (?, ?)", params![name, sealed_key])?;
        let mut insert = copy.prepare(&format!(
            "INSERT INTO nested_records ({COLUMNS}, body, store)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?)"
        ))?;
        let mut statement = db.prepare(&database::select_sealed("ORDER BY seq"))?;
        let mut count = 0;
        for sealed in statement.query_map([], database::sealed)? {
            let Sealed { entry, head, body } = sealed?;
            let Entry { id, kind, revision, size, created_at, updated_at, deleted } = entry;
            count += insert.execute(params![
                id, kind as u8, revision, size, created_at, updated_at, deleted, head, body, name
            ])?;
        }
        Ok(count)
    })
}

/// Each user's name and key, once all their records have been seen to decrypt.
pub fn verified(copy: &Connection, host: &MasterKey) -> Result<Vec<(String, Unlocked)>> {
    let mut statement = copy.prepare("SELECT name, sealed_key FROM nested_stores ORDER BY name")?;
    let mut stores = Vec::new();
    for row in statement.query_map([], |row| <(String, Vec<u8>)>::try_from(row))? {
        let (name, sealed_key) = row?;
        let key = cipher(host).open(&sealed_key, name.as_bytes());
        let key = key.and_then(|bytes| MasterKey::from_bytes(&bytes)).ok_or_else(|| {
            Error::DamagedCopy(format!("\"{}\", a user's key,", name.escape_default()))
        })?;
        let key = Unlocked::from(key);
        for sealed in records(copy)?.query_map([&name], database::sealed)? {
            sealed?.open(&key).map_err(Error::in_copy)?;
        }
        stores.push((name, key));
    }
    Ok(stores)
}

/// Takes a user's name, and gives rows for [`database::sealed`].
pub fn records(copy: &Connection) -> Result<Statement<'_>> {
    let sql = format!("SELECT {COLUMNS}, body FROM nested_records WHERE store = ? ORDER BY seq");
    Ok(copy.prepare(&sql)?)
}

/// Opens a user's store, with `key` if they have none. If they have one with another payer, `key`
/// is kept beside it, since its payer may hold money.
pub fn restore(host: &Path, name: &str, key: &MasterKey) -> Result<Store> {
    let folder = folder(host, name)?;
    if !MasterKey::path(&folder).exists() {
        Store::install_key(&folder, key, false)?;
    }
    let mut store = Store::open(&folder)?;
    store.write(|_, held| {
        let differs = held.master.payer_secret() != key.payer_secret();
        differs.then(|| retired::keep(&folder, key)).transpose()
    })?;
    Ok(store)
}

fn folder(host: &Path, name: &str) -> Result<PathBuf> {
    if Path::new(name).file_name().is_none_or(|only| only != name) {
        return Err(Error::Invalid(format!("{name:?} cannot name a user's folder.")));
    }
    Ok(host.join(USERS).join(name))
}

fn cipher(host: &MasterKey) -> Cipher {
    Cipher::new(&host.derive("fuin/v1/nested-keys"))
}
