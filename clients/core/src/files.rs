//! Small private files, written so that a crash leaves the old content or the new.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// The most that [`read_text`] takes. Keys and config are far smaller.
const MAX_TEXT_BYTES: u64 = 1 << 20;

/// Reads a UTF-8 file without its byte-order mark. `None` means that there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let file = match File::open(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened.map_err(|cause| Error::io(path, cause))?,
    };
    let mut text = String::new();
    let length = file.take(MAX_TEXT_BYTES + 1).read_to_string(&mut text).map_err(|cause| {
        match cause.kind() {
            io::ErrorKind::InvalidData => Error::io(path, "not UTF-8 text. Save it as UTF-8."),
            _ => Error::io(path, cause),
        }
    })?;
    if length as u64 > MAX_TEXT_BYTES {
        return Err(Error::io(path, "larger than 1 MB, so it is not the file that Fuin expects."));
    }
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(Some(text))
}

/// Makes a folder, and any missing above it, that only its owner can enter.
pub fn create_folder(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(|cause| Error::io(path, cause))
}

/// Creates or replaces a file that only its owner can read.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    stage(path, content)?.persist(path).map_err(|cause| Error::io(path, cause.error))?;
    sync_folder(path)
}

/// Creates a file that only its owner can read. Returns false, changing nothing, if it exists.
pub fn create(path: &Path, content: &[u8]) -> Result<bool> {
    match stage(path, content)?.persist_noclobber(path) {
        Ok(_) => sync_folder(path).map(|()| true),
        Err(cause) if cause.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(cause) => Err(Error::io(path, cause.error)),
    }
}

/// Opens a file for writing as it is, or creates it empty and private.
pub fn touch(path: &Path) -> Result<File> {
    create_folder(folder_of(path))?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).write(true).open(path).map_err(|cause| Error::io(path, cause))
}

/// Waits for a lock among threads and processes. Dropping the file, or dying, releases it.
pub fn lock(path: &Path) -> Result<File> {
    let file = touch(path)?;
    file.lock().map_err(|cause| Error::io(path, cause))?;
    Ok(file)
}

fn stage(path: &Path, content: &[u8]) -> Result<NamedTempFile> {
    let folder = folder_of(path);
    create_folder(folder)?;
    let write = || {
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        Ok(file)
    };
    write().map_err(|cause: io::Error| Error::io(path, cause))
}

/// A rename survives a power cut only once its folder is flushed.
fn sync_folder(path: &Path) -> Result<()> {
    if cfg!(unix) {
        let folder = folder_of(path);
        File::open(folder).and_then(|it| it.sync_all()).map_err(|it| Error::io(folder, it))?;
    }
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
