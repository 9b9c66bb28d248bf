use fuin_core::transfer;
use fuin_session::Result;

use crate::{context::Context, flags::AgentFlags};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin send 5USDC --to ADDR --key bot
  fuin send 0.25SOL --to ADDR --key bot --idempotency-key invoice-114")]
pub struct Args {
    /// Such as 5USDC or 0.25SOL
    amount: String,
    /// The recipient: an address or a key's name
    #[arg(long, value_name = "ADDR")]
    to: String,
    #[command(flatten)]
    agent: AgentFlags,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let (session, acting) = self.agent.acting(&cx.session)?;
        let args = transfer::SendArgs { amount: self.amount, destination: self.to, acting };
        cx.print(&transfer::send(&session, args)?)
    }
}
