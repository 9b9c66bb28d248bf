//! Random terms: mostly what a parent allows, now and then tighter, and sometimes a hair wider.

use fuin::state::*;
use fuin_tests::dice::Dice;

use crate::model::action::SHOPS;
use crate::model::state::{Id, Model};

const PERIODS: [u32; 4] = [3_600, PERIOD_DAY, PERIOD_WEEK, PERIOD_MONTH];

pub fn for_root(dice: &mut Dice, model: &Model, unit: Option<usize>) -> Terms {
    let mut terms = Terms {
        budget: dice.within(100..1_000) * if unit == Some(0) { 10_000_000 } else { 1_000_000 },
        per_action: NO_LIMIT,
        caps: [PeriodCap::NONE; 2],
        max_uses: NO_LIMIT,
        approve_above: NO_LIMIT,
        approve_above_daily: NO_LIMIT,
        max_loss: 0,
        expires_at: model.now + dice.within(0..40 * 86_400) as i64,
        permissions: CAN_SWAP | CAN_TRANSFER | CAN_PAY,
        levels_below: dice.pick(&[0, 2, 7, 7, 7, 7]),
        predicate: GoalPredicate { max_slippage_bps: 100, ..GoalPredicate::default() },
    };
    if unit.is_none() && dice.one_in(2) {
        terms.permissions |= CAN_TRADE;
        terms.max_loss = terms.budget / dice.pick(&[20, 200, 2_000]);
    }
    for _ in 0..dice.index(4) {
        tighten(dice, model, &mut terms);
    }
    terms
}

pub fn for_child(dice: &mut Dice, model: &Model, parent: Id) -> Terms {
    let (mut terms, left) = (model.intents[parent].terms.clone(), model.remaining(parent));
    terms.budget = if dice.one_in(12) { left } else { left * dice.within(2..8) / 10 };
    terms.levels_below = terms.levels_below.saturating_sub(1);
    if terms.permissions & CAN_TRADE != 0 {
        let left = model.loss_left(parent);
        terms.max_loss = dice.pick(&[left / 3, left / 3, left / 2, left / 2, left, left + 1]);
    }
    if dice.one_in(3) {
        tighten(dice, model, &mut terms);
    }
    if dice.one_in(2) {
        widen(dice, left, &mut terms);
    }
    terms
}

/// New terms and a top-up: more than the parent allows, a fresh start, or a tightening that
/// children and past spending may already exceed.
pub fn for_update(dice: &mut Dice, model: &Model, id: Id) -> (Terms, u64) {
    let intent = &model.intents[id];
    let mut terms = intent.terms.clone();
    let left = intent.parent.map_or(terms.budget / 2, |parent| model.remaining(parent));
    match (dice.index(8), intent.parent) {
        (0 | 1, _) => return (terms, dice.pick(&[left / 4, left / 4, left, left + 1])),
        (2 | 5, _) if terms.permissions & CAN_TRADE != 0 && dice.one_in(2) => {
            terms.max_loss = dice.pick(&[1, model.subtree_loss(id), terms.max_loss * 2]);
        }
        (2, _) => terms.budget = intent.spent() * dice.within(9..13) / 10,
        (3, None) => terms = for_root(dice, model, intent.unit),
        (3, Some(parent)) => terms = for_child(dice, model, parent),
        (4, _) if dice.one_in(3) => terms.levels_below = dice.index(8) as u8,
        (4, _) => widen(dice, left + intent.share(), &mut terms),
        _ => tighten(dice, model, &mut terms),
    }
    (terms, 0)
}

fn tighten(dice: &mut Dice, model: &Model, terms: &mut Terms) {
    let share = terms.budget / dice.within(3..20);
    let soon = model.now + dice.within(0..86_400) as i64;
    let goal = &mut terms.predicate;
    let mut raise = |flag| goal.flags |= flag;
    match dice.index(22) {
        0 => terms.per_action = terms.per_action.min(share),
        1 | 2 | 13..16 => {
            let cap = &mut terms.caps[dice.index(2)];
            *cap = PeriodCap { amount: cap.amount.min(share), period_seconds: dice.pick(&PERIODS) };
        }
        16 | 17 => terms.approve_above_daily = terms.approve_above_daily.min(share),
        3 => terms.max_uses = terms.max_uses.min(dice.within(0..20)),
        4 | 18 => terms.approve_above = terms.approve_above.min(share),
        5 | 6 => terms.expires_at = terms.expires_at.min(soon),
        7 => terms.permissions &= !dice.pick(&[CAN_SWAP, CAN_TRANSFER, CAN_PAY]),
        8 => {
            raise(FLAG_PRICE);
            (goal.min_price, goal.max_price) = (dice.within(75..95) * 1_000_000, 115_000_000);
        }
        9 | 20 | 21 => {
            raise(FLAG_DEX);
            goal.exchanges = dice.one_in(2).then_some(mock_amm::ID).into_iter().collect();
        }
        10 => {
            raise(FLAG_TIME);
            (goal.opens_at, goal.closes_at) = (model.now + dice.pick(&[0, 600]), soon + 602);
        }
        11 => {
            raise(FLAG_RECIPIENT);
            goal.recipients = SHOPS[..dice.index(3)].to_vec();
        }
        12 => {
            raise(FLAG_ASSET);
            goal.assets = dice.pick(&[0b011, 0b101, 0b110, 0b111]);
        }
        _ if dice.one_in(4) => raise(FLAG_READ_ONLY),
        _ => goal.max_slippage_bps = goal.max_slippage_bps.min(50),
    }
}

/// Some of these widen nothing, where the parent has no such limit.
fn widen(dice: &mut Dice, left: u64, terms: &mut Terms) {
    let goal = &mut terms.predicate;
    match dice.index(19) {
        0 => terms.budget = left + 1,
        1 => terms.per_action = terms.per_action.saturating_add(1),
        2 | 12 | 17 | 18 => {
            let cap = &mut terms.caps[dice.index(2)];
            cap.amount = cap.amount.saturating_add(1);
        }
        13 => terms.caps[dice.index(2)] = PeriodCap::NONE,
        14 => terms.approve_above_daily = terms.approve_above_daily.saturating_add(1),
        3 => terms.max_uses = terms.max_uses.saturating_add(1),
        4 => terms.approve_above = terms.approve_above.saturating_add(1),
        5 => terms.expires_at += 1,
        6 | 15 => terms.permissions |= dice.pick(&[CAN_SWAP, CAN_TRANSFER, CAN_LP, CAN_PAY]),
        7 => terms.levels_below = (terms.levels_below + 1).min(MAX_LEVELS - 1),
        8 => goal.flags &= !(1 << dice.index(6)),
        9 => goal.max_slippage_bps += 1,
        10 if dice.one_in(2) => {
            (goal.max_price, goal.closes_at) = (goal.max_price + 1, goal.closes_at + 1)
        }
        10 => {
            (goal.min_price, goal.opens_at) = (goal.min_price.saturating_sub(1), goal.opens_at - 1)
        }
        11 => (goal.exchanges, goal.assets) = (vec![mock_amm::ID], 0b111),
        _ => goal.recipients = SHOPS.to_vec(),
    }
}
