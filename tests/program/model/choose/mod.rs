//! Picks the next step. Choices lean towards live intents, deep trees and the edges of limits.

mod spends;
mod terms;

use fuin::instructions::Revision;
use fuin::state::{CAN_TRADE, MAX_LEVELS, PERIOD_DAY, PERIOD_MONTH, PERIOD_WEEK, Terms};
use fuin_sdk::Control;
use fuin_tests::dice::Dice;

use super::action::ASSETS;
use super::calendar::period_at;
use super::state::{AGENTS, Id, Model, PLACES, PRICES, Quote};
use super::steps::{Accounts, Change, Step};

/// A root that allows every level, or else a child of the newest intent.
pub fn descent(dice: &mut Dice, model: &Model) -> Step {
    let place = model.intents.len();
    let Some(Terms { budget, levels_below, .. }) = model.intents.last().map(|it| &it.terms) else {
        let terms = Terms { levels_below: MAX_LEVELS - 1, ..terms::for_root(dice, model, None) };
        return Step::SignRoot { place, unit: None, terms };
    };
    let (parent, budget, levels_below) = (place - 1, budget * 9 / 10, levels_below - 1);
    let max_loss = model.loss_left(parent) * 9 / 10;
    let terms = Terms { budget, levels_below, max_loss, ..model.intents[parent].terms.clone() };
    Step::Derive { parent, place, terms }
}

pub fn step(dice: &mut Dice, model: &Model) -> Step {
    let all: Vec<Id> = model.existing().collect();
    let (finished, live): (Vec<Id>, Vec<Id>) = all.iter().partition(|&&id| model.is_finished(id));
    let taken = |place| all.iter().any(|&id| model.intents[id].place == place);
    let free: Vec<usize> = (0..PLACES).filter(|&place| !taken(place)).collect();
    let place = (!free.is_empty()).then(|| dice.pick(&free));

    if model.has_old_accounts() && dice.one_in(4) {
        return upgrade(dice, model);
    }
    if let Some(place) = place.filter(|_| all.is_empty() || dice.one_in(2 + 10 * live.len() as u64))
    {
        let unit = dice.one_in(4).then(|| dice.index(2));
        return Step::SignRoot { place, unit, terms: terms::for_root(dice, model, unit) };
    }
    let able = |&id: &Id| model.liveness(id).passes() && model.remaining(id) > 1_000;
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
    let banned = model.banned.iter().position(|&banned| banned);
    let unusable = (0..ASSETS.len()).find(|&it| model.is_stale(it) || model.is_uncertain(it));
    let trades = |&id: &Id| model.intents[id].terms.permissions & CAN_TRADE != 0;
    let traders: Vec<Id> = able.iter().copied().filter(trades).collect();

    match (dice.index(170), place) {
        (0..36, _) if model.frozen => Step::Freeze(false),
        (0..18, Some(place)) => {
            Step::Derive { parent: id, place, terms: terms::for_child(dice, model, id) }
        }
        (0..18, None) if !finished.is_empty() => Step::Close { id: stale },
        (0..20, _) => Step::Control { id: dice.pick(&all), control: Control::Revoke, by },
        (20..23, _) => Step::Control { id, control: Control::Pause, by },
        (23..36, _) if let Some(id) = paused => {
            let control = dice.pick(&[Control::Pause, Control::Revoke, Control::Resume]);
            Step::Control { id, control: if by.is_some() { control } else { Control::Resume }, by }
        }
        (36..39, _) => Step::Sweep { id: stale },
        (39..45, _) => Step::Close { id: stale },
        (45..57, _) => {
            let id = paused.filter(|_| dice.one_in(2)).unwrap_or(id);
            let (terms, top_up) = terms::for_update(dice, model, id);
            Step::Update { change: change(dice, model, id), terms, top_up }
        }
        (57..62, _) => {
            let id = paused.filter(|_| dice.one_in(2)).unwrap_or(id);
            Step::Rotate { change: change(dice, model, id), agent: dice.index(AGENTS) }
        }
        (62..64, _) if let Some(agent) = banned => Step::Ban { agent, banned: false },
        (64, _) => Step::Ban { agent: dice.index(AGENTS), banned: true },
        (65, _) => Step::Freeze(true),
        (66, _) => downgrade(model),
        (67..72, _) => warp(dice, model, id),
        (72..77, _) => price(dice.index(ASSETS.len()), dice),
        (97, _) => {
            Step::Silence { asset: dice.index(ASSETS.len()), seconds: dice.pick(&[120, 121]) }
        }
        (98..112, _) if let Some(asset) = unusable => price(asset, dice),
        (112..130, _) if !traders.is_empty() => spends::trade(dice.pick(&traders), dice, model),
        (77..97, _) => spends::about_a_request(dice, model, id),
        _ => spends::unapproved(dice, model, id),
    }
}

fn price(asset: usize, dice: &mut Dice) -> Step {
    let mid = PRICES[asset] * dice.within(700..1_300) / 1_000;
    let confidence = dice.pick(&[0, 0, 0, 0, 0, 1, mid / 300, mid / 50, mid / 50 + 1]);
    Step::Price { asset, quote: Quote { mid, confidence } }
}

/// Mostly from above, and now and then from a reading that another change has overtaken.
fn change(dice: &mut Dice, model: &Model, id: Id) -> Change {
    let lineage = model.lineage(id);
    let by = match dice.index(8) {
        0 => Some(dice.index(AGENTS)),
        1..5 if lineage.len() > 1 => Some(model.intents[dice.pick(&lineage[1..])].agent),
        _ => None,
    };
    let now = model.intents[id].revision;
    let first_here = model.intents.iter().find(|it| it.place == model.intents[id].place).unwrap();
    let of = match dice.index(8) {
        0 | 1 => Revision { revision: now.revision.saturating_sub(1), ..now },
        2 => Revision { serial: first_here.revision.serial, ..now },
        _ => now,
    };
    Change { id, by, of }
}

/// By an hour or two, or to either side of a moment at which some rule changes.
fn warp(dice: &mut Dice, model: &Model, id: Id) -> Step {
    let Terms { expires_at, predicate, .. } = &model.intents[id].terms;
    let [day, week, month] =
        [PERIOD_DAY, PERIOD_WEEK, PERIOD_MONTH].map(|period| period_at(model.now, period).end);
    let edges = [*expires_at, predicate.opens_at, predicate.closes_at, day, week, month];
    let furthest = dice.pick(&[1, 1, 10]) * 86_400;
    let edge = (dice.pick(&edges) - model.now - dice.pick(&[0, 1])).clamp(0, furthest);
    Step::Warp(if dice.one_in(2) { edge as u64 } else { dice.within(0..7_200) })
}

/// Every account that the first release could have written.
fn downgrade(model: &Model) -> Step {
    let fits = |&id: &Id| !model.intents[id].old && model.intents[id].fits_layout_1();
    Step::Downgrade(Accounts {
        vault: !model.old && !model.banned.contains(&true),
        intents: model.existing().filter(fits).collect(),
        requests: model.filed().filter(|(_, it)| !it.old).map(|(place, _)| place).collect(),
    })
}

/// The vault and some of its other accounts, old or not.
fn upgrade(dice: &mut Dice, model: &Model) -> Step {
    let mut chosen = |old: bool| old != dice.one_in(8);
    let intents = model.existing().filter(|&id| chosen(model.intents[id].old)).collect();
    let requests = model.filed().filter(|(_, it)| chosen(it.old)).map(|(place, _)| place);
    Step::Upgrade(Accounts { vault: true, intents, requests: requests.take(8).collect() })
}
