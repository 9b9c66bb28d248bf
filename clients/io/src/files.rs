//! Files that only their owner can read, written so that a crash leaves the old content or the new.

use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile, PathPersistError, TempPath};

/// The most that [`read_text`] takes. Keys and config are far smaller.
const MAX_TEXT_BYTES: u64 = 1 << 20;

pub type Result<T> = std::result::Result<T, FileError>;

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl FileError {
    /// For `map_err`.
    pub fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self { path: path.into(), cause }
    }

    pub fn kind(&self) -> ErrorKind {
        self.cause.kind()
    }
}

/// Reads a UTF-8 file without its byte-order mark. `None` means that there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let failed = FileError::at(path);
    let invalid = |why| failed(io::Error::new(ErrorKind::InvalidData, why));
    let file = match File::open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened.map_err(&failed)?,
    };
    let mut bytes = Vec::new();
    if file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes).map_err(&failed)? as u64
        > MAX_TEXT_BYTES
    {
        return Err(invalid("larger than 1 MB, so it is not the file that was expected."));
    }
    let mut text =
        String::from_utf8(bytes).map_err(|_| invalid("not UTF-8 text. Save it as UTF-8."))?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(Some(text))
}

/// Makes a folder, and any missing above it, that only its owner can enter.
pub fn create_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(FileError::at(path))
}

/// Creates or replaces a private file, and its folder if need be.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    create_folder(folder_of(path))?;
    Draft::new(path, content)?.replace()
}

/// Creates a private file, and its folder if need be. Returns false, changing nothing, if it exists.
pub fn create(path: &Path, content: &[u8]) -> Result<bool> {
    create_folder(folder_of(path))?;
    match Draft::new(path, content)?.create() {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        created => created.map(|()| true),
    }
}

/// Removes a file, if there is one.
pub fn remove(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(FileError::at(path)),
    }
}

/// Opens a file for writing as it is, or creates it empty and private.
pub fn touch(path: &Path) -> Result<File> {
    create_folder(folder_of(path))?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).write(true).open(path).map_err(FileError::at(path))
}

/// Waits for a lock among threads and processes. Dropping the file, or dying, releases it.
pub fn lock(path: &Path) -> Result<File> {
    let file = touch(path)?;
    file.lock().map_err(FileError::at(path))?;
    Ok(file)
}

/// A file's permission bits, if they let other users reach it.
#[cfg(unix)]
pub fn exposed_mode(path: &Path) -> Result<Option<u32>> {
    use std::os::unix::fs::PermissionsExt;

    let mode = path.metadata().map_err(FileError::at(path))?.permissions().mode() & 0o777;
    Ok((mode & 0o077 != 0).then_some(mode))
}

/// Outside Unix, a user's data folder is private by its access list.
#[cfg(not(unix))]
pub fn exposed_mode(_: &Path) -> Result<Option<u32>> {
    Ok(None)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A private file beside its destination, removed if it is dropped before it is put in place.
pub struct Draft<'a> {
    file: NamedTempFile,
    destination: &'a Path,
}

impl<'a> Draft<'a> {
    /// The destination's folder must exist.
    pub fn new(destination: &'a Path, content: &[u8]) -> Result<Self> {
        Self::named(&Builder::new(), destination, content)
    }

    /// For a writer that holds a lock on the folder. The name is always the same, so a draft that a
    /// crash left behind, perhaps with a secret in it, is gone after the next.
    pub fn exclusive(destination: &'a Path, content: &[u8]) -> Result<Self> {
        const NAME: &str = ".draft";
        remove(&folder_of(destination).join(NAME))?;
        Self::named(Builder::new().prefix(NAME).rand_bytes(0), destination, content)
    }

    fn named(name: &Builder, destination: &'a Path, content: &[u8]) -> Result<Self> {
        let folder = folder_of(destination);
        // The library's own message would name the draft, which the user never asked for.
        let mut file = name.tempfile_in(folder).map_err(|cause| {
            FileError::at(folder)(match cause.kind() {
                ErrorKind::NotFound => io::Error::new(ErrorKind::NotFound, "no such folder"),
                kind => kind.into(),
            })
        })?;
        file.write_all(content).map_err(FileError::at(destination))?;
        Ok(Self { file, destination })
    }

    /// Where the draft is for now, for a library that writes by path.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Fails with [`ErrorKind::AlreadyExists`] if the destination is taken.
    pub fn create(self) -> Result<()> {
        self.place(|path, destination| path.persist_noclobber(destination))
    }

    pub fn replace(self) -> Result<()> {
        self.place(|path, destination| path.persist(destination))
    }

    fn place(
        self,
        rename: fn(TempPath, &Path) -> std::result::Result<(), PathPersistError>,
    ) -> Result<()> {
        let steps = || {
            self.file.as_file().sync_all()?;
            rename(self.file.into_temp_path(), self.destination)?;
            // The rename itself survives a power cut only once the folder is on the disk.
            #[cfg(unix)]
            File::open(folder_of(self.destination))?.sync_all()?;
            Ok(())
        };
        steps().map_err(FileError::at(self.destination))
    }
}

impl Write for Draft<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.as_file_mut().flush()
    }
}
