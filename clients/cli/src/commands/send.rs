use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use fuin_books::payout::{self, Noted};
use fuin_core::transfer::SendArgs;
use fuin_session::{Error, Result};

use crate::{context::Context, flags::AgentFlags};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin send 5USDC --to ADDR --key bot
  fuin send 0.25SOL --to acme --key bot --reference invoice-114 --memo 'January hosting'
  fuin send --to 'solana:ADDR?amount=0.1' --key bot
  fuin send --csv payroll.csv --key bot --dry-run")]
pub struct Args {
    /// Such as 5USDC or 0.25SOL
    amount: Option<String>,
    /// The recipient: an address, a contact's or key's name, or a Solana Pay URL
    #[arg(long, value_name = "ADDR", required_unless_present = "csv")]
    to: Option<String>,
    /// Public text for the recipient, such as an exchange's deposit tag
    #[arg(long, value_name = "TEXT")]
    memo: Option<String>,
    /// An invoice's number, also public. The vault pays one recipient once for it
    #[arg(long, value_name = "ID")]
    reference: Option<String>,
    /// Pay a spreadsheet with the columns recipient, amount, asset, reference and memo
    #[arg(long, value_name = "FILE", conflicts_with_all = ["amount", "to", "memo", "reference"])]
    csv: Option<PathBuf>,
    /// Check the spreadsheet, and pay nothing
    #[arg(long, requires = "csv", conflicts_with = "to")]
    dry_run: bool,
    #[command(flatten)]
    agent: AgentFlags,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let Self { amount, to, memo, reference, csv, dry_run, agent } = self;
        let (session, acting) = agent.acting(&cx.session)?;
        if let Some(path) = csv {
            return cx.print(&payout::pay_sheet(&session, &read_sheet(&path)?, &acting, dry_run)?);
        }
        if reference.as_ref().is_some_and(|it| it.trim().is_empty()) {
            return Err(Error::invalid("--reference is empty, so nothing was sent."));
        }
        let transfer = SendArgs {
            amount: amount.unwrap_or_default(),
            destination: to.unwrap_or_default(),
            acting,
        };
        cx.print(&payout::send(&session, Noted { transfer, memo, reference })?)
    }
}

/// Stops just past the limit, which the sheet's reader then reports.
pub fn read_sheet(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(payout::MAX_BYTES + 1).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|cause| Error::io(path, cause))
}
