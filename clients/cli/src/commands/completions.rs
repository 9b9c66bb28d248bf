use clap::CommandFactory;
use clap_complete::Shell;
use fuin_session::Result;
use serde_json::json;

use crate::{Cli, output::Output};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin completions bash > ~/.local/share/bash-completion/completions/fuin
  fuin completions fish > ~/.config/fish/completions/fuin.fish")]
pub struct Args {
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Args {
    pub fn run(&self, output: &Output) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "fuin", &mut script);
        let script = String::from_utf8_lossy(&script);
        if output.json {
            output.reply(&json!({ "script": script }), "")
        } else {
            output.raw(&script)
        }
    }
}
