use std::path::PathBuf;

use fuin_install::Client;
use fuin_session::{Result, Writes};

use crate::context::Context;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin install claude-code --key bot
  fuin install cursor --key bot --tools vault,guard --global
  fuin install codex --key researcher --name research --writes none --dry-run")]
pub struct Args {
    /// claude-code, claude-desktop, cursor, vscode, codex, cline or continue
    client: Client,

    /// The agent's key, by name or file. Without one the server is read-only
    #[arg(long)]
    key: Option<String>,

    /// The toolsets to serve, or `all`
    #[arg(long, value_name = "LIST")]
    tools: Option<String>,

    /// none, vault or all
    #[arg(long, value_name = "MODE")]
    writes: Option<Writes>,

    /// The entry's name, when one client runs several agents [default: fuin]
    #[arg(long)]
    name: Option<String>,

    /// Edit the user's config, where the default is this folder's
    #[arg(long)]
    global: bool,

    /// Edit this config file
    #[arg(long, conflicts_with = "global")]
    file: Option<PathBuf>,

    /// Show the entry and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let Self { client, key, tools, writes, name, global, file, dry_run } = self;
        // A client would only say that the server failed to start.
        fuin_mcp::Toolbox::check(&cx.session, tools.as_deref())?;
        let args = fuin_install::Args { client, key, tools, writes, name, global, file, dry_run };
        cx.print(&fuin_install::install(&cx.session, args)?)
    }
}
