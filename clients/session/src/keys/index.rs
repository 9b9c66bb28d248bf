//! Finding a sub-agent's key by its address, without reading every key file.
//!
//! `by-address/ADDRESS` holds `MAKER/NAME`. An entry only says where to look: the key file there
//! decides, so a missing, stale or damaged entry costs time and nothing else.

use std::path::PathBuf;

use fuin_sdk::Pubkey;

use super::{Keys, Saved, name, read};
use crate::{Result, files};

/// More than a tree of intents can have. It ends a cycle of makers.
const MAX_GENERATIONS: usize = 16;

impl Keys {
    pub(super) fn index(&self, address: &Pubkey, maker: &Pubkey, name: &str) -> Result<()> {
        files::create(&self.entry(address), format!("{maker}/{name}\n").as_bytes())?;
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
