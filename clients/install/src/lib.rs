//! How an MCP client starts Fuin's server: the entry for its config file, and a sub-agent's own home.
//!
//! ```
//! use fuin_install::{Client, Server};
//! use fuin_session::{Home, Operator};
//!
//! let folder = tempfile::tempdir()?;
//! let operator = Operator::open(Home::at(folder.path()), Some("sandbox"))?;
//!
//! let config = Client::ClaudeCode.config(&Server::new(&operator, None)?)?;
//! assert!(config.contains("FUIN_HOME"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod codex;
mod hand_off;
mod json;
mod server;
mod yaml;

use std::{
    fmt, fs,
    path::{Path, PathBuf},
};

pub use client::Client;
pub use hand_off::{HandedOff, check_hand_off, hand_off};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use server::Server;

use fuin_session::{Code, Error, Operator, Result, Writes, files};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Args {
    pub client: Client,
    /// The agent's key. Without one the server is read-only.
    pub key: Option<String>,
    pub tools: Option<String>,
    pub writes: Option<Writes>,
    /// The entry's name, for a client that runs several agents.
    pub name: Option<String>,
    /// Use the user's config file, where the client also has one for each project.
    #[serde(default)]
    pub global: bool,
    /// A config file to edit in place of the client's usual one.
    pub file: Option<PathBuf>,
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Installed {
    pub client: Client,
    pub file: PathBuf,
    pub server: Server,
    /// Fuin's entry alone, in the client's format. Other entries may hold secrets.
    pub config: String,
    pub read_only: bool,
    /// The file did not hold this entry already.
    pub changed: bool,
    pub dry_run: bool,
}

pub fn install(session: &Operator, args: Args) -> Result<Installed> {
    let server = Server::new(session, args.key.as_deref())?
        .named(args.name.as_deref())?
        .with_option("--tools", args.tools.as_deref())
        .with_option("--writes", args.writes.map(|mode| mode.to_string()).as_deref());
    let named = args.file.map_or_else(|| args.client.file(&server.name, args.global), Ok)?;
    // Config files are often links into a folder of dotfiles. Replace the file, and keep the link.
    let file = fs::canonicalize(&named).or_else(|_| std::path::absolute(&named));
    let file = file.map_err(|cause| Error::io(&named, cause))?;

    let before = files::read_text(&file)?.unwrap_or_default();
    let after = args.client.merge(&before.replace("\r\n", "\n"), &server).map_err(|cause| {
        let message = format!("{}: {cause}. Nothing was changed.", file.display());
        Error::new(Code::InvalidClientConfig, message)
    })?;
    let after = if before.contains("\r\n") { after.replace('\n', "\r\n") } else { after };
    let changed = after != before;
    if changed && !args.dry_run {
        replace_keeping_permissions(&file, &after)?;
    }
    Ok(Installed {
        client: args.client,
        file,
        config: args.client.config(&server)?,
        server,
        read_only: args.key.is_none() || args.writes == Some(Writes::None),
        changed,
        dry_run: args.dry_run,
    })
}

fn replace_keeping_permissions(file: &Path, text: &str) -> Result<()> {
    let permissions = fs::metadata(file).map(|found| found.permissions());
    files::replace(file, text.as_bytes())?;
    permissions
        .map_or(Ok(()), |kept| fs::set_permissions(file, kept).map_err(|it| Error::io(file, it)))
}

impl fmt::Display for Installed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, client) = (self.file.display(), self.client.title());
        match (self.changed, self.dry_run) {
            (false, _) => writeln!(f, "{file} has this entry already:")?,
            (true, true) => writeln!(f, "Dry run. This entry would go in {file}:")?,
            (true, false) => {
                writeln!(f, "Wrote this entry to {file}. Restart {client} to load it.")?
            }
        }
        write!(f, "\n{}", self.config)?;
        if !self.server.args.iter().any(|word| word == "--key") {
            write!(f, "\nWithout a key the server is read-only. To let it spend, add --key NAME.")?;
        }
        if self.server.is_in_a_cache() {
            write!(
                f,
                "\nThis fuin is in the cache of npx or uvx, and the entry breaks when that is cleared. \
                 To keep it, install fuin with `npm install --global` or `uv tool install`, and run this again."
            )?;
        }
        Ok(())
    }
}
