//! Making, importing and listing named keys.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sandbox;
use fuin_session::{Code, Error, Key, Operator, Result};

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

pub fn new(session: &Operator, args: NewArgs) -> Result<KeyInfo> {
    import(session, &args.name, &Key::generate())
}

/// Saves a key that the front end has read. It takes no `Args`, because a key is never an argument.
pub fn import(session: &Operator, name: &str, key: &Key) -> Result<KeyInfo> {
    if let Some(contact) = session.contact(name)?.filter(|contact| *contact != key.address()) {
        let message = format!("That is the name of the contact {contact}. Choose another.");
        return Err(Error::new(Code::ContactExists, message));
    }
    let key = session.keys().save(name, key)?;
    sandbox::give_fee_money(session, key.address())?;
    let name = key.name().unwrap_or(name).into();
    Ok(KeyInfo { name, address: key.address().to_string(), made_by: None })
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
