//! Looking after the encrypted store and its master key.
//!
//! These take paths and passphrases, so they are for the person at the terminal and have no tools.

use std::{
    fmt,
    path::{Path, PathBuf},
};

pub use fuin_store::MAX_BODY_BYTES;
use fuin_store::{
    Content, Exported, KeyExport, MasterKey, Merged, Record, Rotated, Store, WrappedKey,
};
use serde::Serialize;
use zeroize::Zeroizing;

use fuin_session::{Result, Session};

pub type Passphrase = Zeroizing<String>;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub key_file: PathBuf,
    /// Names the master key without revealing it.
    pub fingerprint: String,
    pub records: usize,
    pub strategies: usize,
    pub deleted: usize,
}

/// What a chore did.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Done {
    Checked { intact: usize },
    Purged { purged: usize },
    BackedUp { backup: PathBuf, fingerprint: String },
    KeyImported { fingerprint: String, retired: Option<PathBuf> },
    Rotated { fingerprint: String, records: usize, retired: PathBuf },
    Exported { copy: PathBuf, fingerprint: String, records: usize, users: usize },
    Imported { added: usize, replaced: usize, kept: usize, paused: usize },
}

pub fn open(session: &Session) -> Result<Store> {
    Ok(Store::open(session.folder())?)
}

/// The lines that follow a page, each after a line break.
pub fn page_footer(next: Option<&str>, damaged: &[String]) -> String {
    let more = next.map(|cursor| format!("\nThere are more: pass the cursor {cursor}."));
    let damaged =
        (!damaged.is_empty()).then(|| format!("\nCould not decrypt: {}.", damaged.join(", ")));
    more.into_iter().chain(damaged).collect()
}

pub fn status(session: &Session) -> Result<Status> {
    let mut store = open(session)?;
    let counts = store.counts()?;
    Ok(Status {
        key_file: MasterKey::path(session.folder()),
        fingerprint: store.master_key()?.fingerprint(),
        records: counts.data,
        strategies: counts.strategies,
        deleted: counts.deleted,
    })
}

/// Decrypts everything, and fails at the first record that is damaged.
pub fn check(session: &Session) -> Result<Done> {
    let mut intact = 0;
    open(session)?.for_each(|_| intact += 1)?;
    Ok(Done::Checked { intact })
}

pub fn purge(session: &Session) -> Result<Done> {
    Ok(Done::Purged { purged: open(session)?.purge()? })
}

pub fn back_up_key(session: &Session, file: &Path, passphrase: &str) -> Result<Done> {
    let key = open(session)?.master_key()?;
    WrappedKey::new(&key, passphrase)?.save(file)?;
    Ok(Done::BackedUp { backup: file.into(), fingerprint: key.fingerprint() })
}

/// `passphrase` is called only if the file needs one.
pub fn import_key(
    session: &Session,
    file: &Path,
    replace: bool,
    passphrase: impl FnOnce() -> Result<Passphrase>,
) -> Result<Done> {
    let key = read_key(file, passphrase)?;
    let retired = Store::install_key(session.folder(), &key, replace)?.retired;
    Ok(Done::KeyImported { fingerprint: key.fingerprint(), retired })
}

pub fn rotate(session: &Session) -> Result<Done> {
    let mut store = open(session)?;
    let Rotated { records, retired } = store.rotate()?;
    Ok(Done::Rotated { fingerprint: store.master_key()?.fingerprint(), records, retired })
}

pub fn export(session: &Session, file: &Path) -> Result<Done> {
    let Exported { records, nested: users, fingerprint } = open(session)?.export(file)?;
    Ok(Done::Exported { copy: file.into(), fingerprint, records, users })
}

/// `key_file` holds the key that the copy was made under, when that is not the current one.
/// `pause` gives the content of a record that must not arrive running, as a strategy must not.
pub fn import(
    session: &Session,
    file: &Path,
    key_file: Option<&Path>,
    passphrase: impl FnOnce() -> Result<Passphrase>,
    pause: impl Fn(&Record) -> Option<fuin_store::Result<Content>>,
) -> Result<Done> {
    let key = key_file.map(|key_file| read_key(key_file, passphrase)).transpose()?;
    let mut paused = 0;
    let mut store = Store::open_to_import(session.folder(), file, key.as_ref())?;
    let Merged { added, replaced, kept } = store.import(file, key, |record| {
        let content = pause(&record);
        paused += usize::from(content.is_some());
        content.unwrap_or(Ok(record.content))
    })?;
    Ok(Done::Imported { added, replaced, kept, paused })
}

fn read_key(file: &Path, passphrase: impl FnOnce() -> Result<Passphrase>) -> Result<MasterKey> {
    match KeyExport::read(file)? {
        KeyExport::Plain(key) => Ok(key),
        KeyExport::Wrapped(wrapped) => Ok(wrapped.open(&passphrase()?)?),
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key_file, fingerprint, records, strategies, deleted } = self;
        writeln!(f, "Master key {fingerprint}, in {}.", key_file.display())?;
        write!(f, "Records: {records}. Strategies: {strategies}. Deleted, not purged: {deleted}.")
    }
}

impl fmt::Display for Done {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Checked { intact } => write!(f, "Every record decrypts: {intact}."),
            Self::Purged { purged } => write!(f, "Deleted records wiped for good: {purged}."),
            Self::BackedUp { backup, fingerprint } => write!(
                f,
                "Wrote master key {fingerprint} to {}. Keep the file off this machine, and the \
                 passphrase apart from it.",
                backup.display()
            ),
            Self::KeyImported { fingerprint, retired: None } => {
                write!(f, "The master key is {fingerprint}.")
            }
            Self::KeyImported { fingerprint, retired: Some(retired) } => write!(
                f,
                "The master key is now {fingerprint}. The old one is in {}: keep it while its Base \
                 payer holds money.",
                retired.display()
            ),
            Self::Rotated { fingerprint, records, retired } => write!(
                f,
                "The master key is now {fingerprint}, and the Base payer is unchanged. Records \
                 moved: {records}.\nOlder backups no longer open this store. Make a new one.\nThe old key is in {}. Copies that were exported before \
                 now need it, so delete it only with them.",
                retired.display()
            ),
            Self::Exported { copy, fingerprint, records, users } => write!(
                f,
                "Wrote {}, which opens only with master key {fingerprint}. Records: {records}. Hosted \
                 users' stores: {users}.",
                copy.display()
            ),
            Self::Imported { added, replaced, kept, paused } => {
                write!(f, "Added {added}, replaced {replaced}, and kept {kept} as they were.")?;
                match paused {
                    0 => Ok(()),
                    _ => write!(
                        f,
                        "\nStrategies that arrived paused: {paused}. Check that each runs nowhere else, then resume it."
                    ),
                }
            }
        }
    }
}
