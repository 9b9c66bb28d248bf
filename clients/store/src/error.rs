use std::io;
use std::path::{Path, PathBuf};

use fuin_codes::Code;
use fuin_io::files::FileError;
use fuin_io::sqlite::Fault;

pub type Result<T> = std::result::Result<T, Error>;

/// No message repeats a label, a tag, a body or a key, so any of them may be logged.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Other users can reach the master key (mode {mode:03o}). Run: chmod 600 {path:?}")]
    KeyExposed { path: PathBuf, mode: u32 },
    #[error(
        "The master key {0:?} is missing, and the records need it. \
         Restore it from its backup."
    )]
    KeyMissing(PathBuf),
    #[error("{path:?} is not a master key or a key backup: {why}.")]
    KeyMalformed { path: PathBuf, why: &'static str },
    #[error(
        "There is already a different master key ({0}). Replacing it moves the records under \
         the imported key. The Base payer's address changes with it, and the old key file is kept."
    )]
    KeyExists(String),
    #[error(
        "These records were sealed under master key {needed}, not {held}. \
         Use the backup of key {needed}."
    )]
    WrongKey { needed: String, held: String },
    #[error("The passphrase does not open this backup, or the file was changed.")]
    WrongPassphrase,
    #[error("A passphrase needs at least {0} characters.")]
    WeakPassphrase(usize),
    #[error("There is no {what} with the id {id}.")]
    NotFound { what: &'static str, id: String },
    #[error(
        "Record {0} cannot be decrypted: its stored bytes were changed. \
         Import a copy, or delete and purge it."
    )]
    Damaged(String),
    #[error(
        "Record {0} in the copy cannot be decrypted, so nothing was imported. Use another copy."
    )]
    DamagedCopy(String),
    #[error("Record {0} was changed by another process meanwhile. Try again.")]
    Conflict(String),
    #[error("The record holds {size} bytes, and the limit is {limit}. Split it.")]
    TooLarge { size: usize, limit: usize },
    #[error("{0}")]
    Invalid(String),
    #[error(
        "{path:?} has format version {found}, and this Fuin reads version {known}. Upgrade Fuin."
    )]
    NewerFormat { path: PathBuf, found: u32, known: u32 },
    #[error("{0:?} is not a Fuin store.")]
    NotAStore(PathBuf),
    #[error("{0:?} already exists. Choose another name, or move it away.")]
    FileExists(PathBuf),
    #[error("{path:?}: {source}")]
    Io { path: PathBuf, source: io::Error },
    #[error("The store's database failed: {0}")]
    Database(#[from] rusqlite::Error),
}

impl Error {
    /// A name that scripts can rely on.
    pub fn code(&self) -> Code {
        match self {
            Self::KeyExposed { .. } => Code::MasterKeyExposed,
            Self::KeyMissing(_) => Code::MasterKeyMissing,
            Self::KeyMalformed { .. } => Code::MasterKeyMalformed,
            Self::KeyExists(_) => Code::MasterKeyExists,
            Self::WrongKey { .. } => Code::WrongMasterKey,
            Self::WrongPassphrase => Code::WrongPassphrase,
            Self::WeakPassphrase(_) => Code::WeakPassphrase,
            Self::NotFound { .. } => Code::RecordNotFound,
            Self::Damaged(_) | Self::DamagedCopy(_) => Code::DecryptionFailed,
            Self::Conflict(_) => Code::RecordConflict,
            Self::TooLarge { .. } => Code::RecordTooLarge,
            Self::Invalid(_) => Code::InvalidRecord,
            Self::NewerFormat { .. } => Code::NewerFormat,
            Self::NotAStore(_) => Code::NotAStore,
            Self::FileExists(_) => Code::FileExists,
            Self::Io { .. } | Self::Database(_) => Code::StoreFailed,
        }
    }

    pub(crate) fn in_copy(self) -> Self {
        if let Self::Damaged(id) = self { Self::DamagedCopy(id) } else { self }
    }

    pub(crate) fn database(path: &Path) -> impl Fn(Fault) -> Self {
        |fault| match fault {
            Fault::Newer { found, known } => Self::NewerFormat { path: path.into(), found, known },
            Fault::Foreign | Fault::Emptied => Self::NotAStore(path.into()),
            Fault::Sqlite(cause) => Self::Database(cause),
            other => Self::Io { path: path.into(), source: io::Error::other(other) },
        }
    }

    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        |source| match source.kind() {
            io::ErrorKind::AlreadyExists => Self::FileExists(path.into()),
            _ => Self::Io { path: path.into(), source },
        }
    }
}

impl From<FileError> for Error {
    fn from(FileError { path, cause }: FileError) -> Self {
        Self::io(&path)(cause)
    }
}
