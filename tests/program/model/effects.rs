//! What the model remembers of each step.

use fuin::instructions::Revision;
use fuin::state::{CAN_TRADE, FLAG_ASSET, RequestStatus, Terms};
use fuin_sdk::Control;

use super::action::{ASSETS, Act, Action, USDC_ROW};
use super::state::{AGENTS, End, Id, Intent, Model, Past, Request, Trade, UNAPPROVED};
use super::steps::{Accounts, Spend, Step};

/// How long the guardian has to decide a request.
const WEEK: i64 = 7 * 86_400;

impl Model {
    /// The terms that an update comes to.
    pub fn topped_up(&self, id: Id, terms: &Terms, top_up: u64) -> Terms {
        let floor = if top_up > 0 { self.intents[id].spent() } else { 0 };
        Terms { budget: terms.budget.max(floor) + top_up, ..terms.clone() }
    }

    /// Records a step that succeeded. `proceeds` are what the exchange paid, if it is a swap.
    pub fn apply(&mut self, step: &Step, proceeds: u64) {
        match *step {
            Step::SignRoot { place, unit, ref terms } => self.create(place, None, unit, terms),
            Step::Derive { parent, place, ref terms } => {
                self.create(place, Some(parent), self.intents[parent].unit, terms);
            }
            Step::Spend(ref spend) => self.spend(spend, proceeds),
            Step::Control { id, control, by } => {
                let rank = self.rank(id, by);
                let intent = &mut self.intents[id];
                match control {
                    Control::Pause => {
                        intent.paused_by = intent.paused_by.into_iter().chain(rank).min()
                    }
                    Control::Resume => intent.paused_by = None,
                    Control::Revoke => self.end(id, End::Revoked),
                }
            }
            Step::Sweep { id } => self.end(id, End::Swept),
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
            Step::Price { asset, quote } => {
                (self.prices[asset], self.silent_since[asset]) = (quote, None);
            }
            Step::Silence { asset, seconds } => {
                self.silent_since[asset].get_or_insert(self.now);
                self.now += seconds as i64;
            }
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
            trades: Vec::new(),
            loss_share: terms.max_loss,
            ever_could_trade: terms.permissions & CAN_TRADE != 0,
        });
    }

    fn end(&mut self, id: Id, end: End) {
        self.intents[id].end = Some(end);
        let exposed =
            (0..ASSETS.len()).any(|it| Some(it) != self.home(id) && self.position(id, it) > 0);
        let at_risk = match exposed {
            true => self.intents[id].terms.max_loss,
            false => self.booked_loss(id) + self.loss_handed_down(id),
        };
        self.intents[id].loss_share = self.subtree_loss(id).max(at_risk);
    }

    fn spend(&mut self, &Spend { by, action, approval, .. }: &Spend, received: u64) {
        let (priced, asset, approved) = (self.price(by, action), action.asset, approval.is_some());
        if let (true, Act::Swap { output, slippage_bps, .. }) = (priced.is_trade, action.act) {
            // The loss so far is booked up to the limit, and the swap as if it filled at its floor.
            let slippage = (priced.worth * u64::from(slippage_bps)).div_ceil(10_000);
            let most = self.intents[by].terms.max_loss.max(self.booked_loss(by));
            let blind =
                self.priced_positions(by).any(|it| self.is_stale(it) || self.is_uncertain(it));
            let booked_loss = if blind || self.loss(by, 0) > most {
                most + slippage
            } else {
                self.loss(by, slippage)
            };
            let (own, charged) = (priced.own, priced.value);
            let (intent, goal) = (&self.intents[by], &self.intents[by].terms.predicate);
            let has_cash = intent.unit.is_none()
                && (!goal.has(FLAG_ASSET) || goal.assets >> USDC_ROW & 1 == 1);
            let home = self.home(by).unwrap_or(if has_cash { USDC_ROW } else { asset });
            let trade =
                Trade { sold: asset, home, own, charged, bought: output, received, booked_loss };
            self.intents[by].trades.push(trade);
        }
        for id in self.lineage(by) {
            let (amount, value) = (priced.taken, priced.value);
            self.intents[id].spends.push(Past {
                by,
                time: self.now,
                asset,
                amount,
                value,
                approved,
            });
        }
        if let Some(place) = approval {
            self.request_mut(place).status = RequestStatus::Used;
        }
    }

    /// A meter keeps its count if the intent had one of that kind and period already.
    fn update(&mut self, id: Id, terms: Terms) {
        let loss_share = self.subtree_loss(id).max(terms.max_loss);
        let intent = &mut self.intents[id];
        intent.loss_share = loss_share;
        intent.ever_could_trade |= terms.permissions & CAN_TRADE != 0;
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
