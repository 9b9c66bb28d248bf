//! The vault's history, filtered, as a list with a chart or as CSV.

use fuin_books::{
    activity::{self, Query},
    calendar,
    history::Row,
};
use fuin_sdk::{Rounding, VaultView, chain::Cluster, text::short};
use fuin_session::{Error, Result, text::given};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::{
    chart::{Chart, Period, Span, chart},
    sentence,
};
use crate::{
    money::{count, dollars},
    visit::Visit,
};

const MAX_LINES: usize = 1_000;

#[derive(Deserialize)]
pub struct Filter {
    /// A whole name, address or signature, or part of a summary, memo or reference.
    #[serde(default)]
    search: String,
    role: Option<activity::Role>,
    kind: Option<Kind>,
    period: Period,
    /// The first and last days of a range, which then stands in for `period`.
    from: Option<String>,
    to: Option<String>,
    /// Where the chart's days begin. UTC by default.
    time_zone: Option<String>,
    #[serde(default)]
    limit: usize,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Spending,
    Control,
}

#[derive(Serialize)]
pub struct Activity {
    chart: Chart,
    entries: Vec<Line>,
    more: bool,
    note: String,
}

#[derive(Serialize)]
struct Line {
    time: i64,
    what: String,
    /// Who did it: an intent under its ancestors, or the guardian.
    lineage: Vec<String>,
    /// A spend's worth.
    value: Option<String>,
    signature: String,
    explorer: Option<String>,
}

#[derive(Serialize)]
pub struct Csv {
    pub csv: String,
}

pub fn activity(visit: &Visit, filter: Filter) -> Result<Activity> {
    let (session, limit) = (&visit.session, filter.limit.min(MAX_LINES));
    let (vault, cluster) = (session.vault()?, session.chain()?.cluster()?);
    let (now, (query, span, zone)) = (vault.now(), filter.query(&vault)?);
    let found = activity::search(session, vault, &query, limit)?;

    let line = |activity::Line { time, lineage, row }| Line {
        time,
        what: what(&row),
        lineage: if lineage.is_empty() { vec![sentence(&row.by())] } else { lineage },
        value: row.usd.map(|usd| dollars(usd.0, Rounding::Up)),
        explorer: explorer(cluster, &row.signature),
        signature: row.signature,
    };
    let note = match found.is_complete {
        false => "Still reading older history…",
        true if found.matches > limit && limit == MAX_LINES => "The rest is in the CSV.",
        true => "",
    };
    let valued: Vec<_> =
        found.spends.iter().filter_map(|&(time, usd)| Some((time, usd?))).collect();
    let mut tally = format!("in {}", count(valued.len(), "action", "actions"));
    if !found.is_complete {
        tally += " read so far";
    }
    if valued.len() < found.spends.len() {
        tally += &format!(", and {} more of unknown worth", found.spends.len() - valued.len());
    }
    Ok(Activity {
        chart: chart(span, now, &zone, &valued, tally),
        more: found.matches > limit && limit < MAX_LINES,
        entries: found.lines.into_iter().map(line).collect(),
        note: note.into(),
    })
}

/// Every entry that the filter keeps.
pub fn csv(visit: &Visit, filter: Filter) -> Result<Csv> {
    let vault = visit.session.vault()?;
    let (query, ..) = filter.query(&vault)?;
    Ok(Csv { csv: activity::csv(&visit.session, vault, &query)? })
}

impl Filter {
    fn query(&self, vault: &VaultView) -> Result<(Query, Span, TimeZone)> {
        let zone = calendar::time_zone(self.time_zone.as_deref())?;
        let (search, spends) = (self.search.clone(), self.kind.map(|kind| kind == Kind::Spending));
        let [from, to] =
            [&self.from, &self.to].map(|day| given(day.as_deref()).map(calendar::date).transpose());
        let (span, since, until) = match (from?, to?) {
            (None, None) => {
                (Span::Last(self.period), self.period.start(vault.now(), &zone), i64::MAX)
            }
            (from, to) => {
                let last = to.unwrap_or_else(|| calendar::day_of(&zone, vault.now()));
                let first = from.unwrap_or(last.first_of_month());
                if first > last {
                    let message = format!("The first day, {first}, is after the last, {last}.");
                    return Err(Error::invalid(message));
                }
                let (since, until) =
                    (calendar::start_of(&zone, first)?, calendar::end_of(&zone, last)?);
                (Span::Days(first, last), since, until)
            }
        };
        Ok((Query { search, role: self.role, spends, since, until }, span, zone))
    }
}

/// The summary, with the intent that it is about named as well as numbered.
fn what(row: &Row) -> String {
    let summary = sentence(&row.what());
    let address = row.intent.as_ref().and_then(|intent| intent.parse().ok());
    match address.as_ref().map(short).zip(row.intent_name.as_ref()) {
        Some((address, name)) => summary.replacen(&address, &format!("{name} ({address})"), 1),
        None => summary,
    }
}

fn explorer(cluster: Cluster, signature: &str) -> Option<String> {
    let query = match cluster {
        Cluster::Mainnet => "",
        Cluster::Devnet => "?cluster=devnet",
        Cluster::Testnet => "?cluster=testnet",
        Cluster::Sandbox | Cluster::Other(_) => return None,
    };
    Some(format!("https://explorer.solana.com/tx/{signature}{query}"))
}
