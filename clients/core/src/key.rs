//! Making, importing and listing named keys.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    install::{Client, Server},
    sandbox,
};
use fuin_session::{Error, Home, Key, Operator, Result, keys::Keys};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct NewArgs {
    pub name: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct KeyInfo {
    pub name: String,
    pub address: String,
    /// For a sub-agent's key, the agent that made it.
    pub made_by: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct KeyList {
    pub keys: Vec<KeyInfo>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct HandedOff {
    pub name: String,
    pub address: String,
    /// A `FUIN_HOME` that holds this key and no other.
    pub home: PathBuf,
    /// How an MCP client starts a server there.
    pub server: Server,
}

pub fn new(session: &Operator, args: NewArgs) -> Result<KeyInfo> {
    import(session, &args.name, &Key::generate())
}

/// Saves a key that the front end has read. It takes no `Args`, because a key is never an argument.
pub fn import(session: &Operator, name: &str, key: &Key) -> Result<KeyInfo> {
    if let Some(contact) = session.contact(name)?.filter(|contact| *contact != key.address()) {
        let message = format!("That is the name of the contact {contact}. Choose another.");
        return Err(fuin_session::Error::new(fuin_session::Code::ContactExists, message));
    }
    let key = session.keys().save(name, key)?;
    sandbox::give_fee_money(session, key.address())?;
    let name = key.name().unwrap_or(name).into();
    Ok(KeyInfo { name, address: key.address().to_string(), made_by: None })
}

/// Makes `folder` a home for a separate process: this one key, and the way to the same cluster.
pub fn hand_off(session: &Operator, name: &str, folder: &Path) -> Result<HandedOff> {
    let key = session.key(name)?;
    let home = Home::at(std::path::absolute(folder).map_err(|cause| Error::io(folder, cause))?);
    check_hand_off(home.path(), Some(&key))?;

    let cluster = session.network();
    session.config().hand_off(&home, cluster)?;
    let name = key.name().unwrap_or("agent").to_owned();
    Keys::under(home.path()).save(&name, &key)?;
    let there = Operator::on(home.clone(), cluster.clone())?.with_vault(session.selected_vault());
    let server = Server::new(&there, Some(&name))?;
    Ok(HandedOff { name, address: key.address().to_string(), home: home.path().into(), server })
}

/// Refuses a folder from which any key but `key` could be reached.
pub fn check_hand_off(folder: &Path, key: Option<&Key>) -> Result<()> {
    let held = Keys::under(folder).list()?;
    if held
        .iter()
        .any(|it| it.made_by.is_none() && key.is_none_or(|key| key.address() != it.key.address()))
    {
        return Err(Error::invalid(format!(
            "{} holds another key. Name a new folder.",
            folder.display()
        )));
    }
    Ok(())
}

pub fn list(session: &Operator) -> Result<KeyList> {
    let keys = session.keys().list()?.into_iter().map(|saved| KeyInfo {
        name: saved.name,
        address: saved.key.address().to_string(),
        made_by: saved.made_by.map(|maker| maker.to_string()),
    });
    Ok(KeyList { keys: keys.collect() })
}

impl fmt::Display for KeyInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key \"{}\" has address {}.", self.name, self.address)
    }
}

impl fmt::Display for HandedOff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let config = Client::ClaudeCode.config(&self.server).map_err(|_| fmt::Error)?;
        write!(
            f,
            "{} is a home with the key \"{}\" and no other. Start the sub-agent there:\n{config}\n\
             If it can read files, run it as another user or in a container.",
            self.home.display(),
            self.name
        )
    }
}
