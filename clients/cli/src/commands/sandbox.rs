use fuin_core::sandbox;
use fuin_session::Result;

use crate::context::Context;

#[derive(clap::Subcommand)]
#[command(after_help = "Examples:
  fuin sandbox warp 1d
  fuin sandbox price SOL 150
  fuin sandbox fund bot 25USDC")]
pub enum Command {
    /// Move the clock forward
    Warp {
        /// Such as 90m or 7d
        duration: String,
    },
    /// Set a token's price, in its feed and its pools. A preset that is missing is added
    Price {
        asset: String,
        usd: String,
        /// The half-width of the feed's confidence interval [default: 0]
        #[arg(long, value_name = "USD")]
        confidence: Option<String>,
    },
    /// Give an address test money
    Fund {
        /// An address or a key's name
        address: String,
        /// Such as 25USDC
        amount: String,
    },
    /// Forget every account and transaction. Keys are kept
    Reset,
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        let session = &cx.session;
        cx.print(&match self {
            Self::Warp { duration } => sandbox::warp(session, sandbox::WarpArgs { duration }),
            Self::Price { asset, usd, confidence } => {
                sandbox::price(session, sandbox::PriceArgs { asset, usd, confidence })
            }
            Self::Fund { address, amount } => {
                sandbox::fund(session, sandbox::FundArgs { address, amount })
            }
            Self::Reset => sandbox::reset(session),
        }?)
    }
}
