//! Which entries a running call is working on. The system frees a lease when its process dies.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
};

use fuin_io::files;

use crate::{Error, Result};

pub struct Lease {
    _file: File,
    path: PathBuf,
}

impl Lease {
    /// Waits until nobody else holds the entry.
    pub fn wait(folder: &Path, id: &[u8]) -> Result<Self> {
        let path = path(folder, id);
        loop {
            let file = files::lock(&path)?;
            if !is_removed(&file) {
                return Ok(Self { _file: file, path });
            }
        }
    }

    /// `None` if somebody holds the entry, or has only just let go of it.
    pub fn try_take(folder: &Path, id: &[u8]) -> Result<Option<Self>> {
        let path = path(folder, id);
        let file = files::touch(&path)?;
        match file.try_lock() {
            Ok(()) if !is_removed(&file) => Ok(Some(Self { _file: file, path })),
            Ok(()) | Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::io(&path, cause)),
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // Only on Unix can a waiter tell that it has locked a removed file. One left over is harmless.
        if cfg!(unix) {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}

fn path(folder: &Path, id: &[u8]) -> PathBuf {
    folder.join("leases").join(hex::encode(id))
}

#[cfg(unix)]
fn is_removed(file: &File) -> bool {
    file.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::nlink(&it) == 0)
}

#[cfg(not(unix))]
fn is_removed(_: &File) -> bool {
    false
}
