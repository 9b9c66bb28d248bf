//! The seven invariants of SECURITY.md, checked on real balances and accounts.

use fuin::FuinError;
use fuin::state::{Intent, NOT_PAUSED, Owned, STATUS_OPEN, STATUS_REVOKED, STATUS_SWEPT};
use fuin_sdk::{Control, IntentView};
use fuin_tests::world::{USDC, sol, usdc};

use super::chain::{Bench, Observation};
use super::state::{ASSETS, End, Id, Model, PLACES, SHOPS};
use super::steps::{Act, Spend, Step};

/// 2: nothing passes that any ancestor would refuse. 7: a refusal names a rule that was broken.
/// And nothing is refused without cause.
pub fn check_verdict(outcome: &str, broken: &[FuinError]) {
    let agreed = match outcome {
        "ok" => broken.is_empty(),
        name => broken.iter().any(|rule| rule.name() == name),
    };
    assert!(agreed, "the bytecode says {outcome}, and the model finds {broken:?}");
}

/// `model` already knows of the step, if it `landed`.
pub fn check(
    bench: &mut Bench,
    model: &Model,
    step: &Step,
    landed: bool,
    before: &Observation,
    after: &Observation,
) {
    match step {
        _ if !landed => assert!(before == after, "7: a refused action changed something"),
        Step::Spend(spend) => {
            losses_stay_within_the_roots_budget(bench, model, spend, before, after)
        }
        _ => {
            for asset in 0..ASSETS.len() {
                assert_eq!(
                    after.balance(asset),
                    before.balance(asset),
                    "1: no spend, but a change"
                );
            }
        }
    }
    accounts_match_the_model(bench, model, after);

    // Each of these costs a transaction, so the intents take turns.
    let context: Vec<Id> = model.context().collect();
    let turn = bench.sent;
    let target = context.get(turn % context.len().max(1)).copied();
    the_guardian_cannot_be_blocked(bench, model, target);
    let stopped: Vec<Id> =
        context.into_iter().filter(|&id| !model.stopped_by(id).is_empty()).collect();
    if let Some(&id) = stopped.get(turn % stopped.len().max(1)) {
        // 4 and 5: what is stopped cannot so much as prove that it lives, whatever has come to
        // stand at its ancestors' addresses.
        let proof = bench.agent(model, id).verify_read_only();
        check_verdict(&bench.probe(vec![proof]), &model.stopped_by(id));
    }
}

/// 1, going by the vault's balances and not by the program's books.
fn losses_stay_within_the_roots_budget(
    bench: &mut Bench,
    model: &Model,
    spend: &Spend,
    before: &Observation,
    after: &Observation,
) {
    let root = *model.lineage(spend.by).last().unwrap();
    bench.lost.resize(model.intents.len(), 0);
    for asset in 0..ASSETS.len() {
        let (was, is) = (before.balance(asset), after.balance(asset));
        match spend.act {
            _ if asset == spend.asset => assert_eq!(was - is, spend.amount),
            Act::Swap { output, .. } if asset == output => assert!(is > was),
            _ => assert_eq!(is, was),
        }
        bench.lost[root] += model.value(root, asset, was.saturating_sub(is));
    }
    assert!(bench.lost[root] <= model.intents[root].terms.budget, "1: more left than was allowed");

    for id in model.lineage(spend.by) {
        let intent = read(bench, model, after, id);
        assert!(intent.spent <= intent.limits.budget, "3: spending rose past a budget");
    }
    // An allowance that outlived its transaction would be a way out that no budget counts.
    const DELEGATED_AMOUNT: std::ops::Range<usize> = 121..129;
    assert!(after.holdings[1..].iter().all(|account| account.data[DELEGATED_AMOUNT] == [0; 8]));
}

/// 3: the books balance. 5: what has ended stays ended.
fn accounts_match_the_model(bench: &Bench, model: &Model, seen: &Observation) {
    let occupied = (0..PLACES).filter(|&place| seen.places[place].is_some());
    assert_eq!(occupied.count(), model.context().count());
    for id in model.context() {
        let (actual, expected) = (read(bench, model, seen, id), &model.intents[id]);
        let status = match expected.end {
            None => STATUS_OPEN,
            Some(End::Revoked) => STATUS_REVOKED,
            Some(End::Swept) => STATUS_SWEPT,
        };
        assert_eq!((actual.serial, actual.status), (id as u64 + 1, status), "5: intent {id}");
        assert_eq!(actual.paused_by, expected.paused_by.map_or(NOT_PAUSED, |rank| rank as u8));
        assert_eq!(actual.terms(), expected.terms);
        assert_eq!(
            (actual.spent, actual.committed, actual.uses),
            (expected.spent(), model.taken(id), expected.spends.len() as u64),
            "3: the books of intent {id}"
        );
    }
}

/// 6.
fn the_guardian_cannot_be_blocked(bench: &Bench, model: &Model, target: Option<Id>) {
    let (guardian, programs) = (bench.world.as_guardian(), bench.world.programs());
    let mut rescue = vec![
        guardian.withdraw_sol(sol(900_000).units, guardian.guardian),
        guardian.withdraw_tokens(usdc(900_000), USDC.account_of(&SHOPS[0])),
        programs.freeze(guardian.guardian, guardian.vault),
    ];
    if let Some(id) = target.filter(|&id| model.intents[id].end.is_none()) {
        rescue.push(programs.control(Control::Revoke, guardian.guardian, &bench.path(model, id)));
    }
    assert_eq!(bench.probe(rescue), "ok", "6: the guardian is blocked");
}

fn read(bench: &Bench, model: &Model, seen: &Observation, id: Id) -> Owned<Intent> {
    let place = model.intents[id].place;
    IntentView::read(&fuin::ID, bench.places[place], seen.places[place].as_ref()).unwrap().state
}
