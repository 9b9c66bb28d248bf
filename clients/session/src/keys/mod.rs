//! Named keys on disk.
//!
//! `keys/NAME.json` is a key that the user made or imported. `keys/made-by/ADDRESS/NAME.json` is a
//! sub-agent's key, filed under the agent that made it. `keys/version` is the layout's version.
//! `keys/by-address/` is an index of the sub-agents' keys, which can be deleted.

mod index;
mod key;

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use fuin_sdk::Pubkey;
pub use key::{Key, Origin};

use crate::{Code, Error, Result, files, text::quoted};

const VERSION: u32 = 1;
const MADE_BY: &str = "made-by";

/// One key folder.
#[derive(Clone, Debug)]
pub struct Keys {
    folder: PathBuf,
}

/// A key in the folder, and the agent that made it if it is a sub-agent's.
#[derive(Clone, Debug)]
pub struct Saved {
    pub name: String,
    pub key: Key,
    pub made_by: Option<Pubkey>,
}

/// A key's name in its saved form, if `text` is one. It is shorter than any address.
pub fn name(text: &str) -> Option<String> {
    let name = text.trim().to_ascii_lowercase();
    let valid = name.len() < 32
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    (valid && !(cfg!(windows) && is_device(&name))).then_some(name)
}

/// Windows opens a device for these names, whatever the file's folder and extension.
fn is_device(name: &str) -> bool {
    matches!(name, "aux" | "con" | "nul" | "prn")
        || matches!(
            name.as_bytes(),
            [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
        )
}

impl Keys {
    /// The keys under a Fuin home, or under one hosted user's folder.
    pub fn under(folder: &Path) -> Self {
        Self { folder: folder.join("keys") }
    }

    /// Saves a key under a new name. Saving the same key again is harmless; none is ever replaced.
    pub fn save(&self, name: &str, key: &Key) -> Result<Key> {
        let saved = self.keep(None, name, key)?;
        if saved.address() != key.address() {
            let message = format!(
                "A key named {} exists already, with address {}. Choose another name.",
                quoted(name),
                saved.address()
            );
            return Err(Error::new(Code::KeyExists, message));
        }
        Ok(saved)
    }

    /// The key of this name, made now if there is none. With a `maker` it is that agent's sub-agent.
    pub fn get_or_create(&self, maker: Option<&Pubkey>, name: &str) -> Result<Key> {
        self.keep(maker, name, &Key::generate())
    }

    /// Saves `key` as a sub-agent of `maker` unless the name is taken, and returns the name's key.
    pub(crate) fn save_sub_agent(&self, maker: &Pubkey, name: &str, key: &Key) -> Result<Key> {
        self.keep(Some(maker), name, key)
    }

    /// The user's own key of this name, not counting sub-agents.
    pub fn get(&self, text: &str) -> Result<Option<Key>> {
        self.check_version()?;
        name(text).map_or(Ok(None), |name| read(&self.folder, &name))
    }

    /// The sub-agent with this name, whoever made it, or any key with this address.
    pub fn find(&self, text: &str) -> Result<Option<Key>> {
        match name(text) {
            Some(name) => self.only(text, self.sub_agents_named(&name)?),
            None if text.trim().parse::<Pubkey>().is_ok() => self.only(text, self.list()?),
            None => Ok(None),
        }
    }

    /// The sub-agent of `agent` with this name or address.
    pub fn find_sub_agent(&self, agent: &Pubkey, text: &str) -> Result<Option<Key>> {
        let candidates = match (name(text), text.trim().parse()) {
            (Some(name), _) => Some(self.sub_agents_named(&name)?),
            (None, Ok(address)) => self.indexed(&address).map(|saved| vec![saved]),
            (None, Err(_)) => Some(Vec::new()),
        };
        // Only what the index cannot place takes a walk through the whole swarm.
        match candidates {
            Some(found) if found.iter().all(|it| self.is_indexed_under(it, agent)) => {
                self.only(text, found)
            }
            _ => self.only(text, self.sub_agents(agent)?),
        }
    }

    /// Every key: the user's own by name, then the sub-agents.
    pub fn list(&self) -> Result<Vec<Saved>> {
        let mut all = self.made_by(None)?;
        for maker in self.makers()? {
            all.extend(self.made_by(Some(maker))?);
        }
        Ok(all)
    }

    /// The names and addresses of the user's own keys. One that cannot be read is left out.
    pub fn addresses(&self) -> Vec<(String, Pubkey)> {
        let files = entries(&self.folder).unwrap_or_default();
        let names = files.iter().filter_map(|file| name(file.strip_suffix(".json")?));
        names
            .filter_map(|name| read(&self.folder, &name).ok()?.map(|key| (name, key.address())))
            .collect()
    }

    /// The sub-agents that `agent` made, those that they made, and so on.
    pub fn sub_agents(&self, agent: &Pubkey) -> Result<Vec<Saved>> {
        let mut unvisited: HashSet<_> = self.makers()?.into_iter().collect();
        let (mut all, mut next) = (Vec::new(), vec![*agent]);
        while let Some(maker) = next.pop() {
            if unvisited.remove(&maker) {
                let made = self.made_by(Some(maker))?;
                next.extend(made.iter().map(|saved| saved.key.address()));
                all.extend(made);
            }
        }
        Ok(all)
    }

    fn makers(&self) -> Result<Vec<Pubkey>> {
        self.check_version()?;
        Ok(entries(&self.folder.join(MADE_BY))?.iter().filter_map(|it| it.parse().ok()).collect())
    }

    pub(crate) fn sub_agents_named(&self, name: &str) -> Result<Vec<Saved>> {
        let mut found = Vec::new();
        for maker in self.makers()? {
            let key = read(&self.folder_of(Some(&maker)), name)?;
            found.extend(key.map(|key| Saved { name: name.into(), key, made_by: Some(maker) }));
        }
        Ok(found)
    }

    fn only(&self, text: &str, mut keys: Vec<Saved>) -> Result<Option<Key>> {
        let (name, address) = (name(text), text.trim().parse::<Pubkey>().ok());
        keys.retain(|it| Some(&it.name) == name.as_ref() || Some(it.key.address()) == address);
        if keys.len() > 1 && address.is_none() {
            let choices: Vec<_> = keys.iter().map(|it| it.key.address().to_string()).collect();
            let message = format!(
                "Several sub-agents are named {}. Give one's address instead: {}.",
                quoted(text),
                choices.join(", ")
            );
            return Err(Error::new(Code::AmbiguousKey, message));
        }
        Ok(keys.pop().map(|saved| saved.key))
    }

    fn made_by(&self, made_by: Option<Pubkey>) -> Result<Vec<Saved>> {
        self.check_version()?;
        let folder = self.folder_of(made_by.as_ref());
        let mut found = Vec::new();
        for name in entries(&folder)?.iter().filter_map(|file| name(file.strip_suffix(".json")?)) {
            found.extend(read(&folder, &name)?.map(|key| Saved { name, key, made_by }));
        }
        Ok(found)
    }

    /// Saves `key` unless the name is taken, and returns whichever key has the name now.
    fn keep(&self, maker: Option<&Pubkey>, text: &str, key: &Key) -> Result<Key> {
        let name = name(text).ok_or_else(|| {
            let rule = "Use up to 31 letters, digits, - and _, starting with a letter or digit.";
            Error::new(Code::InvalidKeyName, format!("{} cannot name a key. {rule}", quoted(text)))
        })?;
        self.check_version()?;
        let folder = self.folder_of(maker);
        if let Some(existing) = read(&folder, &name)? {
            return Ok(existing);
        }
        files::create(&self.folder.join("version"), format!("{VERSION}\n").as_bytes())?;
        if let Some(maker) = maker {
            self.index(&key.address(), maker, &name)?;
        }
        let path = folder.join(format!("{name}.json"));
        files::create(&path, key.file_content().as_bytes())?;
        read(&folder, &name)?.ok_or_else(|| Error::io(&path, "it vanished after being saved."))
    }

    fn folder_of(&self, maker: Option<&Pubkey>) -> PathBuf {
        maker.map_or(self.folder.clone(), |maker| self.folder.join(MADE_BY).join(maker.to_string()))
    }

    fn check_version(&self) -> Result<()> {
        match files::read_text(&self.folder.join("version"))? {
            Some(found) if found.trim().parse() != Ok(VERSION) => {
                Err(Error::newer_format(&self.folder, found.trim(), VERSION))
            }
            _ => Ok(()),
        }
    }
}

fn read(folder: &Path, name: &str) -> Result<Option<Key>> {
    let path = folder.join(format!("{name}.json"));
    #[cfg(unix)]
    if fs::metadata(&path).is_ok_and(|it| std::os::unix::fs::MetadataExt::mode(&it) & 0o077 != 0) {
        let message = format!("Other users can read this key. Run: chmod 600 '{}'", path.display());
        return Err(Error::new(Code::KeyExposed, message));
    }
    Ok(Key::from_file(&path)?.map(|key| key.named(name)))
}

/// The names in a folder, sorted. A missing folder is empty.
fn entries(folder: &Path) -> Result<Vec<String>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let names = fs::read_dir(folder).and_then(|listing| {
        listing.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    });
    let mut names: Vec<String> = names.map_err(|cause| Error::io(folder, cause))?;
    names.sort();
    Ok(names)
}
