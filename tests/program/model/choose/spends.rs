//! Random spends, and the requests and approvals that come before some of them.

use fuin::instructions::Approval;
use fuin::state::{RequestStatus, Terms};
use fuin_tests::dice::Dice;

use crate::model::action::{ASSETS, Act, Action, USDC_ROW, whole};
use crate::model::state::{Id, Model, PLACES, Quote, USDC_DAILY_CAP};
use crate::model::steps::{Corruption, Spend, Step};

pub fn unapproved(dice: &mut Dice, model: &Model, by: Id) -> Step {
    let at_edge = dice.one_in(3);
    let action = action(dice, model, by, at_edge);
    let corruption = dice.one_in(8).then(|| corruption(dice, model, by)).flatten();
    Step::Spend(Spend { by, action, approval: None, corruption })
}

/// Mostly all of a position, or a part, or a little more. It keeps nearly all of the slippage.
pub fn trade(by: Id, dice: &mut Dice, model: &Model) -> Step {
    let held = (0..ASSETS.len()).find(|&asset| model.position(by, asset) > 0);
    let (asset, amount) = match held.filter(|_| !dice.one_in(4)) {
        Some(asset) => {
            let all = model.position(by, asset);
            (asset, dice.pick(&[all, all, all / 2, all + 1]))
        }
        None => (USDC_ROW, model.remaining(by).min(USDC_DAILY_CAP) / dice.within(4..20)),
    };
    let output = (asset + 1 + dice.index(2)) % ASSETS.len();
    let slippage_bps = model.intents[by].terms.predicate.max_slippage_bps;
    let traded = amount - amount * u64::from(slippage_bps) * 9 / 100_000;
    let action = Action { asset, amount, act: Act::Swap { output, slippage_bps, traded } };
    Step::Spend(Spend { by, action, approval: None, corruption: None })
}

/// Mostly the next step in the life of the newest request, and otherwise one out of turn.
pub fn about_a_request(dice: &mut Dice, model: &Model, id: Id) -> Step {
    let filed: Vec<_> = model.filed().collect();
    let Some(&newest) = filed.iter().max_by_key(|(_, request)| request.serial) else {
        return file(dice, model, id);
    };
    let (place, request) = if dice.one_in(5) { dice.pick(&filed) } else { newest };
    let owner = if model.intents[request.by].closed { id } else { request.by };
    let approve = |valid_seconds| {
        let approval =
            Approval { ask: request.action.ask(), serial: request.serial, valid_seconds };
        Step::Approve { place, approval }
    };
    let spend = |by, action: Action| {
        // The request's address would not fit in the deepest swaps.
        let fits = model.lineage(by).len() < 7 || !matches!(action.act, Act::Swap { .. });
        Step::Spend(Spend { by, action, approval: fits.then_some(place), corruption: None })
    };
    match (dice.index(14), request.status) {
        (0, _) => Step::Reject { place },
        (1, _) => spend(id, Action { amount: request.action.amount + 1, ..request.action }),
        (2, _) => spend(id, request.action),
        (3..6, _) if let Some(approval) = request.last_approval.clone() => {
            Step::Approve { place, approval }
        }
        (3..13, RequestStatus::Pending) => approve(dice.pick(&[1, 600, 3_600, 86_400])),
        (3..11, RequestStatus::Approved) | (6..8, _) => spend(owner, request.action),
        (8..11, _) => Step::File { by: owner, action: request.action },
        _ => file(dice, model, id),
    }
}

fn file(dice: &mut Dice, model: &Model, by: Id) -> Step {
    let at_edge = dice.one_in(2);
    Step::File { by, action: action(dice, model, by, at_edge) }
}

fn action(dice: &mut Dice, model: &Model, by: Id, at_edge: bool) -> Action {
    let unit = model.intents[by].unit;
    let asset = unit.filter(|_| !dice.one_in(10)).unwrap_or_else(|| dice.index(ASSETS.len()));
    let small = dice.within(1..model.remaining(by) / 20 + 3);
    let value = at_edge.then(|| edge(dice, model, by)).flatten().unwrap_or(small);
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
    Action { asset, amount, act }
}

/// Just at or just over some limit of some intent in the lineage.
fn edge(dice: &mut Dice, model: &Model, by: Id) -> Option<u64> {
    let (intent, left) = (&model.intents[dice.pick(&model.lineage(by))], model.remaining(by));
    let Terms { budget, per_action, approve_above, .. } = intent.terms;
    let mut limits = vec![budget.saturating_sub(intent.spent()), per_action, approve_above];
    for (index, meter) in intent.meters().into_iter().enumerate() {
        let counted = intent.metered(index, intent.added_after[index], model.now);
        limits.push(meter.amount.saturating_sub(counted));
    }
    limits.retain(|&limit| limit < left);
    limits.extend(dice.one_in(4).then_some(left));
    (!limits.is_empty()).then(|| dice.pick(&limits) + dice.pick(&[0, 1, 1]))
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
