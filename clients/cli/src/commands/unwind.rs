use fuin_core::swap::{self, UnwindArgs};
use fuin_session::{Operator, Result};

use crate::context::Context;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin delegate revoke bot && fuin delegate unwind bot
  fuin intent unwind trader --asset SOL --slippage-bps 200")]
pub struct Unwind {
    /// Its address, or the name of the key that holds it. Those under it are unwound too
    address: String,
    /// Sell only its position in this asset
    #[arg(long)]
    asset: Option<String>,
    /// A Meteora DLMM or sandbox pool to trade in [default: Jupiter, or the sandbox's exchange]
    #[arg(long, value_name = "ADDR")]
    pool: Option<String>,
    /// How far under the oracle's rate it may fill; 100 is 1% [default: the intent's limit]
    #[arg(long, value_name = "BPS")]
    slippage_bps: Option<u16>,
}

impl Unwind {
    pub fn run(self, cx: &Context, operator: &Operator) -> Result<()> {
        let args = UnwindArgs {
            intent: self.address,
            asset: self.asset,
            pool_address: self.pool,
            max_slippage_bps: self.slippage_bps,
        };
        cx.print(&swap::unwind(operator, args)?)
    }
}
