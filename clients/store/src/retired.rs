//! Former master keys. Each is kept beside the current one, because copies were made under it.

use std::path::{Path, PathBuf};

use crate::key::{KeyFile, read_key_file};
use crate::{MasterKey, Result};

pub fn path(folder: &Path, fingerprint: &str) -> Result<PathBuf> {
    Ok(MasterKey::real_path(folder)?.with_file_name(format!("master.key.{fingerprint}.retired")))
}

/// The caller holds the database's write lock.
pub fn keep(folder: &Path, key: &MasterKey) -> Result<PathBuf> {
    let path = path(folder, &key.fingerprint())?;
    KeyFile::settled(key.clone()).save_as(&path)?;
    Ok(path)
}

/// The key of `folder` with this fingerprint, be it the current one or a former one.
pub fn find(folder: &Path, fingerprint: &str) -> Result<MasterKey> {
    // The fingerprint comes from a copy, so it is checked before it becomes part of a path.
    let former = hex::decode(fingerprint).is_ok().then(|| path(folder, fingerprint)).transpose()?;
    let file = match former.filter(|former| former.exists()) {
        Some(former) => KeyFile::parse(&read_key_file(&former)?, &former)?,
        None => KeyFile::load(folder)?,
    };
    file.select(fingerprint).cloned()
}
