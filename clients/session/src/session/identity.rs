//! From what a caller typed to a key or an address.

use std::path::Path;

use fuin_sdk::Pubkey;

use crate::{
    Code, Error, Key, Result, Session, keys, secrets,
    text::{given, quoted},
};

impl Session {
    /// The agent key, or `NoKey`.
    pub fn agent(&self) -> Result<&Key> {
        self.agent.as_ref().ok_or_else(|| Error::new(Code::NoKey, "No agent key is set."))
    }

    pub fn has_agent(&self) -> bool {
        self.agent.is_some()
    }

    /// Acts as one of the agent's sub-agents, by name or address. `None` is the agent itself.
    pub fn acting_as(&self, sub_agent: Option<&str>) -> Result<Self> {
        given(sub_agent)
            .map_or(Ok(self.clone()), |text| Ok(self.with_agent(self.confined().key(text)?)))
    }

    /// The agent key, then every sub-agent key that it made.
    pub fn family(&self) -> Result<Vec<Key>> {
        let agent = self.agent()?;
        let made = self.keys().sub_agents(&agent.address())?;
        Ok([agent.clone()].into_iter().chain(made.into_iter().map(|saved| saved.key)).collect())
    }

    /// A key to sign with: a name or a keypair file, or when confined, the agent or a sub-agent.
    pub(crate) fn key(&self, text: &str) -> Result<Key> {
        secrets::refuse(text)?;
        if !self.confined {
            return self.any_key(text)?.ok_or_else(|| {
                let message = format!("{} is no key's name, and no file.", quoted(text));
                Error::new(Code::KeyNotFound, message)
            });
        }
        self.family_key(text)?.ok_or_else(|| {
            let family = self.family().unwrap_or_default();
            let names: Vec<_> = family.iter().skip(1).filter_map(Key::name).collect();
            let made = if names.is_empty() { "none yet".into() } else { names.join(", ") };
            let message =
                format!("{} is not a sub-agent that this agent made ({made}).", quoted(text));
            Error::new(Code::KeyNotFound, message)
        })
    }

    /// An address, a contact's or key's name or, unless confined, a keypair file.
    pub fn address(&self, text: &str) -> Result<Pubkey> {
        if let Ok(address) = text.trim().parse() {
            return Ok(address);
        }
        secrets::refuse(text)?;
        let own = if self.has_agent() { self.family_key(text)? } else { None };
        let contact = match self.contact(text) {
            // Stopping an agent by its key's name must work whatever has become of the notes.
            Err(_) if own.is_some() || self.keys().get(text)?.is_some() => None,
            contact => contact?,
        };
        if let Some(contact) = contact {
            let keys = [self.keys().get(text)?, own].into_iter().flatten();
            return keys.map(|key| key.address()).find(|key| *key != contact).map_or(
                Ok(contact),
                |key| {
                    let message = format!(
                        "{} names both the contact {contact} and the key {key}. Give the address.",
                        quoted(text)
                    );
                    Err(Error::new(Code::AmbiguousKey, message))
                },
            );
        }
        // An agent picks its sub-agents' names, so one must never stand in for a name of the user's.
        let key = match (self.keys().get(text)?, own) {
            (Some(named), Some(own)) if named.address() != own.address() => {
                let (text, named, own) = (quoted(text), named.address(), own.address());
                let message = format!("{text} names both {named} and {own}. Give the address.");
                return Err(Error::new(Code::AmbiguousKey, message));
            }
            (None, None) if !self.confined => self.any_key(text)?,
            (named, own) => named.or(own),
        };
        key.map(|key| key.address()).ok_or_else(|| {
            let message = format!(
                "{} is neither a Solana address nor a key's or contact's name.",
                quoted(text)
            );
            Error::new(Code::InvalidAddress, message)
        })
    }

    /// As [`Self::address`], for what is to get money or authority. An agent picks its sub-agents'
    /// names, so it could otherwise take one, such as "exchange", that someone believes to be a contact.
    pub fn beneficiary(&self, text: &str) -> Result<Pubkey> {
        let address = self.address(text)?;
        if self.confined
            || Path::new(text.trim()).is_file()
            || self.confined().address(text).is_ok()
        {
            return Ok(address);
        }
        let name = quoted(text.trim());
        let message = format!(
            "{name} is no key or contact of yours: an agent gave that name to {address}. To use it anyway, give the address."
        );
        Err(Error::new(Code::InvalidAddress, message))
    }

