//! What can happen, and what the model remembers of it.

use fuin::instructions::{Approval, Revision};
use fuin::state::{RequestStatus, Terms};
use fuin_sdk::Control;

use super::action::Action;
use super::state::{AGENTS, End, Id, Intent, Model, Party, Past, Quote, Request, UNAPPROVED};

/// How long the guardian has to decide a request.
const WEEK: i64 = 7 * 86_400;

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

impl Model {
    /// The terms that an update comes to.
    pub fn topped_up(&self, id: Id, terms: &Terms, top_up: u64) -> Terms {
        let floor = if top_up > 0 { self.intents[id].spent() } else { 0 };
        Terms { budget: terms.budget.max(floor) + top_up, ..terms.clone() }
    }

    /// Records a step that succeeded.
    pub fn apply(&mut self, step: &Step) {
        match *step {
            Step::SignRoot { place, unit, ref terms } => self.create(place, None, unit, terms),
            Step::Derive { parent, place, ref terms } => {
                self.create(place, Some(parent), self.intents[parent].unit, terms);
            }
            Step::Spend(ref spend) => self.spend(spend),
            Step::Control { id, control, by } => {
                let rank = self.rank(id, by);
                let intent = &mut self.intents[id];
                match control {
                    Control::Pause => {
                        intent.paused_by = intent.paused_by.into_iter().chain(rank).min()
                    }
                    Control::Resume => intent.paused_by = None,
                    Control::Revoke => intent.end = Some(End::Revoked),
                }
            }
            Step::Sweep { id } => self.intents[id].end = Some(End::Swept),
            Step::Close { id } => self.intents[id].closed = true,
            Step::Update { change, ref terms, top_up } => {
                self.update(change.id, self.topped_up(change.id, terms, top_up));
            }
            Step::Rotate { change, agent } => {
                self.intents[change.id].agent = agent;
                self.intents[change.id].revision.revision += 1;
            }
            Step::Ban { agent, banned } => self.banned[agent] = banned,
            Step::File { by, action } => self.file(by, action),
            Step::Approve { place, ref approval } => {
                let expires_at = self.now + i64::from(approval.valid_seconds);
                let request = self.request_mut(place);
                (request.status, request.expires_at) = (RequestStatus::Approved, expires_at);
                request.last_approval = Some(approval.clone());
            }
            Step::Reject { place } => self.request_mut(place).status = RequestStatus::Rejected,
            Step::Downgrade(ref accounts) => self.set_layout(accounts, true),
            Step::Upgrade(ref accounts) => self.set_layout(accounts, false),
            Step::Freeze(frozen) => self.frozen = frozen,
            Step::Warp(seconds) => self.now += seconds as i64,
            Step::Price { asset, quote } => self.prices[asset] = quote,
        }
    }

    fn create(&mut self, place: usize, parent: Option<Id>, unit: Option<usize>, terms: &Terms) {
        self.serials += 1;
        self.intents.push(Intent {
            place,
            parent,
            agent: place % AGENTS,
            payer: parent.map(|parent| self.intents[parent].agent),
            revision: Revision { serial: self.serials, revision: 0 },
            unit,
            terms: terms.clone(),
            added_after: [0; 3],
            paused_by: None,
            end: None,
            closed: false,
            old: false,
            spends: Vec::new(),
        });
    }

    fn spend(&mut self, &Spend { by, action, approval, .. }: &Spend) {
        let Action { asset, amount, .. } = action;
        let (value, approved) = (self.value(by, asset, amount), approval.is_some());
        for id in self.lineage(by) {
            let past = Past { by, time: self.now, asset, amount, value, approved };
            self.intents[id].spends.push(past);
        }
        if let Some(place) = approval {
            self.request_mut(place).status = RequestStatus::Used;
        }
    }

    /// A meter keeps its count if the intent had one of that kind and period already.
    fn update(&mut self, id: Id, terms: Terms) {
        let intent = &mut self.intents[id];
        let (before, counted) = (intent.meters(), intent.added_after);
        intent.terms = terms;
        intent.revision.revision += 1;
        for (new, meter) in intent.meters().into_iter().enumerate() {
            let same = (0..before.len()).filter(|&old| {
                (old == UNAPPROVED) == (new == UNAPPROVED)
                    && before[old].is_limited()
                    && before[old].period_seconds == meter.period_seconds
            });
            intent.added_after[new] =
                same.map(|old| counted[old]).min().unwrap_or(intent.spends.len());
        }
    }

    fn file(&mut self, by: Id, action: Action) {
        let Intent { place, agent, .. } = self.intents[by];
        self.serials += 1;
        self.requests[place] = Some(Request {
            by,
            agent,
            action,
            serial: self.serials,
            status: RequestStatus::Pending,
            expires_at: self.now + WEEK,
            old: false,
            last_approval: self.requests[place].take().and_then(|it| it.last_approval),
        });
    }

    /// Layout 1 has no revisions, and no serial numbers of requests.
    fn set_layout(&mut self, accounts: &Accounts, old: bool) {
        if accounts.vault {
            self.old = old;
        }
        for &id in &accounts.intents {
            self.intents[id].old = old;
            if old {
                self.intents[id].revision.revision = 0;
            }
        }
        for &place in &accounts.requests {
            self.request_mut(place).old = old;
            if old {
                self.request_mut(place).serial = 0;
            }
        }
    }

    fn request_mut(&mut self, place: usize) -> &mut Request {
        self.requests[place].as_mut().unwrap()
    }
}
