//! The two files of a store's folder.

use std::path::{Path, PathBuf};

pub fn database(folder: &Path) -> PathBuf {
    folder.join("store.db")
}

pub fn master_key(folder: &Path) -> PathBuf {
    folder.join("master.key")
}
