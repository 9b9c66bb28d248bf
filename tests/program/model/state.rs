//! What the model remembers. It keeps no running totals: each figure is summed from past spends.

use fuin::state::Terms;
use fuin_sdk::{Control, Pubkey, Token};
use fuin_tests::world::{JUP, SOL, START, USDC};

use super::steps::{Spend, Step};

/// The first rows of the vault's asset table.
pub const ASSETS: [Token; 3] = [SOL, USDC, JUP];
pub const USDC_ROW: usize = 1;
/// What all agents together may spend of USDC in a day.
pub const USDC_DAILY_CAP: u64 = 150_000_000;
pub const SHOPS: [Pubkey; 2] = [Pubkey::new_from_array([1; 32]), Pubkey::new_from_array([2; 32])];
pub const AGENTS: usize = 4;
/// Intents stand at so few addresses that each is closed and used again many times.
pub const PLACES: usize = 16;

/// An index into [`Model::intents`], which also holds the closed ones.
pub type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Revoked,
    Swept,
}

#[derive(Debug)]
pub struct Intent {
    pub place: usize,
    pub parent: Option<Id>,
    /// A row of `ASSETS`, or dollars.
    pub unit: Option<usize>,
    pub period: i64,
    pub terms: Terms,
    /// The rank of whoever paused it: 0 for the guardian, 1 for the root's agent, and so on.
    pub paused_by: Option<usize>,
    pub end: Option<End>,
    pub closed: bool,
    /// By this intent and its descendants.
    pub spends: Vec<Past>,
}

#[derive(Clone, Copy, Debug)]
pub struct Past {
    pub by: Id,
    pub time: i64,
    pub asset: usize,
    pub amount: u64,
    pub value: u64,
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
    pub prices: [Quote; 3],
    pub intents: Vec<Intent>,
}

impl Intent {
    pub fn agent(&self) -> usize {
        self.place % AGENTS
    }

    pub fn spent(&self) -> u64 {
        self.spends.iter().map(|past| past.value).sum()
    }

    pub fn spent_this_period(&self, now: i64) -> u64 {
        let recent = self.spends.iter().filter(|past| past.time / self.period == now / self.period);
        recent.map(|past| past.value).sum()
    }

    pub fn is_expired(&self, now: i64) -> bool {
        now >= self.terms.expires_at
    }

    pub fn is_dead(&self, now: i64) -> bool {
        self.end.is_some() || self.is_expired(now)
    }
}

impl Model {
    pub fn new() -> Self {
        let prices = [100_000_000, 1_000_000, 500_000].map(|mid| Quote { mid, confidence: 0 });
        Self { now: START, frozen: false, prices, intents: Vec::new() }
    }

    /// The intents that have an account.
    pub fn context(&self) -> impl Iterator<Item = Id> {
        (0..self.intents.len()).filter(|&id| !self.intents[id].closed)
    }

    /// The intent, then its ancestors, closed or not.
    pub fn lineage(&self, id: Id) -> Vec<Id> {
        std::iter::successors(Some(id), |&id| self.intents[id].parent).collect()
    }

    /// Whether it can never act again.
    pub fn is_finished(&self, id: Id) -> bool {
        let gone = |intent: &Intent| intent.closed || intent.is_dead(self.now);
        self.lineage(id).into_iter().any(|id| gone(&self.intents[id]))
    }

    /// Its own spending, what ended children spent, and the whole budget of its other children.
    pub fn taken(&self, id: Id) -> u64 {
        let own = self.intents[id].spends.iter().filter(|past| past.by == id);
        let children = self.intents.iter().filter(|child| child.parent == Some(id));
        own.map(|past| past.value).sum::<u64>()
            + children
                .map(|c| if c.end.is_some() { c.spent() } else { c.terms.budget })
                .sum::<u64>()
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

    /// The best rank that an agent, or else the guardian, holds over an intent.
    pub fn rank(&self, id: Id, agent: Option<usize>) -> Option<usize> {
        let Some(agent) = agent else { return Some(0) };
        let from_root = self.lineage(id).into_iter().rev();
        (1..).zip(from_root).find(|&(_, id)| self.intents[id].agent() == agent).map(|found| found.0)
    }

    /// Records a step that succeeded.
    pub fn apply(&mut self, step: &Step) {
        match *step {
            Step::SignRoot { place, unit, period, ref terms } => {
                self.create(place, None, unit, period, terms);
            }
            Step::Derive { parent, place, ref terms } => {
                let Intent { unit, period, .. } = self.intents[parent];
                self.create(place, Some(parent), unit, period, terms);
            }
            Step::Spend(Spend { by, asset, amount, .. }) => {
                let value = self.value(by, asset, amount);
                for id in self.lineage(by) {
                    self.intents[id].spends.push(Past { by, time: self.now, asset, amount, value });
                }
            }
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
            Step::Update { id, ref terms } => self.intents[id].terms = terms.clone(),
            Step::Freeze(frozen) => self.frozen = frozen,
            Step::Warp(seconds) => self.now += seconds as i64,
            Step::Price { asset, quote } => self.prices[asset] = quote,
        }
    }

    fn create(
        &mut self,
        place: usize,
        parent: Option<Id>,
        unit: Option<usize>,
        period: i64,
        terms: &Terms,
    ) {
        let (terms, spends) = (terms.clone(), Vec::new());
        let (paused_by, end, closed) = (None, None, false);
        self.intents.push(Intent {
            place,
            parent,
            unit,
            period,
            terms,
            paused_by,
            end,
            closed,
            spends,
        });
    }
}

/// Base units in one token.
pub fn whole(asset: usize) -> u128 {
    10u128.pow(ASSETS[asset].decimals.into())
}
