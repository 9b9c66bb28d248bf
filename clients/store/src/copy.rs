//! Copies for somewhere less trusted. A copy is a store's database, without its key.

use std::path::Path;

use fuin_io::files::Draft;
use rusqlite::{Connection, OpenFlags};

use crate::database::{self, HOST_COPY, STORE};
use crate::key::{KeyFile, Unlocked};
use crate::sealed::Sealed;
use crate::{Content, Entry, Error, MasterKey, Record, Result, Store, nested, paths, retired};

const READ_ONLY: OpenFlags = OpenFlags::SQLITE_OPEN_READ_ONLY;

/// What a copy holds.
#[derive(Debug, PartialEq, Eq)]
pub struct Exported {
    /// Of every store in it, deleted ones included.
    pub records: usize,
    /// How many nested stores.
    pub nested: usize,
    /// Of the master key that opens it.
    pub fingerprint: String,
}

/// What an import did with the copy's records.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Merged {
    pub added: usize,
    /// The copy's revision was later, or the record here was damaged.
    pub replaced: usize,
    /// The record here was as recent, or more so.
    pub kept: usize,
}

/// A copy that is being read, in one transaction.
struct Source {
    db: Connection,
    key: Unlocked,
    /// The nested stores, all of whose records have been seen to decrypt.
    nested: Vec<(String, Unlocked)>,
}

impl Source {
    fn open(folder: &Path, path: &Path, key: Option<MasterKey>) -> Result<Self> {
        let (db, is_hosts) = match database::open(path, &STORE, READ_ONLY) {
            Err(Error::NotAStore(_)) => (database::open(path, &HOST_COPY, READ_ONLY)?, true),
            db => (db?, false),
        };
        db.execute_batch("BEGIN")?;
        let fingerprint = database::fingerprint(&db)?;
        let key: Unlocked = match key {
            Some(key) => KeyFile::settled(key).select(&fingerprint)?.clone().into(),
            None => retired::find(folder, &fingerprint)?.into(),
        };
        let nested = if is_hosts { nested::verified(&db, &key.master)? } else { Vec::new() };
        Ok(Self { db, key, nested })
    }
}

impl Store {
    /// Writes a consistent copy of this store, and of each one under `users`, to a new file.
    pub fn export(&mut self, path: &Path) -> Result<Exported> {
        if path.exists() {
            return Err(Error::FileExists(path.into()));
        }
        let draft = Draft::new(path, &[])?;
        let name = std::path::absolute(draft.path()).map_err(Error::io(path))?;
        let source = database::open(&paths::database(&self.folder), &STORE, READ_ONLY)?;
        source.execute("VACUUM INTO CAST(? AS TEXT)", [name.as_os_str().as_encoded_bytes()])?;

        let mut copy = database::open(draft.path(), &STORE, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let fingerprint = database::fingerprint(&copy)?;
        let mut records = copy.query_row("SELECT count(*) FROM records", [], |row| row.get(0))?;
        let names = nested::names(&self.folder)?;
        if !names.is_empty() {
            database::add_nested_tables(&copy)?;
            let host = retired::find(&self.folder, &fingerprint)?;
            let transaction = copy.transaction()?;
            for name in &names {
                records += nested::export(&transaction, &self.folder, name, &host)?;
            }
            transaction.commit()?;
        }
        drop(copy);
        draft.create()?;
        Ok(Exported { records, nested: names.len(), fingerprint })
    }

    /// As [`open`](Self::open), before [`import`](Self::import). A folder with no master key gets one
    /// only if the whole copy decrypts, since the owner's next step may be to install their own.
    pub fn open_to_import(folder: &Path, path: &Path, key: Option<&MasterKey>) -> Result<Self> {
        if !MasterKey::path(folder).exists() {
            let Source { db, key, .. } = Source::open(folder, path, key.cloned())?;
            let mut statement = db.prepare(&database::select_sealed(""))?;
            for sealed in statement.query_map([], database::sealed)? {
                sealed?.open(&key).map_err(Error::in_copy)?;
            }
        }
        Self::open(folder)
    }

    /// Merges a copy into this store and those under `users`, or nothing if any record fails to
    /// decrypt. `key` opens a copy that none of this folder's keys, current or former, was used for.
    /// `admit` gives the content to keep for each record that is taken.
    pub fn import(
        &mut self,
        path: &Path,
        key: Option<MasterKey>,
        mut admit: impl FnMut(Record) -> Result<Content>,
    ) -> Result<Merged> {
        let own = paths::database(&self.folder).canonicalize().map_err(Error::io(&self.folder))?;
        if path.canonicalize().map_err(Error::io(path))? == own {
            return Err(Error::Invalid("That file is this store itself, not a copy.".into()));
        }
        let Source { db: copy, key: theirs, nested: stores } =
            Source::open(&self.folder, path, key)?;

        let mut merged = Merged::default();
        let mut statement = copy.prepare(&database::select_sealed("ORDER BY seq"))?;
        self.merge(statement.query_map([], database::sealed)?, &theirs, &mut admit, &mut merged)?;
        for (name, theirs) in stores {
            let mut statement = nested::records(&copy)?;
            let records = statement.query_map([&name], database::sealed)?;
            nested::restore(&self.folder, &name, &theirs.master)?.merge(
                records,
                &theirs,
                &mut admit,
                &mut merged,
            )?;
        }
        Ok(merged)
    }

    fn merge(
        &mut self,
        records: impl Iterator<Item = rusqlite::Result<Sealed>>,
        theirs: &Unlocked,
        admit: &mut impl FnMut(Record) -> Result<Content>,
        merged: &mut Merged,
    ) -> Result<()> {
        self.write(|db, ours| {
            for sealed in records {
                let record = sealed?.open(theirs).map_err(Error::in_copy)?;
                match database::read(db, &record.entry.id)?.map(|here| here.open(ours)) {
                    Some(Ok(here)) if here.entry.revision >= record.entry.revision => {
                        merged.kept += 1;
                        continue;
                    }
                    Some(_) => merged.replaced += 1,
                    None => merged.added += 1,
                }
                let (entry, content) = (record.entry.clone(), admit(record)?);
                let entry = Entry { size: content.body().len() as u32, ..entry };
                database::write(db, &Sealed::new(ours, entry, &content)?)?;
            }
            Ok(())
        })
    }
}
