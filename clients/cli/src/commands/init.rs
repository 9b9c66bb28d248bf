use fuin_core::{Result, sandbox};

use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {}

const NEXT: &str = "Next, give an agent a budget:
  fuin key new bot
  fuin delegate issue --agent bot --budget 100USD --per-day 20USD --expires 7d";

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let made = sandbox::init(&cx.session)?;
        cx.print_as(&made, format!("{made}\n\n{NEXT}"))
    }
}
