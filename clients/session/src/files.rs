//! Small private files, written so that a crash leaves the old content or the new.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use fuin_store::files::{Draft, folder_of, make_folder};

use crate::{Code, Error, Result};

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
    make_folder(path).map_err(failed)
}

/// Creates or replaces a file that only its owner can read.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    draft(path, content)?.replace().map_err(failed)
}

/// Creates a file that only its owner can read. Returns false, changing nothing, if it exists.
pub fn create(path: &Path, content: &[u8]) -> Result<bool> {
    match draft(path, content)?.create() {
        Err(fuin_store::Error::FileExists(_)) => Ok(false),
        created => created.map(|()| true).map_err(failed),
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

fn draft<'a>(path: &'a Path, content: &[u8]) -> Result<Draft<'a>> {
    create_folder(folder_of(path))?;
    Draft::new(path, content).map_err(failed)
}

fn failed(cause: fuin_store::Error) -> Error {
    match cause {
        fuin_store::Error::Io { path, source } => Error::io(&path, source),
        other => Error::new(Code::Io, other),
    }
}
