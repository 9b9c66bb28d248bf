use std::{thread, time::Duration};

use fuin_session::{Result, duration};

use super::KeyFlag;
use crate::{context::Context, output::Outage};

#[derive(clap::Args)]
#[command(after_help = "It trades legs, closes filled escrows, cancels and refunds expired ones, \
applies proposals\nthat are due, and ends lapsed auctions. It keeps nothing, and is safe to stop at any time.

Examples:
  fuin dtf crank --key keeper
  fuin dtf crank BLUE --once --key keeper")]
pub struct Args {
    /// Only this basket
    basket: Option<String>,
    /// Make one round and stop
    #[arg(long)]
    once: bool,
    /// The pause between rounds
    #[arg(long, default_value = "5s", value_name = "DUR")]
    every: String,
    /// Off the sandbox, open token accounts that owners lack. They can keep that rent
    #[arg(long)]
    pay_rent: bool,
    #[command(flatten)]
    key: KeyFlag,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let pause = duration::parse(&self.every)?.max(Duration::from_secs(1));
        // A spinner would draw over the lines of later rounds.
        let session = self.key.session(cx)?.with_progress(drop);
        let args = fuin_baskets::RoundArgs { basket: self.basket, pay_rent: self.pay_rent };
        // A mistake in the arguments shows in the first round. After it, a failure may pass.
        let mut last = fuin_baskets::keep(&session, &args)?;
        cx.print(&last)?;
        if self.once {
            return Ok(());
        }
        let mut outage = Outage::default();
        loop {
            thread::sleep(pause);
            match outage.filter(fuin_baskets::keep(&session, &args)) {
                Some(Ok(round)) if round.transactions > 0 || round.stuck != last.stuck => {
                    cx.print(&round)?;
                    last = round;
                }
                Some(Err(error)) => cx.output.note(error),
                _ => {}
            }
        }
    }
}
