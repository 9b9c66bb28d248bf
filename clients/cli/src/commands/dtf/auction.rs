use fuin_session::Result;

use super::{Managed, USDC, with_unit};
use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Sell a holding that is frozen or has no price feed, at a falling price
    #[command(after_help = "Example:\n  fuin dtf auction BLUE JUP --key alice")]
    Auction {
        #[command(flatten)]
        of: Managed,
        /// The holding's symbol or mint
        #[arg(required_unless_present = "cancel")]
        asset: Option<String>,
        /// Cancel the auction
        #[arg(long, conflicts_with = "asset")]
        cancel: bool,
    },
    /// Buy all of the holding that a basket has for sale, with the key's own USDC
    #[command(after_help = "Example:\n  fuin dtf bid BLUE 50USDC --key bob")]
    Bid {
        #[command(flatten)]
        of: Managed,
        /// The most to pay, such as 50USDC
        amount: String,
    },
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        match self {
            Self::Auction { of, asset, .. } => {
                let (session, basket) = of.open(cx)?;
                let args = fuin_baskets::AuctionArgs { basket, asset };
                cx.print(&fuin_baskets::auction(&session, args)?)
            }
            Self::Bid { of, amount } => {
                let (session, basket) = of.open(cx)?;
                let args = fuin_baskets::BidArgs { basket, max_usdc: with_unit(&amount, USDC)? };
                cx.print(&fuin_baskets::buy_auction(&session, args)?)
            }
        }
    }
}
