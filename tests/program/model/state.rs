//! What the model remembers. It keeps no running totals: each figure is summed from past spends.

use fuin::instructions::{Approval, Revision};
use fuin::state::{NO_LIMIT, PERIOD_DAY, PeriodCap, RequestStatus, Terms};

use super::action::{Action, USDC_ROW, whole};
use super::calendar::period_at;

/// What all agents together may spend of USDC in a day.
pub const USDC_DAILY_CAP: u64 = 150_000_000;
/// Each asset's first price, in micro-dollars.
pub const PRICES: [u64; 3] = [100_000_000, 1_000_000, 500_000];
pub const AGENTS: usize = 4;
/// Intents stand at so few addresses that each is closed and used again many times.
pub const PLACES: usize = 16;

/// An index into [`Model::intents`], which also holds the closed ones.
pub type Id = usize;
/// An agent, or else the guardian.
pub type Party = Option<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Revoked,
    Swept,
}

#[derive(Debug)]
pub struct Intent {
    pub place: usize,
    pub parent: Option<Id>,
    pub agent: usize,
    pub payer: Party,
    pub revision: Revision,
    /// A row of `ASSETS`, or dollars.
    pub unit: Option<usize>,
    pub terms: Terms,
    /// For each of [`Intent::meters`], how many spends came before an update added it.
    pub added_after: [usize; 3],
    /// The rank of whoever paused it: 0 for the guardian, 1 for the root's agent, and so on.
    pub paused_by: Option<usize>,
    pub end: Option<End>,
    pub closed: bool,
    /// Whether its account is in layout 1.
    pub old: bool,
    /// By this intent and its descendants.
    pub spends: Vec<Past>,
    /// Its own.
    pub trades: Vec<Trade>,
    /// What it holds of its parent's loss limit, as of when it was made, updated or ended.
    pub loss_share: u64,
    pub ever_could_trade: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Trade {
    pub sold: usize,
    /// What the intent may always sell into, which its first trade fixed.
    pub home: usize,
    /// The base units that came out of its position.
    pub own: u64,
    pub charged: u64,
    pub bought: usize,
    pub received: u64,
    pub booked_loss: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Past {
    pub by: Id,
    pub time: i64,
    pub asset: usize,
    /// The base units that were no position of the spender.
    pub amount: u64,
    pub value: u64,
    pub approved: bool,
}

/// Each place has one address for requests, so every filing after the first is a refiling.
#[derive(Clone, Debug)]
pub struct Request {
    pub by: Id,
    pub agent: usize,
    pub action: Action,
    pub serial: u64,
    pub status: RequestStatus,
    pub expires_at: i64,
    pub old: bool,
    /// The last approval that landed at this address, perhaps of an earlier filing.
    pub last_approval: Option<Approval>,
}

/// Micro-dollars for one whole token.
#[derive(Clone, Copy, Debug)]
pub struct Quote {
    pub mid: u64,
    pub confidence: u64,
}

pub struct Model {
    pub now: i64,
    pub frozen: bool,
    /// Whether the vault's account is in layout 1.
    pub old: bool,
    /// How many intents and requests there have been.
    pub serials: u64,
    pub banned: [bool; AGENTS],
    pub prices: [Quote; 3],
    /// When each feed that has gone silent last published.
    pub silent_since: [Option<i64>; 3],
    pub intents: Vec<Intent>,
    pub requests: [Option<Request>; PLACES],
}

/// The index in [`Intent::meters`] of the daily approval threshold.
pub const UNAPPROVED: usize = 2;

impl Intent {
    pub fn spent(&self) -> u64 {
        self.spends.iter().map(|past| past.value).sum()
    }

    /// The limits that hold for a period: the two caps, and the daily approval threshold.
    pub fn meters(&self) -> [PeriodCap; 3] {
        let Terms { caps: [first, second], approve_above_daily: amount, .. } = self.terms;
        [first, second, PeriodCap { amount, period_seconds: PERIOD_DAY }]
    }

    /// What a meter has counted in this period, leaving out the first `skipped` spends.
    pub fn metered(&self, meter: usize, skipped: usize, now: i64) -> u64 {
        let period = period_at(now, self.meters()[meter].period_seconds);
        let recent = self.spends[skipped..].iter().filter(|past| period.contains(&past.time));
        recent.filter(|past| meter != UNAPPROVED || !past.approved).map(|past| past.value).sum()
    }

    pub fn is_expired(&self, now: i64) -> bool {
        now >= self.terms.expires_at
    }

    pub fn is_dead(&self, now: i64) -> bool {
        self.end.is_some() || self.is_expired(now)
    }

    /// What it holds of its parent's budget.
    pub fn share(&self) -> u64 {
        if self.end.is_some() { self.spent() } else { self.spent().max(self.terms.budget) }
    }

    pub fn fits_layout_1(&self) -> bool {
        !self.ever_could_trade && self.meters()[1..].iter().all(|meter| meter.amount == NO_LIMIT)
    }
}

impl Model {
    pub fn new(now: i64) -> Self {
        Self {
            now,
            frozen: false,
            old: false,
            serials: 0,
            banned: [false; AGENTS],
            prices: PRICES.map(|mid| Quote { mid, confidence: 0 }),
            silent_since: [None; 3],
            intents: Vec::new(),
            requests: Default::default(),
        }
    }

    /// The intents that have an account.
    pub fn existing(&self) -> impl Iterator<Item = Id> {
        (0..self.intents.len()).filter(|&id| !self.intents[id].closed)
    }

    /// Each request, with its place.
    pub fn filed(&self) -> impl Iterator<Item = (usize, &Request)> {
        self.requests.iter().enumerate().filter_map(|(place, it)| Some((place, it.as_ref()?)))
    }

    pub fn request(&self, place: usize) -> &Request {
        self.requests[place].as_ref().unwrap()
    }

    pub fn has_old_accounts(&self) -> bool {
        self.old
            || self.existing().any(|id| self.intents[id].old)
            || self.filed().any(|(_, request)| request.old)
    }

    /// The intent, then its ancestors, closed or not.
    pub fn lineage(&self, id: Id) -> Vec<Id> {
        std::iter::successors(Some(id), |&id| self.intents[id].parent).collect()
    }

    pub fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        (0..self.intents.len()).filter(move |&child| self.intents[child].parent == Some(id))
    }

    /// Whether it can never act again.
    pub fn is_finished(&self, id: Id) -> bool {
        let gone = |intent: &Intent| intent.closed || intent.is_dead(self.now);
        self.lineage(id).into_iter().any(|id| gone(&self.intents[id]))
    }

    /// Its own spending, and its children's shares.
    pub fn taken(&self, id: Id) -> u64 {
        let own = self.intents[id].spends.iter().filter(|past| past.by == id);
        let shares = self.children(id).map(|child| self.intents[child].share());
        own.map(|past| past.value).chain(shares).sum()
    }

    pub fn remaining(&self, id: Id) -> u64 {
        self.intents[id].terms.budget.saturating_sub(self.taken(id))
    }

    /// What `amount` of an asset is charged in `id`'s tree. USDC counts at face value.
    pub fn value(&self, id: Id, asset: usize, amount: u64) -> u64 {
        if self.intents[id].unit.is_some() || asset == USDC_ROW {
            return amount;
        }
        let Quote { mid, confidence } = self.prices[asset];
        (u128::from(amount) * u128::from(mid + confidence)).div_ceil(whole(asset)) as u64
    }

    /// A price may be 120 seconds old.
    pub fn is_stale(&self, asset: usize) -> bool {
        self.silent_since[asset].is_some_and(|since| self.now - since > 120)
    }

    /// Its confidence interval may be 2% of it.
    pub fn is_uncertain(&self, asset: usize) -> bool {
        self.prices[asset].confidence * 100 > self.prices[asset].mid * 2
    }

    /// The best rank that a party holds over an intent.
    pub fn rank(&self, id: Id, party: Party) -> Option<usize> {
        let Some(agent) = party else { return Some(0) };
        let from_root = self.lineage(id).into_iter().rev();
        (1..).zip(from_root).find(|&(_, id)| self.intents[id].agent == agent).map(|found| found.0)
    }
}
