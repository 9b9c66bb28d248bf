//! The seven invariants of SECURITY.md, checked on real balances and accounts.

use fuin::instructions::Revision;
use fuin::state::{Intent, NOT_PAUSED, Owned, Request, STATUS_OPEN, STATUS_REVOKED, STATUS_SWEPT};
use fuin_sdk::{Control, IntentView};
use fuin_tests::world::{USDC, sol, usdc};

use super::action::{ASSETS, Act, SHOPS, whole};
use super::chain::{Bench, Observation};
use super::state::{End, Id, Model, PLACES};
use super::steps::{Spend, Step};

/// Where every account keeps its layout's version.
const VERSION: usize = 8;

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
        // All the rest then holds as it did.
        _ if !landed => return assert!(before == after, "7: a refused action changed something"),
        Step::Spend(spend) => {
            losses_stay_within_the_roots_budget(bench, model, spend, before, after)
        }
        _ => assert_eq!(after.balances, before.balances, "1: no spend, but a change"),
    }
    intents_match_the_model(bench, model, after);
    requests_match_the_model(model, after);
    assert_eq!(after.holdings[0].data[VERSION] == 1, model.old);

    // Each of these costs a transaction, so the intents take turns.
    let existing: Vec<Id> = model.existing().collect();
    let turn = bench.sent;
    let target = existing.get(turn % existing.len().max(1)).copied();
    the_guardian_cannot_be_blocked(bench, model, target);
    let stopped: Vec<Id> =
        existing.into_iter().filter(|&id| !model.liveness(id).passes()).collect();
    if let Some(&id) = stopped.get(turn % stopped.len().max(1)) {
        // 4 and 5: what is stopped cannot so much as prove that it lives, whatever has come to
        // stand at its ancestors' addresses.
        let proof = bench.agent(model, id).verify_read_only();
        model.liveness(id).check(&bench.probe(vec![proof]));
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
        let (was, is) = (before.balances[asset], after.balances[asset]);
        match spend.action.act {
            _ if asset == spend.action.asset => assert_eq!(was - is, spend.action.amount),
            Act::Swap { output, .. } if asset == output => assert!(is > was),
            _ => assert_eq!(is, was),
        }
    }
    // A trade may sell what the same intent bought, which has been counted once already.
    let taken = model.intents[spend.by].spends.last().unwrap().amount;
    bench.lost[root] += model.value(root, spend.action.asset, taken);
    let budget = model.intents[root].terms.budget;
    assert!(taken == 0 || bench.lost[root] <= budget, "1: more left than was allowed");

    for id in model.lineage(spend.by) {
        let intent = read(bench, model, after, id);
        assert!(taken == 0 || intent.spent <= intent.limits.budget, "3: spent past a budget");
        if let Act::Swap { output, .. } = spend.action.act {
            let moved = |asset: usize, other| {
                let units = before.balances[asset].abs_diff(after.balances[asset]);
                u128::from(units) * u128::from(model.prices[asset].mid) * whole(other)
            };
            let (paid, back) =
                (moved(spend.action.asset, output), moved(output, spend.action.asset));
            let least = paid * u128::from(10_000 - intent.limits.max_slippage_bps);
            assert!(back * 10_000 >= least, "a swap cost more than a slippage limit");
        }
    }
    // An allowance that outlived its transaction would be a way out that no budget counts.
    const DELEGATED_AMOUNT: std::ops::Range<usize> = 121..129;
    assert!(after.holdings[1..].iter().all(|account| account.data[DELEGATED_AMOUNT] == [0; 8]));
}

/// 3: the books balance. 5: what has ended stays ended.
fn intents_match_the_model(bench: &Bench, model: &Model, seen: &Observation) {
    let occupied = (0..PLACES).filter(|&place| seen.places[place].is_some());
    assert_eq!(occupied.count(), model.existing().count());
    for id in model.existing() {
        let (actual, expected) = (read(bench, model, seen, id), &model.intents[id]);
        let status = match expected.end {
            None => STATUS_OPEN,
            Some(End::Revoked) => STATUS_REVOKED,
            Some(End::Swept) => STATUS_SWEPT,
        };
        assert_eq!((Revision::of(&actual), actual.status), (expected.revision, status), "5: {id}");
        assert_eq!(actual.agent, bench.agents[expected.agent]);
        let version = seen.places[expected.place].as_ref().unwrap().data[VERSION];
        assert_eq!(version == 1, expected.old);
        assert_eq!(actual.paused_by, expected.paused_by.map_or(NOT_PAUSED, |rank| rank as u8));
        assert_eq!(actual.terms(), expected.terms);
        for (asset, token) in ASSETS.iter().enumerate() {
            assert_eq!(actual.position(&token.mint), model.position(id, asset), "position of {id}");
        }
        let loss_left = actual.extras().map_or(0, |extras| extras.loss_left());
        assert_eq!(loss_left, model.loss_left(id), "the loss limit of intent {id}");
        assert_eq!(
            (actual.spent, actual.committed, actual.uses),
            (expected.spent(), model.taken(id), expected.spends.len() as u64),
            "3: the books of intent {id}"
        );
    }
}

fn requests_match_the_model(model: &Model, seen: &Observation) {
    for (account, expected) in seen.requests.iter().zip(&model.requests) {
        let actual = account.as_ref().map(|account| Request::read(&account.data).unwrap());
        assert_eq!(
            actual.map(|it| (it.ask, it.serial, it.status, it.expires_at, it.version == 1)),
            expected.as_ref().map(|it| (
                it.action.ask(),
                it.serial,
                it.status,
                it.expires_at,
                it.old
            ))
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
