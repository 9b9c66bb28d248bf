//! What happened in a vault, newest first.

mod changes;
mod row;

use std::fmt;

use fuin_sdk::Signature;
use fuin_session::{Error, Result, Session, text::given};
pub(crate) use row::Rows;
pub use row::{Amount, Row};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    index::{Entry, Index, Order, Position, stop_if},
    spreadsheet,
    subtree::Subtree,
};

const DEFAULT_LIMIT: usize = 20;
const MAX_LIMIT: usize = 1000;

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

/// Reads a history page by page, fetching only as far back as it is asked to go.
pub struct Pages {
    index: Index,
    rows: Rows,
    subtree: Option<Subtree>,
    spends_only: bool,
    before: Position,
    /// A transaction that the last page ended within, and the number of the last entry that it gave.
    within: Option<(Position, u32)>,
}

pub fn list(session: &Session, args: Args) -> Result<History> {
    let limit = args.limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(Error::invalid(format!("The limit is from 1 to {MAX_LIMIT}.")));
    }
    Pages::open(session, &args)?.next_page(limit)
}

impl Pages {
    pub fn open(session: &Session, args: &Args) -> Result<Self> {
        let unknown = || Error::invalid("`before` must be a signature from this vault's history.");
        let cursor =
            given(args.before.as_deref()).map(|text| text.split_once(':').unwrap_or((text, "0")));
        let cursor = cursor.map(|(signature, number)| {
            signature.parse::<Signature>().ok().zip(number.parse::<u32>().ok()).ok_or_else(unknown)
        });
        let (cursor, (vault, subtree)) =
            (cursor.transpose()?, Subtree::select(session, args.intent.as_deref())?);
        let index = Index::current(session, vault)?;
        let within = match cursor {
            Some((signature, number)) => {
                Some((index.position(&signature)?.ok_or_else(unknown)?, number))
            }
            None => None,
        };
        Ok(Self {
            rows: Rows::new(session)?,
            index,
            subtree,
            spends_only: args.spends_only,
            before: within.map_or(Position::END, |(position, _)| position.next()),
            within,
        })
    }

    pub fn next_page(&mut self, limit: usize) -> Result<History> {
        let (mut found, mut stride) = (Vec::<Entry>::new(), limit);
        let (index, more) = loop {
            let index = self.index.snapshot()?;
            let floor = index.posted_since(self.before)?;
            let keeps = |Entry { posting, position, number }: &Entry| {
                self.within.is_none_or(|(last, given)| last != *position || *number < given)
                    && (!self.spends_only || posting.kind.is_spend())
                    && self
                        .subtree
                        .iter()
                        .all(|it| it.contains(&index, posting.intent, position.slot))
            };
            let is_full = |found: &[Entry]| found.len() >= limit;
            index.scan((floor, self.before), Order::NewestFirst, |entry| {
                if keeps(&entry) {
                    found.push(entry);
                }
                Ok(stop_if(is_full(&found)))
            })?;
            if let Some(last) = found.last().filter(|_| is_full(&found)) {
                (self.before, self.within) =
                    (last.position.next(), Some((last.position, last.number)));
                let more = last.number > 0 || index.has_any_before(last.position)?;
                break (index, more);
            }
            if floor == Position::START {
                self.subtree.iter().try_for_each(|subtree| subtree.require_known(&index))?;
                self.before = floor;
                break (index, false);
            }
            self.before = floor.next();
            let batch = index.unposted(self.before, stride)?;
            index.session.progress(found.len() as u64, None, "Reading the vault's history");
            drop(index);
            self.index.post(&batch)?;
            // Anyone can fill an address with transactions that do nothing, so stride through them.
            stride = stride.saturating_mul(4);
        };
        Ok(History {
            vault: index.vault.address.to_string(),
            entries: found.iter().map(|it| self.rows.row(&index, it)).collect::<Result<_>>()?,
            next: match self.within.filter(|_| more) {
                Some((position, 0)) => Some(index.signature(position)?.to_string()),
                Some((position, number)) => {
                    Some(format!("{}:{number}", index.signature(position)?))
                }
                None => None,
            },
        })
    }
}

/// Rows as CSV in which no cell can run as a formula. Later pages leave the header out.
pub fn csv(rows: &[Row], header: bool, cluster: &str) -> Result<String> {
    let header = header.then(|| Row::COLUMNS.map(String::from));
    spreadsheet::write(header.into_iter().chain(rows.iter().map(|row| row.cells(cluster))))
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} entries of vault {}, newest first.", self.entries.len(), self.vault)?;
        self.entries
            .iter()
            .try_for_each(|row| write!(f, "\n{} {}: {}", row.time, row.by(), row.what()))
    }
}
