//! What agents on this machine were refused, and by which rule.

use fuin_sdk::{Pubkey, program::state::MAX_NAME_LEN};
use fuin_session::{
    Code, Result, Session, Untrusted,
    notes::{Notes, RefusalNote},
    text::timestamp,
};
use serde::Serialize;

use crate::{index::Index, names::Names, subtree::Subtree};

const MAX_MESSAGE_CHARS: usize = 500;

#[derive(Clone, Debug, Serialize)]
pub struct Refusal {
    pub time: String,
    pub rule: Code,
    /// What the agent was told. It may repeat the agent's own words.
    pub message: Untrusted,
    pub signer: String,
    pub signer_name: Option<String>,
    pub intent: Option<String>,
    pub intent_name: Option<Untrusted>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Refusals {
    pub vault: String,
    /// Newest first.
    pub refusals: Vec<Refusal>,
}

pub fn list(session: &Session, intent: Option<&str>, limit: usize) -> Result<Refusals> {
    let (vault, subtree) = Subtree::select(session, intent)?;
    let (mut index, names) = (Index::current(session, vault)?, Names::load(session)?);
    let mut notes = recorded(&index, 0)?;
    index.learn_live(notes.iter().filter_map(|note| Some((note.intent?, note.time))))?;
    notes.retain(|note| subtree.iter().all(|it| it.contains(&index, note.intent, i64::MAX)));
    let refusals = notes.iter().rev().take(limit).map(|note| show(&index, &names, note)).collect();
    Ok(Refusals { vault: index.vault.address.to_string(), refusals })
}

/// Those with an id above `after`, oldest first. A hosted user sees none.
pub(crate) fn recorded(index: &Index, after: i64) -> Result<Vec<RefusalNote>> {
    let read =
        |notes: Notes| notes.refusals(&index.session.genesis()?, &index.vault.address, after);
    index.session.own_notes()?.map_or(Ok(Vec::new()), read)
}

pub(crate) fn show(index: &Index, names: &Names, note: &RefusalNote) -> Refusal {
    let intent = note.intent.and_then(|it| index.intents.at(&it, i64::MAX));
    Refusal {
        time: timestamp(note.time),
        rule: note.rule.clone(),
        message: Untrusted::line(&note.message, MAX_MESSAGE_CHARS),
        signer: note.agent.to_string(),
        signer_name: names.of(&note.agent),
        intent: note.intent.as_ref().map(Pubkey::to_string),
        intent_name: intent.map(|it| Untrusted::line(&it.label(), MAX_NAME_LEN)),
    }
}
