//! What an update changed, from the terms that the intent had before it.

use std::collections::BTreeSet;

use fuin_sdk::{Pubkey, history::Operation, program::state::Terms};
use fuin_session::Result;

use crate::{
    Kind,
    index::{Entry, Index, Order, stop_if},
};

/// An intent's terms just before an update, as far as the posted entries show them.
#[derive(Default)]
struct Before {
    /// The latest terms that were written, and the top-up that came with them.
    written: Option<(Box<Terms>, u64)>,
    /// What its subtree had spent by that top-up.
    spent: u64,
    /// The latest list that was written whole.
    recipients: Option<Vec<Pubkey>>,
    /// What was added to that list and removed from it since, newest first.
    edits: Vec<(Vec<Pubkey>, Vec<Pubkey>)>,
    /// The entries go back to its creation.
    is_whole: bool,
}

/// `None` for an update that names its own changes, and where the earlier terms are not posted yet.
pub fn of(index: &Index, entry: &Entry) -> Result<Option<String>> {
    let Some(Operation::IntentUpdated { mut terms, top_up, keep_recipients }) =
        index.operation(entry)?
    else {
        return Ok(None);
    };
    let Some(intent) = entry.posting.intent else { return Ok(None) };
    let Some(unit) = index.intents.unit(&intent, entry.position.slot) else { return Ok(None) };
    let show = |amount| index.vault.show(amount, unit);
    let mut changes =
        Vec::from_iter((top_up > 0).then(|| format!("topped up by {}", show(top_up))));

    let before = Before::read(index, entry, intent, !keep_recipients)?;
    if let Some(mut old) = before.terms() {
        // Where the old value is not known, only the new one is given.
        if top_up == 0 && terms.budget != old.budget && !before.knows_budget() {
            changes.push(format!("budget: now {}", show(terms.budget)));
        }
        if top_up > 0 || !before.knows_budget() {
            terms.budget = old.budget;
        }
        if !keep_recipients && before.recipients.is_none() {
            changes.push(format!("recipients: now {} listed", terms.predicate.recipients.len()));
        }
        if keep_recipients || before.recipients.is_none() {
            old.predicate.recipients.clone_from(&terms.predicate.recipients);
        }
        changes.extend(index.vault.changes(unit, &old, &terms));
    }
    Ok((!changes.is_empty()).then(|| changes.join("; ")))
}

impl Before {
    fn read(index: &Index, update: &Entry, intent: Pubkey, with_recipients: bool) -> Result<Self> {
        let (mut before, range) =
            (Self::default(), (index.posted_since(update.position)?, update.position));
        index.scan(range, Order::NewestFirst, |entry| {
            let (posting, slot) = (&entry.posting, entry.position.slot);
            if let (Some(_), Some(charged), Some(spender)) =
                (&before.written, posting.charged, posting.intent)
                && index.intents.lineage(&spender, slot).any(|above| above.address == intent)
            {
                before.spent = before.spent.saturating_add(charged);
            }
            let sets_terms = matches!(posting.kind, Kind::Issue | Kind::Derive | Kind::Update);
            if sets_terms && posting.intent == Some(intent) {
                index.operation(&entry)?.into_iter().for_each(|earlier| before.add(earlier));
            }
            let has_recipients = before.recipients.is_some() || !with_recipients;
            Ok(stop_if(before.is_whole || (before.knows_budget() && has_recipients)))
        })?;
        Ok(before)
    }

    fn add(&mut self, earlier: Operation) {
        let (terms, top_up, keep_recipients) = match earlier {
            Operation::IntentCreated { terms, .. } => {
                self.is_whole = true;
                (terms, 0, false)
            }
            Operation::IntentUpdated { terms, top_up, keep_recipients } => {
                (terms, top_up, keep_recipients)
            }
            Operation::RecipientsEdited { add, remove } if self.recipients.is_none() => {
                return self.edits.push((add, remove));
            }
            _ => return,
        };
        if !keep_recipients {
            self.recipients.get_or_insert_with(|| terms.predicate.recipients.clone());
        }
        self.written.get_or_insert((terms, top_up));
    }

    /// A top-up adds to what had been spent if that is more, which only the whole history shows.
    fn knows_budget(&self) -> bool {
        self.is_whole || matches!(self.written, Some((_, 0)))
    }

    fn terms(&self) -> Option<Terms> {
        let (written, top_up) = self.written.as_ref()?;
        let mut terms = Terms::clone(written);
        if *top_up > 0 {
            terms.budget = terms.budget.max(self.spent).saturating_add(*top_up);
        }
        let mut listed: BTreeSet<_> = self.recipients.iter().flatten().collect();
        for (added, removed) in self.edits.iter().rev() {
            listed.retain(|key| !removed.contains(key));
            listed.extend(added);
        }
        terms.predicate.recipients = listed.into_iter().copied().collect();
        Some(terms)
    }
}
