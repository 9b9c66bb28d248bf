//! What happened in a vault, rebuilt from the chain.

mod row;

use std::{collections::HashMap, fmt};

use fuin_sdk::{Signature, VaultView, chain::Page, history::Entry};
pub use row::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::request::intent_in;
use fuin_session::{
    Error, Result, Session,
    text::{csv_cell, given},
};

const DEFAULT_LIMIT: usize = 20;
pub const MAX_LIMIT: usize = 1000;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Args {
    /// How many entries, newest first. 20 by default, and at most 1000.
    pub limit: Option<usize>,
    /// To go on from an earlier reply, its `next`.
    pub before: Option<String>,
    /// Only what this intent and its descendants did.
    pub intent: Option<String>,
    /// Only transfers, payments, swaps and basket trades.
    #[serde(default)]
    pub spends_only: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct History {
    pub vault: String,
    /// Newest first.
    pub entries: Vec<Row>,
    /// Pass it as `before` for older entries. Null at the end.
    pub next: Option<String>,
}

pub fn list(session: &Session, args: Args) -> Result<History> {
    let limit = args.limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(Error::invalid(format!("The limit is from 1 to {MAX_LIMIT}.")));
    }
    let before = given(args.before.as_deref()).map(str::parse::<Signature>).transpose();
    let before =
        before.map_err(|_| Error::invalid("`before` must be a transaction's signature."))?;
    let (vault, address) = match given(args.intent.as_deref()) {
        Some(text) => session.any_intent(text).map(|it| (it.vault.clone(), it.intent().address))?,
        None => session.vault().map(|vault| (vault.clone(), vault.address))?,
    };
    let page = Page { before, until: None, limit };
    let keep = |entry: &Entry| !args.spends_only || entry.operation.action().is_some();
    let found = session.client()?.history_where(vault.address, address, page, keep)?;
    Ok(History {
        vault: vault.address.to_string(),
        entries: rows(session, &vault, &found.entries)?,
        next: found.next.map(|signature| signature.to_string()),
    })
}

/// The SDK's entries with their tokens, units and names looked up.
pub fn rows(session: &Session, vault: &VaultView, entries: &[Entry]) -> Result<Vec<Row>> {
    let client = session.client()?;
    let mints = entries.iter().filter_map(|entry| row::mint(&entry.operation));
    let accounts = client.snapshot(entries.iter().filter_map(|entry| entry.intent).chain(mints))?;
    let mut intents = HashMap::new();
    let mut row = |entry: &Entry| {
        let intent = entry.intent.and_then(|it| {
            intents.entry(it).or_insert_with(|| intent_in(&client, &accounts, it)).clone()
        });
        // An intent made later at a closed one's address says nothing about this entry.
        Row::new(vault, &accounts, intent.filter(|it| it.state.created_at <= entry.time + 1), entry)
    };
    Ok(entries.iter().map(&mut row).collect())
}

/// Rows as CSV in which no cell can run as a formula. Later pages leave the header out.
pub fn csv(rows: &[Row], header: bool, cluster: &str) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    if header {
        writer.write_record(Row::COLUMNS.iter().chain(&["cluster"])).map_err(Error::internal)?;
    }
    for row in rows {
        let cells = row.cells().into_iter().chain([cluster]);
        writer.write_record(cells.map(csv_cell)).map_err(Error::internal)?;
    }
    String::from_utf8(writer.into_inner().map_err(Error::internal)?).map_err(Error::internal)
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} entries of vault {}, newest first.", self.entries.len(), self.vault)?;
        self.entries
            .iter()
            .try_for_each(|row| write!(f, "\n{} {}: {}", row.time, row.by(), row.summary))
    }
}
