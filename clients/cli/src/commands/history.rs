use fuin_books::{
    history::{self, History, Pages},
    refusals::{self, Refusals},
};
use fuin_session::{Result, Untrusted};

use crate::{context::Context, output::table};

const DEFAULT_LIMIT: usize = 50;
/// How many rows of CSV are held at once.
const CSV_PAGE: usize = 2_000;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin history --intent bot --spends
  fuin history --refusals
  fuin history --csv > history.csv")]
pub struct Args {
    /// How many entries, newest first [default: 50, or all of them with --csv]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Only what this intent and its descendants did, by address, name or key
    #[arg(long, value_name = "ADDR")]
    intent: Option<String>,
    /// Only what agents spent
    #[arg(long)]
    spends: bool,
    /// What agents on this machine were refused, instead
    #[arg(long, conflicts_with_all = ["spends", "before", "csv"])]
    refusals: bool,
    /// Start just before this transaction
    #[arg(long, value_name = "SIGNATURE")]
    before: Option<String>,
    /// Print CSV that is safe to open in a spreadsheet
    #[arg(long)]
    csv: bool,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let Self { limit, intent, spends, refusals, before, csv } = self;
        cx.refuse_two_formats(csv)?;
        let mut left = limit.map_or(if csv { usize::MAX } else { DEFAULT_LIMIT }, |it| it as usize);
        if refusals {
            let found = refusals::list(&cx.session, intent.as_deref(), left)?;
            return cx.print_as(&found, refusals_text(&found));
        }
        let args = history::Args { limit: None, before, intent, spends_only: spends };
        let mut pages = Pages::open(&cx.session, &args)?;
        if !csv {
            let page = pages.next_page(left)?;
            return cx.print_as(&page, text(&page));
        }
        let mut header = true;
        while left > 0 && cx.output.is_read() {
            let page = pages.next_page(left.min(CSV_PAGE))?;
            cx.output.raw(&history::csv(
                &page.entries,
                std::mem::take(&mut header),
                &cx.session.cluster(),
            )?)?;
            left = if page.next.is_some() { left.saturating_sub(page.entries.len()) } else { 0 };
        }
        Ok(())
    }
}

fn text(history: &History) -> String {
    let rows = history.entries.iter().map(|row| {
        let by = row.signer_name.clone().filter(|_| !row.by_guardian).unwrap_or_else(|| row.by());
        [time(&row.time), by, name(&row.intent_name), row.what()]
    });
    let more =
        history.next.as_ref().map(|next| format!("\nFor older entries, add --before {next}"));
    table(["time (UTC)", "signed by", "intent", "what"], rows, "Nothing yet.")
        + &more.unwrap_or_default()
}

fn refusals_text(found: &Refusals) -> String {
    let rows = found.refusals.iter().map(|it| {
        let key = it.signer_name.as_ref().unwrap_or(&it.signer).clone();
        [time(&it.time), key, name(&it.intent_name), it.rule.to_string(), it.message.to_string()]
    });
    table(
        ["time (UTC)", "key", "intent", "rule", "it was told"],
        rows,
        "No agent on this machine was refused.",
    )
}

fn time(timestamp: &str) -> String {
    timestamp.replace('T', " ").replace('Z', "")
}

fn name(name: &Option<Untrusted>) -> String {
    name.iter().map(Untrusted::to_string).collect()
}