    /// For whoever stops `text`: a sentence about the sub-agents that this misses, because their name
    /// means a key or contact of the user's. It cannot fail, since nothing may stand in a stop's way.
    pub fn missed_namesakes(&self, text: &str) -> Option<String> {
        let name = keys::name(text).filter(|_| !self.confined)?;
        let (meant, shown) = (self.address(text).ok()?, quoted(&name));
        let found = match self.keys().sub_agents_named(&name) {
            Ok(found) => found,
            Err(cause) => {
                return Some(format!("A sub-agent may also be named {shown}. {}", cause.message));
            }
        };
        let others = found.iter().map(|saved| saved.key.address()).filter(|key| *key != meant);
        let others: Vec<_> = others.map(|key| key.to_string()).collect();
        (!others.is_empty()).then(|| {
            format!(
                "{shown} means {meant}. NOT stopped, though an agent gave it the same name: {}. To \
                 stop a sub-agent, give its address.",
                others.join(", ")
            )
        })
    }

    /// The address of one of the user's named keys.
    pub fn named_address(&self, name: &str) -> Result<Option<Pubkey>> {
        Ok(self.keys().get(name)?.map(|key| key.address()))
    }

    /// The key of the agent's sub-agent `name`, which is made if there is none.
    pub fn sub_agent_key(&self, name: &str) -> Result<Key> {
        self.save_sub_agent(name, &Key::generate())
    }

    /// Saves `key` as the agent's sub-agent `name`. If there is one already, that is returned instead.
    pub fn save_sub_agent(&self, name: &str, key: &Key) -> Result<Key> {
        self.keys().save_sub_agent(&self.agent()?.address(), name, key)
    }

    /// Lets the key that replaces `old` act as one of the sub-agents that `old` made.
    pub fn pass_sub_agent(&self, sub_agent: &Key, old: &Pubkey, new: &Pubkey) -> Result<()> {
        self.keys().refile(sub_agent, old, new)
    }

    /// The addresses of the named keys and of the agent, each with what it is.
    pub fn own_addresses(&self) -> Vec<(Pubkey, String)> {
        let named = self.keys().addresses().into_iter();
        let agent = self.agent.iter().map(|key| (key.address(), "this agent's key".into()));
        let contacts = self.contacts().unwrap_or_default().into_iter();
        let contacts = contacts.map(|it| (it.address, format!("the contact \"{}\"", it.name)));
        named
            .map(|(name, address)| (address, format!("the key \"{name}\"")))
            .chain(agent)
            .chain(contacts)
            .collect()
    }

    /// The names of this user's keys and, for the operator, of the hosted users by their agent keys.
    pub fn key_names(&self) -> Vec<(Pubkey, String)> {
        let mut names: Vec<_> =
            self.keys().addresses().into_iter().map(|(name, key)| (key, name)).collect();
        let users = std::fs::read_dir(self.home().join("users")).ok().filter(|_| !self.confined);
        for user in users.into_iter().flatten().flatten() {
            let name = format!("user {}", user.file_name().to_string_lossy());
            names.extend(
                keys::Keys::under(&user.path())
                    .addresses()
                    .into_iter()
                    .map(|(_, key)| (key, name.clone())),
            );
        }
        names
    }

    fn any_key(&self, text: &str) -> Result<Option<Key>> {
        let path = Path::new(text.trim());
        // Agents name their own sub-agents, so those come last.
        match self.keys().get(text)? {
            None if path.exists() && !path.is_dir() => Key::from_file(path),
            None => self.keys().find(text),
            found => Ok(found),
        }
    }

    pub fn family_key(&self, text: &str) -> Result<Option<Key>> {
        let agent = self.agent()?;
        let is_named = agent.name().is_some_and(|name| name.eq_ignore_ascii_case(text.trim()));
        if is_named || text.trim().parse() == Ok(agent.address()) {
            return Ok(Some(agent.clone()));
        }
        self.keys().find_sub_agent(&agent.address(), text)
    }
}
