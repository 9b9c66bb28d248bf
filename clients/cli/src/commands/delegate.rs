use fuin_session::Result;

use super::grant::{Manage, Root};
use crate::{context::Context, flags::GuardianFlags};

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    guardian: GuardianFlags,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Let one agent key spend within limits
    #[command(after_help = EXAMPLES)]
    Issue(Box<Root>),
    #[command(flatten)]
    Manage(Manage),
}

const EXAMPLES: &str = "Examples:
  fuin delegate issue --agent bot --budget 100USD --per-day 20USD --expires 7d
  fuin delegate issue --agent payroll --budget 5000USDC --per-month 400USDC --expires 365d --to ADDR --to ADDR
  fuin delegate issue --agent trader --budget 1000USD --expires 1d --can swap --approve-above 200USD
  fuin delegate pause bot";

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        match self.command {
            Command::Issue(root) => root.sign(cx, &self.guardian, Some(0)),
            Command::Manage(command) => command.run(cx, &self.guardian),
        }
    }
}
