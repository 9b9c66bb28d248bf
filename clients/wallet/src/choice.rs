//! The override: which of its own keys an agent acts as when a call names none.
//!
//! It is a file in the signed-in user's folder, named for the agent, so no user can read or set
//! another's. It holds an address, which is looked up among the agent's sub-agents at every use.

use std::{fs, io, path::PathBuf};

use serde::{Deserialize, Serialize};

use fuin_session::{Code, Error, Result, Session, files};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(default)]
    address: String,
}

/// `session`, acting as the key that its agent has chosen.
pub fn active(session: &Session) -> Result<Session> {
    // A choice that has gone must not fall back to the agent's own key, which may spend more.
    let chosen = match read(session)? {
        Some(address) if address.trim().is_empty() => Err(Error::invalid("It names no key.")),
        address => session.acting_as(address.as_deref()),
    };
    chosen.map_err(|cause| {
        let next = "Call set_session_wallet_override with no wallet to clear it.";
        Error::new(
            Code::WalletOverrideStale,
            format!("The wallet override is unusable. {cause} {next}"),
        )
    })
}

fn read(session: &Session) -> Result<Option<String>> {
    if !session.has_agent() {
        return Ok(None);
    }
    let path = path(session)?;
    let Some(text) = files::read_text(&path)? else { return Ok(None) };
    let stored: Stored = serde_json::from_str(&text).map_err(|cause| Error::io(&path, cause))?;
    if stored.version > VERSION {
        return Err(Error::newer_format(&path, stored.version, VERSION));
    }
    Ok(Some(stored.address))
}

/// `None`, or the agent's own key, clears the override.
pub(super) fn choose(session: &Session, wallet: Option<&str>) -> Result<()> {
    let (path, address) = (path(session)?, session.acting_as(wallet)?.agent()?.address());
    if address != session.agent()?.address() {
        let stored = Stored { version: VERSION, address: address.to_string() };
        return files::replace(&path, &serde_json::to_vec(&stored).map_err(Error::internal)?);
    }
    match fs::remove_file(&path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(Error::io(&path, cause)),
        _ => Ok(()),
    }
}

fn path(session: &Session) -> Result<PathBuf> {
    Ok(session
        .folder()
        .join("wallet-overrides")
        .join(format!("{}.json", session.agent()?.address())))
}
