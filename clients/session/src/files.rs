//! [`fuin_io::files`], with this crate's error.

use std::{fs::File, path::Path};

use fuin_io::files;

use crate::Result;

pub fn read_text(path: &Path) -> Result<Option<String>> {
    Ok(files::read_text(path)?)
}

pub fn create_folder(path: &Path) -> Result<()> {
    Ok(files::create_folder(path)?)
}

pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    Ok(files::replace(path, content)?)
}

pub fn create(path: &Path, content: &[u8]) -> Result<bool> {
    Ok(files::create(path, content)?)
}

pub fn touch(path: &Path) -> Result<File> {
    Ok(files::touch(path)?)
}

pub fn lock(path: &Path) -> Result<File> {
    Ok(files::lock(path)?)
}
