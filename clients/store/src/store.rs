//! Opening a store, and reading and writing one record at a time.

use std::borrow::Borrow;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::key::{KeyFile, Unlocked};
use crate::record::parse_id;
use crate::sealed::Sealed;
use crate::{Content, Entry, Error, Kind, MasterKey, Record, Result, database, paths};
use fuin_io::random;

pub struct Store {
    pub(crate) folder: PathBuf,
    db: Connection,
    key: Unlocked,
}

impl Store {
    /// Opens the store in `folder`, making it and its master key on first use.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut store = Self::connect(folder, MasterKey::open(folder)?)?;
        if KeyFile::load(folder)?.next.is_some() {
            store.settle_key()?;
        }
        store.read(|_, _| Ok(()))?;
        Ok(store)
    }

    pub(crate) fn connect(folder: &Path, key: MasterKey) -> Result<Self> {
        let path = paths::database(folder);
        if !path.exists() {
            match database::create(&path, &key.fingerprint()) {
                Ok(()) | Err(Error::FileExists(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let db = database::open(&path, &database::STORE, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        Ok(Self { folder: folder.into(), db, key: key.into() })
    }

    /// The key that the records are sealed under now.
    pub fn master_key(&mut self) -> Result<MasterKey> {
        self.read(|_, _| Ok(()))?;
        Ok(self.key.master.clone())
    }

    pub fn insert(&mut self, kind: Kind, content: &Content) -> Result<Entry> {
        self.write(|db, key| insert(db, key, kind, content))
    }

    /// Adds many records in one transaction: all of them, or none.
    pub fn insert_all(
        &mut self,
        kind: Kind,
        contents: impl IntoIterator<Item = impl Borrow<Content>>,
    ) -> Result<()> {
        self.write(|db, key| {
            let mut contents = contents.into_iter();
            contents.try_for_each(|content| insert(db, key, kind, content.borrow()).map(drop))
        })
    }

    pub fn fetch(&mut self, kind: Kind, id: &str) -> Result<Record> {
        self.read(|db, key| find(db, kind, id, false)?.open(key))
    }

    /// Replaces the content of the record that was read as `seen`, unless it has changed since.
    pub fn update(&mut self, seen: &Entry, content: &Content) -> Result<Entry> {
        self.write(|db, key| {
            let entry = find(db, seen.kind, &seen.id, false)?.entry;
            if entry != *seen {
                return Err(Error::Conflict(entry.id));
            }
            revise(db, key, entry, content)
        })
    }

    /// Hides a record. It can be restored until the next [`purge`](Self::purge).
    pub fn delete(&mut self, kind: Kind, id: &str) -> Result<Entry> {
        self.write(|db, key| {
            let sealed = find(db, kind, id, false)?;
            let entry = Entry { deleted: true, ..sealed.entry.clone() };
            match sealed.open(key) {
                Ok(record) => revise(db, key, entry, &record.content),
                // A damaged record cannot be sealed again, and must still be removable.
                Err(_) => {
                    database::write(db, &Sealed { entry: entry.clone(), ..sealed })?;
                    Ok(entry)
                }
            }
        })
    }

    pub fn restore(&mut self, kind: Kind, id: &str) -> Result<Entry> {
        self.write(|db, key| {
            let Record { entry, content } = find(db, kind, id, true)?.open(key)?;
            revise(db, key, Entry { deleted: false, ..entry }, &content)
        })
    }

    /// Overwrites and removes every deleted record, and says how many there were.
    pub fn purge(&mut self) -> Result<usize> {
        self.write(|db, _| {
            db.execute(
                "DELETE FROM bodies WHERE seq IN (SELECT seq FROM records WHERE deleted)",
                [],
            )?;
            Ok(db.execute("DELETE FROM records WHERE deleted", [])?)
        })
    }

    pub(crate) fn read<T>(&mut self, work: impl Work<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    pub(crate) fn write<T>(&mut self, work: impl Work<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, work)
    }

    /// Checks the key inside each transaction, because another process may have rotated it.
    fn transact<T>(&mut self, behavior: TransactionBehavior, work: impl Work<T>) -> Result<T> {
        let transaction = self.db.transaction_with_behavior(behavior)?;
        let fingerprint = database::fingerprint(&transaction)?;
        if fingerprint != self.key.fingerprint {
            self.key = KeyFile::load(&self.folder)?.select(&fingerprint)?.clone().into();
        }
        let result = work(&transaction, &self.key)?;
        transaction.commit()?;
        Ok(result)
    }
}

/// The inside of a transaction, given the key that the heads are under.
pub(crate) trait Work<T>: FnOnce(&Connection, &Unlocked) -> Result<T> {}
impl<T, F: FnOnce(&Connection, &Unlocked) -> Result<T>> Work<T> for F {}

fn find(db: &Connection, kind: Kind, id: &str, deleted: bool) -> Result<Sealed> {
    let id = parse_id(id)?;
    let what = if deleted { "deleted record" } else { kind.noun() };
    database::read(db, &id)?
        .filter(|sealed| sealed.entry.kind == kind && sealed.entry.deleted == deleted)
        .ok_or(Error::NotFound { what, id })
}

fn insert(db: &Connection, key: &Unlocked, kind: Kind, content: &Content) -> Result<Entry> {
    let (id, now) = (hex::encode(random::<16>()), now());
    let entry =
        Entry { id, kind, revision: 0, size: 0, created_at: now, updated_at: now, deleted: false };
    revise(db, key, entry, content)
}

fn revise(db: &Connection, key: &Unlocked, entry: Entry, content: &Content) -> Result<Entry> {
    let entry = Entry {
        revision: entry.revision.saturating_add(1),
        size: content.body.len() as u32,
        updated_at: now(),
        ..entry
    };
    let sealed = Sealed::new(key, entry, content)?;
    database::write(db, &sealed)?;
    Ok(sealed.entry)
}

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64)
}
