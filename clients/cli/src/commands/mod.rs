//! A module for each noun. To add one, give it a `mod` line, a variant and a match arm.

mod completions;
mod key;

use fuin_core::Result;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make, import and list keys
    #[command(subcommand)]
    Key(key::Command),

    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        match self {
            Self::Key(command) => command.run(cx),

            Self::Completions(args) => args.run(&cx.output),
        }
    }
}
