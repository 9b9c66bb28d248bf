use fuin_core::swap;
use fuin_session::Result;

use crate::{context::Context, flags::AgentFlags};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin swap 50USDC --for SOL --key bot
  fuin swap 0.5SOL --for JUP --key bot --slippage-bps 30 --preview
  fuin swap all SOL --for USDC --key bot
  fuin swap 0.5SOL --pool POOL_ADDRESS --key bot")]
pub struct Args {
    /// What to sell, such as 50USDC. `all SOL` is a trading intent's position, or else the vault's holding
    #[arg(required = true, num_args = 1..=2)]
    amount: Vec<String>,
    /// The asset to buy: a listed symbol or a mint
    #[arg(long = "for", value_name = "ASSET", required_unless_present = "pool")]
    output: Option<String>,
    /// A Meteora DLMM or sandbox pool to trade in [default: Jupiter, or the sandbox's exchange]
    #[arg(long, value_name = "ADDR")]
    pool: Option<String>,
    /// How far under the oracle's rate it may fill; 100 is 1% [default: the intent's limit]
    #[arg(long, value_name = "BPS")]
    slippage_bps: Option<u16>,
    /// Show the quote and whether the limits allow it, and sign nothing
    #[arg(long)]
    preview: bool,
    #[command(flatten)]
    agent: AgentFlags,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let terms = swap::SwapTerms {
            output_mint: self.output,
            pool_address: self.pool,
            max_slippage_bps: self.slippage_bps,
            ..swap::SwapTerms::selling(&self.amount.join(" "))?
        };
        let (session, acting) = self.agent.acting(&cx.session)?;
        let args = swap::Args { terms, acting };
        if self.preview {
            return cx.print(&swap::preview(&session, args)?);
        }
        cx.print(&swap::execute(&session, args)?)
    }
}
