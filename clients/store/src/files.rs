//! Files that only their owner can read, and that appear whole or not at all.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{ErrorKind, Read, Write};
use std::path::Path;

use tempfile::{Builder, TempPath};
use zeroize::Zeroizing;

use crate::{Error, Result};

/// No key file comes near this, so a wrong path cannot fill the memory.
const MAX_KEY_FILE_BYTES: usize = 16 * 1024;

pub fn make_folder(folder: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(Error::io(folder))
}

/// A 0600 file beside its destination, removed if it is dropped before it is put in place.
pub struct Draft<'a> {
    pub path: TempPath,
    destination: &'a Path,
}

impl<'a> Draft<'a> {
    pub fn new(destination: &'a Path, bytes: &[u8]) -> Result<Self> {
        Self::named(&Builder::new(), destination, bytes)
    }

    /// For a writer that holds a lock. The name is always the same, so a draft that a crash left
    /// behind, with a retired key in it, is gone after the next.
    pub fn exclusive(destination: &'a Path, bytes: &[u8]) -> Result<Self> {
        const NAME: &str = ".draft";
        // If it is there and cannot be removed, creating it fails next.
        let _ = std::fs::remove_file(folder_of(destination).join(NAME));
        Self::named(Builder::new().prefix(NAME).rand_bytes(0), destination, bytes)
    }

    fn named(name: &Builder, destination: &'a Path, bytes: &[u8]) -> Result<Self> {
        // The library's own message would name the draft, which the user never asked for.
        let mut file = name.tempfile_in(folder_of(destination)).map_err(|cause| {
            Error::io(folder_of(destination))(match cause.kind() {
                ErrorKind::NotFound => std::io::Error::new(ErrorKind::NotFound, "no such folder"),
                kind => kind.into(),
            })
        })?;
        file.write_all(bytes).map_err(Error::io(destination))?;
        Ok(Self { path: file.into_temp_path(), destination })
    }

    /// Fails with [`Error::FileExists`] if the destination is taken.
    pub fn create(self) -> Result<()> {
        self.place(|path, destination| path.persist_noclobber(destination))
    }

    pub fn replace(self) -> Result<()> {
        self.place(|path, destination| path.persist(destination))
    }

    fn place(
        self,
        rename: fn(TempPath, &Path) -> std::result::Result<(), tempfile::PathPersistError>,
    ) -> Result<()> {
        let steps = || {
            OpenOptions::new().write(true).open(&self.path)?.sync_all()?;
            rename(self.path, self.destination)?;
            // The rename itself survives a power cut only once the folder is on the disk.
            #[cfg(unix)]
            File::open(folder_of(self.destination))?.sync_all()?;
            Ok(())
        };
        steps().map_err(Error::io(self.destination))
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The bytes of a key file, less the byte-order mark that some editors add.
pub(crate) fn read_key_file(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(MAX_KEY_FILE_BYTES));
    File::open(path)
        .and_then(|file| file.take(MAX_KEY_FILE_BYTES as u64).read_to_end(&mut bytes))
        .map_err(Error::io(path))?;
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    Ok(bytes)
}

#[cfg(unix)]
pub(crate) fn require_private(path: &Path) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;

    let mode = path.metadata().map_err(Error::io(path))?.permissions().mode() & 0o777;
    if mode & 0o077 == 0 { Ok(()) } else { Err(Error::KeyExposed { path: path.into(), mode }) }
}

/// Elsewhere the user's data folder is private by its access list.
#[cfg(not(unix))]
pub(crate) fn require_private(_: &Path) -> Result<()> {
    Ok(())
}
