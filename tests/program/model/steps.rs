//! What can happen next. Choices lean towards live intents, deep trees and the edges of limits.

use fuin::state::*;
use fuin_sdk::Control;
use fuin_tests::dice::Dice;

use super::state::{AGENTS, ASSETS, Id, Model, PLACES, Quote, USDC_ROW, whole};
use super::terms;

#[derive(Debug)]
pub enum Step {
    SignRoot {
        place: usize,
        unit: Option<usize>,
        period: i64,
        terms: Terms,
    },
    Derive {
        parent: Id,
        place: usize,
        terms: Terms,
    },
    Spend(Spend),
    /// By an agent, or else by the guardian.
    Control {
        id: Id,
        control: Control,
        by: Option<usize>,
    },
    Sweep {
        id: Id,
    },
    Close {
        id: Id,
    },
    Update {
        id: Id,
        terms: Terms,
    },
    Freeze(bool),
    Warp(u64),
    Price {
        asset: usize,
        quote: Quote,
    },
}

#[derive(Debug)]
pub struct Spend {
    pub by: Id,
    pub asset: usize,
    pub amount: u64,
    pub act: Act,
    pub corruption: Option<Corruption>,
}

#[derive(Clone, Copy, Debug)]
pub enum Act {
    Transfer {
        shop: usize,
    },
    VerifiedTransfer {
        shop: usize,
    },
    Draw,
    /// The agent trades only `traded` of what it is lent, and keeps the rest.
    Swap {
        output: usize,
        slippage_bps: u16,
        traded: u64,
    },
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

impl Act {
    pub fn permission(self) -> u8 {
        match self {
            Self::Transfer { .. } | Self::VerifiedTransfer { .. } => CAN_TRANSFER,
            Self::Draw => CAN_PAY,
            Self::Swap { .. } => CAN_SWAP,
        }
    }
}

impl Step {
    pub fn kind(&self) -> String {
        format!("{self:?}").chars().take_while(char::is_ascii_alphabetic).collect()
    }

    /// A root that allows every level, or else a child of the newest intent.
    pub fn descend(dice: &mut Dice, model: &Model) -> Self {
        let place = model.intents.len();
        let Some(Terms { budget, levels_below, .. }) = model.intents.last().map(|it| &it.terms)
        else {
            let terms = Terms {
                levels_below: MAX_LEVELS - 1,
                ..terms::for_root(dice, model, None, 86_400)
            };
            return Self::SignRoot { place, unit: None, period: 86_400, terms };
        };
        let (parent, budget, levels_below) = (place - 1, budget * 9 / 10, levels_below - 1);
        let terms = Terms { budget, levels_below, ..model.intents[parent].terms.clone() };
        Self::Derive { parent, place, terms }
    }

