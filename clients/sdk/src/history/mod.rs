//! A vault's history, rebuilt from the chain's successful instructions, inner ones included.
//!
//! Logs add only what a spend was charged, so no flood or forgery of them can hide or invent an entry.

mod decode;
pub(crate) mod logs;
mod operation;
mod v1;

pub use decode::Call;
pub use operation::Operation;

use crate::chain::Record;
use crate::memo::Note;
use crate::{Programs, Pubkey, Signature};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub signature: Signature,
    pub slot: u64,
    /// Unix seconds.
    pub time: i64,
    /// Who authorised it. `None` where anyone may.
    pub signer: Option<Pubkey>,
    pub intent: Option<Pubkey>,
    pub operation: Operation,
    /// What a spend was charged, in its tree's unit. `None` when the logs were cut short.
    pub value: Option<u64>,
    /// What the memos before it say, in their author's own words.
    pub note: Note,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History {
    /// Newest first.
    pub entries: Vec<Entry>,
    /// The newest transaction looked at. Pass it as `until` to hear only of what comes next.
    pub newest: Option<Signature>,
    /// Pass it as `before` to go on. `None` at the end.
    pub next: Option<Signature>,
}

impl Entry {
    /// What one transaction did to `vault`, in the order that it happened.
    pub fn all_in(programs: &Programs, vault: Pubkey, record: &Record) -> Vec<Self> {
        let mut events = logs::spent_events(&programs.fuin, &record.logs).into_iter();
        let mut callers: Vec<Pubkey> = Vec::new();
        let (mut entries, mut note) = (Vec::new(), Note::default());
        for (index, instruction) in record.instructions.iter().enumerate() {
            callers.truncate(usize::from(instruction.stack_height).saturating_sub(1));
            let (call, event) = if instruction.program == programs.fuin {
                (Call::decode(programs, &record.instructions[index..]), events.next().flatten())
            } else if callers.last() == Some(&programs.fuin) {
                // A settlement or the vault's own rent, which its caller's entry covers.
                (None, None)
            } else {
                (Call::deposit(instruction, vault), None)
            };
            callers.push(instruction.program);
            note.read(instruction);
            // An upgrade rides in front of the instruction that the memos are for.
            let is_noted = call.as_ref().is_some_and(|call| call.operation != Operation::Upgraded);
            let note = if is_noted { std::mem::take(&mut note) } else { Note::default() };

            if let Some(Call { signer, intent, operation, .. }) =
                call.filter(|call| call.vault == vault)
            {
                let (signature, slot, time) = (record.signature, record.slot, record.time);
                entries.push(Self {
                    signature,
                    slot,
                    time,
                    signer,
                    intent,
                    operation,
                    value: event.map(|event| event.value),
                    note,
                });
            }
        }
        entries
    }
}
