use fuin_core::vault;
use fuin_session::Result;

use crate::{context::Context, flags::GuardianFlags};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin panic                Undo it with `fuin vault unfreeze`
  fuin panic --agent bot    This cannot be undone")]
pub struct Args {
    /// Revoke all that this one key holds, instead of freezing every vault
    #[arg(long, value_name = "KEY")]
    agent: Option<String>,
    #[command(flatten)]
    guardian: GuardianFlags,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        cx.print(&vault::panic(
            &self.guardian.session(cx)?,
            vault::PanicArgs { agent: self.agent },
        )?)
    }
}
