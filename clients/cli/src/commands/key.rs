use std::{
    io::{self, Read},
    path::PathBuf,
};

use fuin_core::key;
use fuin_session::{Code, Error, Key, Result};

use crate::{context::Context, output::table};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a key. On the sandbox it gets 1 SOL for fees
    #[command(after_help = "Example:\n  fuin key new bot")]
    New { name: String },

    /// List keys and their addresses
    List,

    /// Save an agent's existing key under a name
    #[command(after_help = "Examples:
  fuin key import bot ./agent.json
  pbpaste | fuin key import bot")]
    Import {
        name: String,
        /// A keypair file, holding a JSON array or base58 [default: standard input]
        file: Option<String>,
    },

    /// Make a folder a home that holds only this key, for a separate process
    #[command(after_help = "Example:\n  fuin key hand-off research /srv/research")]
    HandOff { name: String, folder: PathBuf },
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        match self {
            Self::New { name } => cx.print(&key::new(&cx.session, key::NewArgs { name })?),
            Self::List => {
                let list = key::list(&cx.session)?;
                let rows = list.keys.iter().map(|key| {
                    [key.name.clone(), key.address.clone(), key.made_by.clone().unwrap_or_default()]
                });
                let empty = "No keys yet. Make one with `fuin key new NAME`.";
                cx.print_as(&list, table(["name", "address", "made by"], rows, empty))
            }
            Self::HandOff { name, folder } => {
                cx.print(&fuin_install::hand_off(&cx.session, &name, &folder)?)
            }
            Self::Import { name, file } => {
                let key = match file.as_deref() {
                    None | Some("-") => from_standard_input(cx)?,
                    Some(file) => cx.session.key(file)?,
                };
                cx.print(&key::import(&cx.session, &name, &key)?)
            }
        }
    }
}

fn from_standard_input(cx: &Context) -> Result<Key> {
    let text = if io::IsTerminal::is_terminal(&io::stdin()) {
        cx.output.note("Paste the key on one line, then press Enter. It is not shown.");
        console::Term::stderr().read_secure_line()
    } else {
        io::read_to_string(io::stdin().take(4096))
    };
    let text =
        text.map_err(|cause| Error::new(Code::InvalidKey, format!("Standard input: {cause}")))?;
    Key::parse(&text, "Standard input")
}
