//! The vault's history, filtered, as a list with a chart or as CSV.

use std::collections::HashMap;

use fuin_core::history;
use fuin_sdk::{
    Pubkey, Rounding, Signature, Token, Usd, chain::Cluster, history::Entry,
    program::state::UNIT_USD, text::short,
};
use fuin_session::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::{
    chart::{Chart, Period, chart},
    sentence,
};
use crate::{
    api::Visit,
    cache::{CachedVault, Index},
    ledger::{Ledger, MAX_ENTRIES},
    money::{count, dollars},
};

const MAX_LINES: usize = 1_000;

#[derive(Deserialize)]
pub struct Filter {
    /// Part of a summary or of a name in the lineage, or a whole address or signature.
    #[serde(default)]
    search: String,
    kind: Option<Kind>,
    period: Period,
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
    csv: String,
}

pub fn activity(visit: &Visit, filter: Filter) -> Result<Activity> {
    let (session, reading) = (&visit.session, visit.reading()?);
    let (vault, index) = (&reading.vault, Index::new(&reading.tree));
    let (start, limit) = (filter.period.start(vault.now()), filter.limit.min(MAX_LINES));
    let cluster = session.chain()?.cluster()?;
    visit.api.ledgers.with(session, vault, |ledger| {
        ledger.read_towards(start, session, vault)?;
        let found = filter.apply(ledger, &index, start);
        let spends: Vec<_> =
            found.iter().filter_map(|it| Some((it.time, worth(&reading, &index, it)?))).collect();
        let shown: Vec<_> = found.iter().take(limit).map(|&entry| entry.clone()).collect();
        let line = |(entry, row): (&Entry, history::Row)| Line {
            time: entry.time,
            what: what(entry, &row),
            lineage: actor(&index, entry).unwrap_or_else(|| vec![sentence(&row.by())]),
            value: worth(&reading, &index, entry).map(|usd| dollars(usd, Rounding::Up)),
            explorer: explorer(cluster, &row.signature),
            signature: row.signature,
        };
        let note = match ledger.reaches(start) {
            false if ledger.is_full() => too_long().message,
            false => "Still reading older history…".into(),
            true if found.len() > limit && limit == MAX_LINES => "The rest is in the CSV.".into(),
            true => String::new(),
        };
        let so_far = if ledger.reaches(start) { "" } else { " read so far" };
        let tally = format!("in {}{so_far}", count(spends.len(), "action", "actions"));
        Ok(Activity {
            chart: chart(filter.period, vault.now(), &spends, tally),
            entries: shown.iter().zip(history::rows(session, vault, &shown)?).map(line).collect(),
            more: found.len() > limit && limit < MAX_LINES,
            note,
        })
    })
}

/// Every entry that the filter keeps, or an error: never a part that looks like the whole.
pub fn csv(visit: &Visit, filter: Filter) -> Result<Csv> {
    let (session, reading) = (&visit.session, visit.reading()?);
    let (vault, index) = (&reading.vault, Index::new(&reading.tree));
    let start = filter.period.start(vault.now());
    visit.api.ledgers.with(session, vault, |ledger| {
        while ledger.read_towards(start, session, vault)? {}
        if !ledger.reaches(start) {
            return Err(too_long());
        }
        let mut csv = history::csv(&[], true, &session.cluster())?;
        for entries in filter.apply(ledger, &index, start).chunks(MAX_LINES) {
            let entries: Vec<_> = entries.iter().map(|&entry| entry.clone()).collect();
            csv += &history::csv(
                &history::rows(session, vault, &entries)?,
                false,
                &session.cluster(),
            )?;
        }
        Ok(Csv { csv })
    })
}

impl Filter {
    fn apply<'a>(&self, ledger: &'a Ledger, index: &Index, start: i64) -> Vec<&'a Entry> {
        let words = self.search.to_lowercase();
        let (address, signature) =
            (self.search.parse::<Pubkey>().ok(), self.search.parse::<Signature>().ok());
        let mut named = HashMap::new();
        let mut is_named = |intent: Pubkey| {
            let matches =
                || index.lineage(&intent).iter().any(|name| name.to_lowercase().contains(&words));
            *named.entry(intent).or_insert_with(matches)
        };
        let recent = ledger.items.iter().take_while(|item| item.entry.time >= start);
        let kept = recent.filter(|item| {
            let entry = &item.entry;
            let kind =
                if entry.operation.action().is_some() { Kind::Spending } else { Kind::Control };
            self.kind.is_none_or(|wanted| wanted == kind)
                && (item.text.contains(&words)
                    || (address.is_some() && [entry.signer, entry.intent].contains(&address))
                    || signature == Some(entry.signature)
                    || entry.intent.is_some_and(&mut is_named))
        });
        kept.map(|item| &item.entry).collect()
    }
}

/// The summary, with the intent that it is about named as well as numbered.
fn what(entry: &Entry, row: &history::Row) -> String {
    let summary = sentence(&row.summary);
    match entry.intent.as_ref().map(short).zip(row.intent_name.as_ref()) {
        Some((address, name)) => summary.replacen(&address, &format!("{name} ({address})"), 1),
        None => summary,
    }
}

/// The lineage of the intent that acted, if it was the entry's intent or one of its ancestors.
fn actor(index: &Index, entry: &Entry) -> Option<Vec<String>> {
    let intent = entry.intent?;
    if entry.operation.action().is_some() {
        return Some(index.lineage(&intent));
    }
    let mut upward =
        std::iter::successors(index.get(&intent), |it| index.get(&it.intent.state.parent)).take(8);
    let signer = upward.find(|node| Some(node.intent.state.agent) == entry.signer)?;
    Some(index.lineage(&signer.intent.address))
}

/// What a spend was charged if its tree counts in dollars, and otherwise its worth at today's price.
fn worth(reading: &CachedVault, index: &Index, entry: &Entry) -> Option<Usd> {
    let action = entry.operation.action()?;
    let in_dollars = index.get(&entry.intent?).is_some_and(|it| it.intent.state.unit == UNIT_USD);
    entry.value.filter(|_| in_dollars).map(Usd).or_else(|| {
        reading.vault.worth(Token::from(reading.vault.asset(action.mint)?).units(action.amount))
    })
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

fn too_long() -> Error {
    let kept = count(MAX_ENTRIES, "entry", "entries");
    let message = format!(
        "The dashboard keeps the latest {kept}. Choose a shorter period, or use `fuin history --csv`."
    );
    Error::new(Code::HistoryTooLong, message)
}
