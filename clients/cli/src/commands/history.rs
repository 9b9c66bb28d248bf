use fuin_core::history::{self, History, MAX_LIMIT};
use fuin_session::{Error, Result};

use crate::{context::Context, output::table};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin history --intent bot --spends
  fuin history --csv > history.csv")]
pub struct Args {
    /// How many entries, newest first [default: 50, or all of them with --csv]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Only what this intent and its descendants did
    #[arg(long, value_name = "ADDR")]
    intent: Option<String>,
    /// Only what agents spent
    #[arg(long)]
    spends: bool,
    /// Start just before this transaction
    #[arg(long, value_name = "SIGNATURE")]
    before: Option<String>,
    /// Print CSV that is safe to open in a spreadsheet
    #[arg(long)]
    csv: bool,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        if self.csv && cx.output.json {
            return Err(Error::invalid("Choose --csv or --json."));
        }
        let mut left =
            self.limit.map_or(if self.csv { usize::MAX } else { 50 }, |limit| limit as usize);
        let mut all = History { vault: String::new(), entries: Vec::new(), next: self.before };
        loop {
            let args = history::Args {
                limit: Some(left.min(MAX_LIMIT)),
                before: all.next.take(),
                intent: self.intent.clone(),
                spends_only: self.spends,
            };
            let page = history::list(&cx.session, args)?;
            left = left.saturating_sub(page.entries.len());
            if self.csv {
                cx.output.raw(&history::csv(
                    &page.entries,
                    all.vault.is_empty(),
                    &cx.session.cluster(),
                )?)?;
            } else {
                all.entries.extend(page.entries);
            }
            (all.vault, all.next) = (page.vault, page.next);
            if left == 0 || all.next.is_none() {
                return if self.csv { Ok(()) } else { cx.print_as(&all, text(&all)) };
            }
        }
    }
}

fn text(history: &History) -> String {
    let rows = history.entries.iter().map(|row| {
        let intent = row.intent_name.as_ref().map(|name| name.to_string()).unwrap_or_default();
        [row.time.replace('T', " ").replace('Z', ""), row.by(), intent, row.summary.clone()]
    });
    let more =
        history.next.as_ref().map(|next| format!("\nFor older entries, add --before {next}"));
    table(["time (UTC)", "signed by", "intent", "what"], rows, "Nothing yet.")
        + &more.unwrap_or_default()
}
