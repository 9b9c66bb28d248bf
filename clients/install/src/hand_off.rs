//! A home of its own for a sub-agent that runs as a separate process.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use fuin_session::{Error, Home, Key, Operator, Result, keys::Keys};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Client, Server};

#[derive(Debug, Serialize, JsonSchema)]
pub struct HandedOff {
    pub name: String,
    pub address: String,
    /// A `FUIN_HOME` that holds this key and no other.
    pub home: PathBuf,
    /// How an MCP client starts a server there.
    pub server: Server,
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
