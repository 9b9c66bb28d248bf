use fuin_core::vault;
use fuin_session::Result;

use super::vault::sweep_offer;
use crate::{context::Context, flags::GuardianFlags};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin panic                Undo it with `fuin vault unfreeze`
  fuin panic --agent bot    What it revokes cannot be brought back")]
pub struct Args {
    /// Ban this one key and revoke all that it holds, instead of freezing every vault
    #[arg(long, value_name = "KEY")]
    agent: Option<String>,
    #[command(flatten)]
    guardian: GuardianFlags,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let operator = self.guardian.session(cx)?;
        let report = vault::panic(&operator, vault::PanicArgs { agent: self.agent })?;
        let offer =
            report.sweepable.as_ref().map(|key| sweep_offer(key, operator.selected_vault()));
        cx.print_as(&report, format!("{report}{}", offer.unwrap_or_default()))
    }
}
