//! What an update changed, from the terms that the intent had before it.

use fuin_sdk::{history::Operation, program::state::Terms};
use fuin_session::Result;

use crate::{
    Kind,
    index::{Entry, Index, Order, stop_if},
};

/// `None` for an update that names its own changes, and where the earlier terms are not posted yet.
pub fn of(index: &Index, entry: &Entry) -> Result<Option<String>> {
    let Some(Operation::IntentUpdated { mut terms, top_up, keep_recipients }) =
        index.operation(entry)?
    else {
        return Ok(None);
    };
    let unit = entry.posting.intent.and_then(|it| index.intents.unit(&it, entry.position.slot));
    let Some(unit) = unit else { return Ok(None) };
    let mut changes = Vec::new();
    if let Some(before) = terms_before(index, entry)? {
        if keep_recipients {
            terms.predicate.recipients.clone_from(&before.predicate.recipients);
        }
        if top_up > 0 {
            terms.budget = before.budget;
        }
        changes = index.vault.changes(unit, &before, &terms);
    }
    if top_up > 0 {
        changes.insert(0, format!("topped up by {}", index.vault.show(top_up, unit)));
    }
    Ok((!changes.is_empty()).then(|| changes.join("; ")))
}

fn terms_before(index: &Index, update: &Entry) -> Result<Option<Terms>> {
    let (mut found, range) = (None, (index.posted_since(update.position)?, update.position));
    index.scan(range, Order::NewestFirst, |entry| {
        let sets_terms = matches!(entry.posting.kind, Kind::Issue | Kind::Derive | Kind::Update);
        if sets_terms && entry.posting.intent == update.posting.intent {
            found = match index.operation(&entry)? {
                Some(Operation::IntentCreated { terms, .. }) => Some(*terms),
                Some(Operation::IntentUpdated { mut terms, top_up, .. }) => {
                    terms.budget = terms.budget.saturating_add(top_up);
                    Some(*terms)
                }
                _ => None,
            };
        }
        Ok(stop_if(found.is_some()))
    })?;
    Ok(found)
}