    pub fn random(dice: &mut Dice, model: &Model) -> Self {
        let all: Vec<Id> = model.context().collect();
        let (finished, live): (Vec<Id>, Vec<Id>) =
            all.iter().partition(|&&id| model.is_finished(id));
        let taken = |place| all.iter().any(|&id| model.intents[id].place == place);
        let free: Vec<usize> = (0..PLACES).filter(|&place| !taken(place)).collect();
        let place = (!free.is_empty()).then(|| dice.pick(&free));

        if let Some(place) = place.filter(|_| live.is_empty() || dice.one_in(40)) {
            let unit = dice.one_in(4).then(|| dice.index(2));
            let period = dice.pick(&[3_600, 86_400]);
            let terms = terms::for_root(dice, model, unit, period);
            return Self::SignRoot { place, unit, period, terms };
        }
        let able = |&id: &Id| model.stopped_by(id).is_empty() && model.remaining(id) > 1_000;
        let able: Vec<Id> = live.iter().copied().filter(able).collect();
        let id = match dice.index(6) {
            _ if able.is_empty() => dice.pick(&all),
            0 => dice.pick(&all),
            1..4 => dice.pick(&able),
            _ => *able.iter().max_by_key(|&&id| model.lineage(id).len()).unwrap(),
        };
        let stale = if finished.is_empty() || dice.one_in(5) { id } else { dice.pick(&finished) };
        let paused = live.iter().copied().find(|&id| model.intents[id].paused_by.is_some());
        let by = dice.one_in(2).then(|| dice.index(AGENTS));

        match (dice.index(100), place) {
            (0..30, _) if model.frozen => Self::Freeze(false),
            (0..20, Some(place)) => {
                Self::Derive { parent: id, place, terms: terms::for_child(dice, model, id) }
            }
            (0..20, None) if !finished.is_empty() => Self::Close { id: stale },
            (0..22, _) => Self::Control { id: dice.pick(&all), control: Control::Revoke, by },
            (22..24, _) => Self::Control { id, control: Control::Pause, by },
            (24..36, _) if let Some(id) = paused => {
                let control = if dice.one_in(5) { Control::Pause } else { Control::Resume };
                Self::Control { id, control, by }
            }
            (36..39, _) => Self::Sweep { id: stale },
            (39..46, _) => Self::Close { id: stale },
            (46..50, _) => {
                let id = root_context_over(model, id);
                Self::Update { id, terms: terms::for_update(dice, model, id) }
            }
            (50, _) => Self::Freeze(true),
            (51..55, _) => {
                let Terms { expires_at, predicate, .. } = &model.intents[id].terms;
                let midnight = (model.now / 86_400 + 1) * 86_400;
                let edges = [*expires_at, predicate.opens_at, predicate.closes_at, midnight];
                let edge = (dice.pick(&edges) - model.now - dice.pick(&[0, 1])).clamp(0, 86_400);
                Self::Warp(if dice.one_in(2) { edge as u64 } else { dice.within(0..7_200) })
            }
            (55..59, _) => {
                let asset = dice.index(ASSETS.len());
                let mid = Model::new().prices[asset].mid * dice.within(700..1_300) / 1_000;
                let confidence = dice.pick(&[0, 0, 0, 1, mid / 300, mid / 50, mid / 50 + 1]);
                Self::Price { asset, quote: Quote { mid, confidence } }
            }
            _ => Self::Spend(Spend::random(dice, model, id)),
        }
    }
}

fn root_context_over(model: &Model, id: Id) -> Id {
    model.lineage(id).into_iter().rfind(|&id| !model.intents[id].closed).unwrap()
}

impl Spend {
    fn random(dice: &mut Dice, model: &Model, by: Id) -> Self {
        let unit = model.intents[by].unit;
        let asset = unit.filter(|_| !dice.one_in(10)).unwrap_or_else(|| dice.index(ASSETS.len()));
        let value = if dice.one_in(3) { edge(dice, model, by) } else { small(dice, model, by) };
        let amount = match unit {
            None if asset != USDC_ROW => {
                let Quote { mid, confidence } = model.prices[asset];
                (u128::from(value) * whole(asset) / u128::from(mid + confidence)) as u64
            }
            _ => value,
        };
        let shop = dice.index(2);
        let act = match dice.index(5) {
            0 if asset != 0 => Act::VerifiedTransfer { shop },
            1 if asset != 0 => Act::Draw,
            2 => Act::Swap {
                output: (asset + 1 + dice.index(2)) % ASSETS.len(),
                slippage_bps: dice.pick(&[0, 50, 50, 100, 100, 101]),
                traded: amount - amount * dice.pick(&[0, 0, 44, 46, 94, 96, 10_000]) / 10_000,
            },
            _ => Act::Transfer { shop },
        };
        let corruption = dice.one_in(8).then(|| corruption(dice, model, by)).flatten();
        Self { by, asset, amount, act, corruption }
    }
}

fn small(dice: &mut Dice, model: &Model, by: Id) -> u64 {
    dice.within(1..model.remaining(by) / 20 + 3)
}

/// Just at or just over some limit of some intent in the lineage.
fn edge(dice: &mut Dice, model: &Model, by: Id) -> u64 {
    let intent = &model.intents[dice.pick(&model.lineage(by))];
    let Terms { budget, per_action, caps, approve_above, .. } = intent.terms;
    let limit = dice.pick(&[
        budget.saturating_sub(intent.spent()),
        caps[0].amount.saturating_sub(intent.spent_this_period(model.now)),
        per_action,
        approve_above,
    ]);
    limit.min(model.remaining(by)) + dice.pick(&[0, 1, 1])
}

fn corruption(dice: &mut Dice, model: &Model, by: Id) -> Option<Corruption> {
    let honest: Vec<_> = model.lineage(by)[1..].iter().map(|&id| model.intents[id].place).collect();
    let (mut places, kind) = (honest.clone(), dice.index(7));
    let [i, j] = [(); 2].map(|()| dice.index(honest.len().max(1)));
    match kind {
        0 => return Some(Corruption::Signer),
        1 => return Some(Corruption::Prices),
        _ if honest.is_empty() => places.push(model.intents[by].place),
        2 => drop(places.remove(i)),
        3 => places.swap(i, j),
        4 => places.insert(i, honest[j]),
        _ => places[i] = dice.index(PLACES),
    }
    (places != honest).then_some(Corruption::Ancestors(places))
}
