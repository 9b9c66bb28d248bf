use fuin_core::{Acting, Error, Result, journal::fresh_key, swap};
use fuin_sdk::Amount;

use crate::context::Context;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin swap 50USDC --for SOL --key bot
  fuin swap 0.5SOL --for JUP --key bot --slippage-bps 30 --preview
  fuin swap 0.5SOL --pool POOL_ADDRESS --key bot")]
pub struct Args {
    /// What to sell, such as 50USDC
    amount: String,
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
    /// The agent's key [default: DELEGATE_PRIVATE_KEY]
    #[arg(long)]
    key: Option<String>,
    /// The intent to act under, when the key holds several
    #[arg(long, value_name = "ADDR")]
    intent: Option<String>,
    /// Swap even if an identical swap landed within the last minute
    #[arg(long)]
    again: bool,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let amount = self.amount.parse().map_err(fuin_sdk::Error::from)?;
        let Amount::Token { number, asset } = amount else {
            return Err(Error::invalid("Name the token to sell, as in 50USDC or 1.5SOL."));
        };
        let terms = swap::Terms {
            input_mint: asset,
            output_mint: self.output,
            pool_address: self.pool,
            amount_in: None,
            amount_ui: Some(number.into()),
            max_slippage_bps: self.slippage_bps,
        };
        let session = cx.session.with_key(self.key.as_deref())?;
        let acting = Acting {
            intent: self.intent,
            idempotency_key: self.again.then(fresh_key),
            sub_agent: None,
        };
        let args = swap::Args { terms, acting };
        if self.preview {
            return cx.print(&swap::preview(&session, args)?);
        }
        cx.print(&swap::execute(&session, args)?)
    }
}
