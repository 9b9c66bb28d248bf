//! A vault in a basket whose agents, crankers, manager and factory admin are all hostile, while
//! prices and the clock move. Each bound is SECURITY.md's, and is checked on real balances, at
//! prices that this test keeps itself.
//!
//! `FUIN_BASKET_RUNS` sets the number of runs.

mod manager;
mod market;
mod zaps;

use std::panic::{AssertUnwindSafe, catch_unwind};

use dtf::LaunchArgs;
use fuin_tests::dice::Dice;
use fuin_tests::world::*;
use manager::Manager;
use market::{Market, Seen};
use zaps::Agents;

use crate::fund::*;

const STEPS: u32 = 200;
const RUNS: u64 = 6;

/// A run that never sees one of these has stopped testing something.
const MUST_SEE: &str = "deposit:ok deposit:SlippageTooHigh deposit:IntentBudgetExceeded \
    redeem:ok redeem:WorthMoreThanDeclared leg:ok leg:BelowFloor leg:OwnersTurn loosen:ok \
    loosen:SlippageTooHigh close:ok cancel:ok recall:ok expire:ok refund:ok rebalance:ok \
    rebalance:BelowFloor rebalance:TurnoverExceeded removal:ok removal:TurnoverExceeded \
    removal:NavLossExceeded apply:TimelockActive auction:ok auction:NotStranded \
    bid:BidTooLow age:InvalidMaxAge age:changed";

#[test]
fn hostile_parties_cost_a_vault_no_more_than_the_stated_bounds() {
    let runs = std::env::var("FUIN_BASKET_RUNS").map_or(RUNS, |runs| runs.parse().unwrap());
    let mut seen = Seen::default();
    (0..runs).for_each(|seed| run(seed, &mut seen));
    println!("{seen:#?}");
    let missed: Vec<_> = MUST_SEE.split(' ').filter(|name| !seen.has(name)).collect();
    assert!(missed.is_empty() || runs < RUNS, "the runs never reached {missed:?}");
}

fn run(seed: u64, seen: &mut Seen) {
    let (world, mut dice) = (World::new(), Dice::new(seed));
    let exit_fee_bps = dice.pick(&[0, 100, 1_000]);
    let fund = Fund::launch(&world, LaunchArgs { exit_fee_bps, ..launching(&HALVES) });
    world.run([world.as_guardian().set_basket(fund.address, true)]).assert_ok();
    fund.holder(usdc(1_000));
    let mut market = Market::default();
    let mut agents = Agents::new(&fund, &mut dice, seed % 3 == 2);
    let mut manager = Manager::new(&fund, seed.is_multiple_of(2));

    for step in 0..STEPS {
        let checked = catch_unwind(AssertUnwindSafe(|| match dice.index(100) {
            0 => world.warp(dice.pick(&[DAY, 30 * DAY])),
            1..6 => world.warp(dice.pick(&[60, 149, 150]) * SECOND),
            6..14 => market.drift(&world, &mut dice),
            14..44 => manager.act(&market, &mut dice, seen),
            _ => agents.act(&market, &mut dice, seen),
        }));
        assert!(checked.is_ok(), "seed {seed} fails at step {step}");
    }
    fund.assert_solvent();
}
