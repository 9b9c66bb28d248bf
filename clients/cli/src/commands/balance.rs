use fuin_core::balance;
use fuin_session::Result;

use crate::{
    context::Context,
    output::{table, usd},
};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  fuin balance\n  fuin balance bot --asset SOL")]
pub struct Args {
    /// An address or a key's name [default: the vault]
    address: Option<String>,
    /// One token, by symbol or mint
    #[arg(long)]
    asset: Option<String>,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let held =
            balance::of(&cx.session, balance::Args { address: self.address, asset: self.asset })?;
        if held.amount.is_some() {
            return cx.print(&held);
        }
        let rows = held
            .balances
            .iter()
            .map(|it| [it.asset.clone(), it.amount.clone(), usd(it.usd), it.mint.clone()]);
        cx.print_as(
            &held,
            format!(
                "{} holds:\n{}",
                held.address,
                table(["asset", "amount", "worth", "mint"], rows, "")
            ),
        )
    }
}
