//! What can happen next.

use fuin::instructions::{Approval, Revision};
use fuin::state::Terms;
use fuin_sdk::Control;

use super::action::Action;
use super::state::{Id, Party, Quote};

#[derive(Debug)]
pub enum Step {
    SignRoot { place: usize, unit: Option<usize>, terms: Terms },
    Derive { parent: Id, place: usize, terms: Terms },
    Spend(Spend),
    Control { id: Id, control: Control, by: Party },
    Sweep { id: Id },
    Close { id: Id },
    Update { change: Change, terms: Terms, top_up: u64 },
    Rotate { change: Change, agent: usize },
    Ban { agent: usize, banned: bool },
    File { by: Id, action: Action },
    Approve { place: usize, approval: Approval },
    Reject { place: usize },
    Downgrade(Accounts),
    Upgrade(Accounts),
    Freeze(bool),
    Warp(u64),
    Price { asset: usize, quote: Quote },
    Silence { asset: usize, seconds: u64 },
}

#[derive(Debug)]
pub struct Spend {
    pub by: Id,
    pub action: Action,
    /// The place of the request that it brings.
    pub approval: Option<usize>,
    pub corruption: Option<Corruption>,
}

#[derive(Debug)]
pub enum Corruption {
    /// Another agent signs.
    Signer,
    /// No price account is passed.
    Prices,
    /// These places are passed, which are not the ancestors'.
    Ancestors(Vec<usize>),
}

#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub id: Id,
    pub by: Party,
    /// The reading of the intent that the change was made from.
    pub of: Revision,
}

/// Accounts whose layout is to change.
#[derive(Debug)]
pub struct Accounts {
    pub vault: bool,
    pub intents: Vec<Id>,
    pub requests: Vec<usize>,
}

impl Step {
    pub fn kind(&self) -> String {
        format!("{self:?}").chars().take_while(char::is_ascii_alphabetic).collect()
    }
}
