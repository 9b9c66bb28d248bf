//! Finding a sub-agent's key by its address, without reading every key file.
//!
//! `by-address/ADDRESS` holds `MAKER/NAME`. An entry only says where to look: the key file there
//! decides, so a missing, stale or damaged entry costs time and nothing else.

use std::{fs, io::ErrorKind, path::PathBuf};

use fuin_sdk::Pubkey;

use super::{Key, Keys, Saved, name, read};
use crate::Error;
use crate::{Result, files};

/// More than a tree of intents can have. It ends a cycle of makers.
const MAX_GENERATIONS: usize = 16;

impl Keys {
    pub(super) fn index(&self, address: &Pubkey, maker: &Pubkey, name: &str) -> Result<()> {
        files::create(&self.entry(address), format!("{maker}/{name}\n").as_bytes())?;
        Ok(())
    }

    /// Files a sub-agent's key under another maker. One that `from` did not make stays where it is,
    /// and so does one whose name `to` has used.
    pub(crate) fn refile(&self, key: &Key, from: &Pubkey, to: &Pubkey) -> Result<()> {
        let Some(name) = key.name().filter(|_| key.address() != *to) else { return Ok(()) };
        let folder = self.folder_of(Some(from));
        let is_it = |found: Key| found.address() == key.address();
        if !read(&folder, name)?.is_some_and(is_it) {
            return Ok(());
        }
        let remove = |path: PathBuf| match fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::io(&path, cause)),
            _ => Ok(()),
        };
        remove(self.entry(&key.address()))?;
        // Saved in its new place before it leaves the old, so that no crash loses it.
        if is_it(self.keep(Some(to), name, key)?) {
            remove(folder.join(format!("{name}.json")))?;
        }
        Ok(())
    }

    pub(super) fn indexed(&self, address: &Pubkey) -> Option<Saved> {
        self.check_version().ok()?;
        let entry = files::read_text(&self.entry(address)).ok()??;
        let (maker, text) = entry.split_once('/')?;
        let (maker, name) = (maker.parse().ok()?, name(text)?);
        let key = read(&self.folder_of(Some(&maker)), &name).ok()??;
        (key.address() == *address).then_some(Saved { name, key, made_by: Some(maker) })
    }

    /// Whether `agent` made this key, or the index shows that one of its sub-agents did.
    pub(super) fn is_indexed_under(&self, saved: &Saved, agent: &Pubkey) -> bool {
        let mut maker = saved.made_by;
        for _ in 0..MAX_GENERATIONS {
            match maker {
                Some(address) if address == *agent => return true,
                Some(address) => maker = self.indexed(&address).and_then(|saved| saved.made_by),
                None => break,
            }
        }
        false
    }

    fn entry(&self, address: &Pubkey) -> PathBuf {
        self.folder.join("by-address").join(address.to_string())
    }
}
