//! Random sequences of actions on the bytecode, held against a small model that shares no code
//! with the program's policy. After every step, `invariants` checks all seven invariants.
//!
//! `FUIN_STEPS` sets the length of the run, and `FUIN_SEED` its first episode.

mod action;
mod calendar;
mod chain;
mod choose;
mod effects;
mod invariants;
mod leaks;
mod positions;
mod rules;
mod state;
mod steps;
mod verdict;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::thread;

use chain::Bench;
use fuin::state::MAX_LEVELS;
use fuin_tests::dice::Dice;
use fuin_tests::world::START;
use state::Model;
use steps::Step;

/// Each episode starts on a new chain, so a failure can be replayed from its seed alone.
const EPISODE: u64 = 500;
const STEPS: u64 = 4_000;

/// A run that never sees one of these has stopped testing something. Each is an outcome, alone or
/// after a kind of step or before the one limit that caused it.
const MUST_SEE: &str = "ActionExceedsScope AddressNotWhitelisted AgentMismatch \
    AssetDailyCapExceeded BrokenAncestorChain BudgetNotReturned ChildBudgetTooLarge \
    ChildCapTooWide ChildExpiresAfterParent DailyLimitExceeded DelegateInactive \
    DepthLimitExceeded IntentBudgetExceeded IntentExpired IntentRevoked IntentStillLive \
    InvalidPrice MaxUsesExceeded OutsideAllowedTime PausedFromAbove PerTxLimitExceeded \
    PermissionDenied PermissionsNotSubset PredicateNotSubset PriceOutOfBounds ProgramNotAllowed \
    ReadOnlyViolation RequiresGuardianCosign SlippageTooHigh SwapBelowFloor Unauthorized \
    UncertainPrice VaultFrozen \
    Close:ok Control:ok Derive:ok Spend:ok Sweep:ok Upgrade:ok Rotate:ok Update:ok Reject:ok \
    ok:depth7 ok:approved ok:child-updated \
    DailyLimitExceeded:day DailyLimitExceeded:week DailyLimitExceeded:month \
    DailyLimitExceeded:fixed RequiresGuardianCosign:action RequiresGuardianCosign:day \
    RequestMismatch:refiled RequestNotApproved:used Spend:RequestMismatch Spend:RequestExpired \
    Approve:RequestAlreadyDecided Update:StaleRevision Update:ChildBudgetTooLarge \
    Update:ChildCapTooWide Update:Unauthorized Update:PausedFromAbove Rotate:StaleRevision \
    Rotate:Unauthorized Rotate:AgentBanned Derive:AgentBanned SignRoot:AgentBanned \
    Spend:AccountOutdated Derive:AccountOutdated StalePrice ok:unwound ok:traded-again \
    LossLimitReached:own LossLimitReached:above Derive:ChildLossTooLarge";

#[test]
fn the_bytecode_agrees_with_the_model_and_keeps_every_invariant() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (steps, first): (u64, u64) = (setting("FUIN_STEPS", STEPS), setting("FUIN_SEED", 0));
    let (seeds, seen) = (first..first + steps.div_ceil(EPISODE), Mutex::default());
    let threads = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for share in 0..threads {
            let seeds = seeds.clone().skip(share).step_by(threads);
            scope.spawn(|| seeds.for_each(|seed| episode(seed, &seen)));
        }
    });
    let seen = seen.into_inner().unwrap();
    println!("{seen:#?}");
    if steps >= STEPS {
        let missed: Vec<_> = MUST_SEE.split(' ').filter(|&name| !seen.contains_key(name)).collect();
        assert!(missed.is_empty(), "the run never reached {missed:?}");
    }
}

/// Mostly draws again where a step would meet a refusal that the episode has met twice already,
/// which leaves more of a short run for the rare ones.
fn novel_step(
    dice: &mut Dice,
    model: &Model,
    bench: &Bench,
    tried: &mut BTreeMap<String, u32>,
) -> Step {
    loop {
        let step = choose::step(dice, model);
        let Some(rule) = model.judge(&step, bench.proceeds(&step)).first_broken() else {
            return step;
        };
        let times = tried.entry(step.kind() + &rule).or_default();
        *times += 1;
        if *times <= 2 || dice.one_in(8) {
            return step;
        }
    }
}

fn episode(seed: u64, seen: &Mutex<BTreeMap<String, u64>>) {
    let mut dice = Dice::new(seed);
    // Any day of four years, so that every length of month comes up.
    let start = START + 86_400 * dice.within(0..1_461) as i64;
    let (mut model, mut bench) = (Model::new(start), Bench::new(start));
    let (mut before, mut tried) = (bench.observe(), BTreeMap::new());
    for number in 0..EPISODE {
        // Chance alone seldom grows a tree to its full depth, so some episodes start with one.
        let descending = seed.is_multiple_of(3) && number < MAX_LEVELS.into();
        let step = if descending {
            choose::descent(&mut dice, &model)
        } else {
            novel_step(&mut dice, &model, &bench, &mut tried)
        };
        let priced = match &step {
            Step::Spend(spend) => Some(model.price(spend.by, spend.action)),
            _ => None,
        };
        let checked = catch_unwind(AssertUnwindSafe(|| {
            let proceeds = bench.proceeds(&step);
            let verdict = model.judge(&step, proceeds);
            let outcome = bench.perform(&step, &model);
            verdict.check(&outcome);
            if outcome == "ok" {
                model.apply(&step, proceeds);
            }
            let after = bench.observe();
            invariants::check(&mut bench, &model, &step, outcome == "ok", &before, &after);
            before = after;
            (verdict.sole_cause(&outcome), outcome)
        }));
        let Ok((cause, outcome)) = checked else {
            panic!("FUIN_SEED={seed} FUIN_STEPS={EPISODE} fails at step {number}: {step:#?}");
        };
        let count = |name: String| *seen.lock().unwrap().entry(name).or_default() += 1;
        count(format!("{}:{outcome}", step.kind()));
        match (&*outcome, &step) {
            ("ok", Step::Spend(spend)) if spend.approval.is_some() => count("ok:approved".into()),
            ("ok", Step::Spend(spend)) => {
                count(format!("ok:depth{}", model.lineage(spend.by).len() - 1));
            }
            ("ok", Step::Update { change, .. }) if change.by.is_some() => {
                count("ok:child-updated".into());
            }
            _ => cause.into_iter().for_each(|cause| count(format!("{outcome}:{cause}"))),
        }
        if let Some(priced) = priced.filter(|it| outcome == "ok" && it.own > 0) {
            count(if priced.unwinds { "ok:unwound" } else { "ok:traded-again" }.into());
        }
        count(outcome);
    }
}
