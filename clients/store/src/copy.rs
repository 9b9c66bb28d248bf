//! Copies for somewhere less trusted. A copy is a store's database, without its key.

use std::path::Path;

use rusqlite::OpenFlags;

use crate::files::Draft;
use crate::key::KeyFile;
use crate::sealed::Sealed;
use crate::{Content, Entry, Error, MasterKey, Record, Result, Store, database};

/// What an import did with the copy's records.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Merged {
    pub added: usize,
    /// The copy's revision was later, or the record here was damaged.
    pub replaced: usize,
    /// The record here was as recent, or more so.
    pub kept: usize,
}

impl Store {
    /// Writes a consistent copy to a new file, and counts its records, deleted ones included.
    pub fn export(&mut self, path: &Path) -> Result<usize> {
        if path.exists() {
            return Err(Error::FileExists(path.into()));
        }
        let draft = Draft::new(path, &[])?;
        let name = std::path::absolute(&draft.path).map_err(Error::io(path))?;
        let source = database::open(&database::path(&self.folder), READ_ONLY)?;
        source.execute("VACUUM INTO CAST(? AS TEXT)", [name.as_os_str().as_encoded_bytes()])?;
        let copy = database::open(&draft.path, READ_ONLY)?;
        let count = copy.query_row("SELECT count(*) FROM records", [], |row| row.get(0))?;
        drop(copy);
        draft.create()?;
        Ok(count)
    }

    /// Merges a copy into this store: all of it, or nothing if any record fails to decrypt. `key`
    /// opens a copy that was made under another master key, such as the one before a rotation.
    /// `admit` gives the content to keep for each record that is taken.
    pub fn import(
        &mut self,
        path: &Path,
        key: Option<MasterKey>,
        mut admit: impl FnMut(Record) -> Result<Content>,
    ) -> Result<Merged> {
        let own = database::path(&self.folder).canonicalize().map_err(Error::io(&self.folder))?;
        if path.canonicalize().map_err(Error::io(path))? == own {
            return Err(Error::Invalid("That file is this store itself, not a copy.".into()));
        }
        let mut copy = database::open(path, READ_ONLY)?;
        let copy = copy.transaction()?;
        let key = KeyFile::settled(key.map_or_else(|| self.master_key(), Ok)?);
        let theirs = key.select(&database::fingerprint(&copy)?)?.clone().into();

        self.write(|db, ours| {
            let mut merged = Merged::default();
            let mut statement = copy.prepare(&database::select_sealed("ORDER BY seq"))?;
            for sealed in statement.query_map([], database::sealed)? {
                let record = sealed?.open(&theirs).map_err(Error::in_copy)?;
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
            Ok(merged)
        })
    }
}

const READ_ONLY: OpenFlags = OpenFlags::SQLITE_OPEN_READ_ONLY;
