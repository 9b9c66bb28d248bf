//! A search of a vault's history, with what each match was worth, for a page that shows it.

use std::collections::{HashMap, HashSet};

use fuin_sdk::{Pubkey, Signature, Usd, VaultView, text::short};
use fuin_session::{Result, Session};

use crate::{
    history::{self, Row, Rows},
    index::{Entry, Index, Order, Position, stop_if},
};

/// Block times can run backwards by a little, so a scan goes this far past its start.
const CLOCK_SLACK_SECONDS: i64 = 60;

#[derive(Clone, Debug)]
pub struct Query {
    /// An agent's, contact's or key's whole name, an address or signature, or else part of an
    /// agent's name, a summary, a memo or a reference.
    pub search: String,
    /// Which part the agent or address that `search` names must have had. By default any.
    pub role: Option<Role>,
    /// Only spends, or only the rest.
    pub spends: Option<bool>,
    /// The first second, and the first that is left out.
    pub since: i64,
    pub until: i64,
}

#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The intent itself, without its descendants.
    Spender,
    Payee,
}

#[derive(Clone, Debug)]
pub struct Found {
    /// The newest matches.
    pub lines: Vec<Line>,
    pub matches: usize,
    /// When each matching spend happened, and what it was worth then, where that is known. What a
    /// basket's escrow gave back is left out.
    pub spends: Vec<(i64, Option<Usd>)>,
    /// False while older transactions are still to be fetched. Each search fetches some.
    pub is_complete: bool,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub time: i64,
    /// The intent that acted, under its ancestors. Empty if no intent did.
    pub lineage: Vec<String>,
    pub row: Row,
}

pub fn search(session: &Session, vault: VaultView, query: &Query, limit: usize) -> Result<Found> {
    let (mut index, mut rows) = (Index::current(session, vault)?, Rows::new(session)?);
    if !reaches(&index, query.since)? {
        post_batch(&mut index)?;
    }
    let index = index.snapshot()?;
    let is_complete = reaches(&index, query.since)?;
    let mut found = Found { lines: Vec::new(), matches: 0, spends: Vec::new(), is_complete };
    let entries = matching(&index, &rows, query)?;
    let escrows = index.escrows()?;
    for entry in entries {
        let time = entry.posting.time;
        found.matches += 1;
        let spent = escrows.settled(&entry).filter(|it| it.kind.is_spend());
        found.spends.extend(spent.map(|it| (time, it.usd.map(Usd))));
        if found.lines.len() < limit {
            found.lines.push(Line {
                time,
                lineage: actor(&index, &entry),
                row: rows.row(&index, &entry)?,
            });
        }
    }
    Ok(found)
}

/// Every match, however long it takes to fetch.
pub fn csv(session: &Session, vault: VaultView, query: &Query) -> Result<String> {
    let (mut index, mut rows) = (Index::current(session, vault)?, Rows::new(session)?);
    let index = loop {
        let posted = index.snapshot()?;
        if reaches(&posted, query.since)? {
            break posted;
        }
        drop(posted);
        post_batch(&mut index)?;
    };
    let mut csv = history::csv(&[], true, &session.cluster())?;
    for entries in matching(&index, &rows, query)?.chunks(1_000) {
        let page =
            entries.iter().map(|entry| rows.row(&index, entry)).collect::<Result<Vec<_>>>()?;
        csv += &history::csv(&page, false, &session.cluster())?;
    }
    Ok(csv)
}

/// Posts the newest of what is not posted.
fn post_batch(index: &mut Index) -> Result<()> {
    index.post(&index.unposted(Position::END, usize::MAX)?)
}

/// Whether everything from `since` on is posted.
fn reaches(index: &Index, since: i64) -> Result<bool> {
    let floor = index.posted_since(Position::END)?;
    let mut reached = floor == Position::START;
    index.scan((floor, Position::END), Order::OldestFirst, |entry| {
        reached |= entry.posting.time + CLOCK_SLACK_SECONDS < since;
        Ok(stop_if(true))
    })?;
    Ok(reached)
}

/// Newest first.
fn matching(index: &Index, rows: &Rows, query: &Query) -> Result<Vec<Entry>> {
    let floor = index.posted_since(Position::END)?;
    let (text, words) = (query.search.trim(), query.search.trim().to_lowercase());
    let signature =
        text.parse::<Signature>().ok().map(|it| index.position(&it)).transpose()?.flatten();
    let mut addresses: HashSet<Pubkey> = rows.names.called(text).chain(text.parse().ok()).collect();
    addresses.extend(
        index.intents.all().filter(|it| it.name.to_lowercase() == words).map(|it| it.address),
    );
    let mut in_subtree = HashMap::new();
    let mut matches = |entry: &Entry| -> Result<bool> {
        let Entry { posting, position, .. } = entry;
        if words.is_empty() || signature == Some(*position) {
            return Ok(true);
        }
        if addresses.is_empty() {
            let details = index.details(entry)?;
            let name = posting.intent.and_then(|it| index.intents.at(&it, position.slot));
            let name = name.map(|it| it.name.clone());
            let texts =
                [Some(details.summary), name, details.memo, details.reference, details.host];
            return Ok(texts.iter().flatten().any(|text| text.to_lowercase().contains(&words)));
        }
        if let Some(role) = query.role {
            let party = match role {
                Role::Spender => posting.intent,
                Role::Payee => posting.counterparty,
            };
            return Ok(party.is_some_and(|it| addresses.contains(&it)));
        }
        let mut is_below = |intent| {
            let named = || {
                index
                    .intents
                    .lineage(&intent, position.slot)
                    .any(|it| addresses.contains(&it.address))
            };
            *in_subtree.entry(intent).or_insert_with(named)
        };
        let parties = [posting.signer, posting.counterparty];
        Ok(parties.iter().flatten().any(|it| addresses.contains(it))
            || posting.intent.is_some_and(&mut is_below))
    };
    let mut found = Vec::new();
    index.scan((floor, Position::END), Order::NewestFirst, |entry| {
        let (time, is_spend) = (entry.posting.time, entry.posting.kind.is_spend());
        if (query.since..query.until).contains(&time)
            && query.spends.is_none_or(|wanted| wanted == is_spend)
            && matches(&entry)?
        {
            found.push(entry);
        }
        Ok(stop_if(time + CLOCK_SLACK_SECONDS < query.since))
    })?;
    Ok(found)
}

/// The labels from the root down to the intent that acted: the entry's own, or one of its ancestors.
fn actor(index: &Index, Entry { posting, position, .. }: &Entry) -> Vec<String> {
    let Some(intent) = posting.intent else { return Vec::new() };
    let is_spend = posting.kind.is_spend();
    let upward = index.intents.lineage(&intent, position.slot);
    let mut labels: Vec<_> = upward
        .skip_while(|it| !is_spend && Some(it.agent) != posting.signer)
        .map(|it| it.label())
        .collect();
    labels.reverse();
    if labels.is_empty() && is_spend { vec![short(&intent)] } else { labels }
}
