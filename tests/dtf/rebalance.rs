//! The manager's key may be hostile.

use dtf::DtfError::*;
use fuin_tests::world::*;

use crate::fund::*;

/// Exactly 0.25 ETH and 1,000 JUP, which is $1,000, under the widest guards.
fn guarded(world: &World) -> Fund<'_> {
    let fund = Fund::new(world);
    fund.holder_paying(usdc(1_000), &[tokens("0.25", ETH), tokens(1_000, JUP)]);
    world.run([fund.view().mark_nav(fund.admin)]).assert_refused(NotRebalancer);
    fund.guard(300, 200).assert_ok();
    fund
}

/// Trades $50 one way or the other, and keeps 3% of it.
fn skim(fund: &Fund, turn: u32) -> Outcome {
    let (input, output) = match turn % 2 {
        0 => (tokens(100, JUP), tokens("0.02425", ETH)),
        _ => (tokens("0.025", ETH), tokens(97, JUP)),
    };
    fund.world.run(fund.rebalancing(input, output.token, Some(output.units)))
}

#[test]
fn a_rebalance_trades_back_to_the_targets() {
    let world = World::new();
    let fund = guarded(&world);
    world.set_price(ETH, usd(6_000));

    world.run(fund.rebalancing(tokens("0.08", ETH), JUP, None)).assert_ok();
    assert_eq!(fund.holding(ETH), tokens("0.17", ETH).units);
    assert_eq!(fund.holding(JUP) / 10_000, 195_951);
    fund.assert_solvent();
}

#[test]
fn guards_have_a_ceiling_and_each_trade_a_floor() {
    let world = World::new();
    let fund = guarded(&world);
    fund.guard(301, 200).assert_refused(GuardsTooWide);
    fund.guard(300, 201).assert_refused(GuardsTooWide);

    let short = tokens("0.02425", ETH).units - 1;
    world.run(fund.rebalancing(tokens(100, JUP), ETH, Some(short))).assert_refused(BelowFloor);
}

#[test]
fn only_a_trade_for_under_10_000_base_units_may_round_two_of_them_away() {
    let world = World::new();
    let fund = guarded(&world);

    // Worth 10,000 and 9,999 units of ETH. The floors are 97% of 10,000 and of 9,997.
    for (input, floor) in [("0.4", 9_700), ("0.39996", 9_698)] {
        let paying = |units| world.run(fund.rebalancing(tokens(input, JUP), ETH, Some(units)));
        paying(floor - 1).assert_refused(BelowFloor);
        paying(floor).assert_ok();
    }
    assert_eq!(fund.holding(ETH), tokens("0.25", ETH).units + 9_700 + 9_698);
}

#[test]
fn losses_add_up_until_the_window_ends_whatever_the_manager_resets() {
    let world = World::new();
    let fund = guarded(&world);
    fund.guard(300, 100).assert_ok();
    // Each loses $1.50, or about 15 bps.
    for turn in 0..6 {
        skim(&fund, turn).assert_ok();
    }
    skim(&fund, 6).assert_refused(NavLossExceeded);
    fund.guard(300, 100).assert_ok();
    world.warp(30 * DAY - SECOND);
    skim(&fund, 6).assert_refused(NavLossExceeded);

    world.warp(SECOND);
    skim(&fund, 6).assert_ok();
}

#[test]
fn a_deposit_that_leaves_again_does_not_widen_the_guard() {
    let world = World::new();
    let fund = guarded(&world);
    fund.guard(300, 10).assert_ok();
    let whale = fund.holder(usdc(1_000_000));
    let trade = fund.rebalancing(tokens(100, JUP), ETH, Some(tokens("0.02425", ETH).units));
    fund.leave(whale);

    world.run(trade).assert_refused(NavLossExceeded);
}

#[test]
fn a_rebalance_cannot_stand_in_for_the_timelock() {
    let world = World::new();
    let fund = guarded(&world);
    let attempt = |input, output| world.run(fund.rebalancing(input, output, None));

    attempt(tokens(100, JUP), SOL).assert_refused(InvalidRebalance);
    attempt(tokens(1_001, JUP), ETH).assert_refused(InvalidRebalance);
    attempt(tokens(201, JUP), ETH).assert_refused(OutsideBand);
    attempt(tokens(199, JUP), ETH).assert_ok();
    attempt(tokens(5, JUP), ETH).assert_refused(OutsideBand);

    fund.replace(&[(ETH, 10_000)]);
    attempt(tokens("0.001", ETH), JUP).assert_refused(InvalidRebalance);
}

#[test]
fn each_side_of_a_trade_has_a_band_of_its_own() {
    let world = World::new();
    let fund = Fund::launch(&world, launching(&[(JUP, 4_000), (ETH, 3_000), (SOL, 3_000)]));
    fund.holder(usdc(1_000));
    fund.guard(300, 200).assert_ok();
    let attempt = |input, output| world.run(fund.rebalancing(input, output, None));
    attempt(tokens(180, JUP), ETH).assert_ok();
    let held = [JUP, ETH, SOL].map(|token| fund.holding(token));

    // JUP is at 31% and ETH at 39%. Each trade moves 2%, for which SOL has room either way.
    attempt(tokens(40, JUP), SOL).assert_refused(OutsideBand);
    attempt(sol("0.2"), ETH).assert_refused(OutsideBand);

    assert_eq!([JUP, ETH, SOL].map(|token| fund.holding(token)), held);
}

#[test]
fn a_basket_that_was_emptied_since_its_mark_is_not_rebalanced() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.holder(usdc(100));
    fund.guard(300, 200).assert_ok();
    let trade = fund.rebalancing(JUP.units(100), ETH, Some(0));
    fund.leave(owner);
    let crumb = fund.holding(JUP);

    world.run(trade).assert_refused(NotSeeded);

    assert_eq!(fund.holding(JUP), crumb);
}

#[test]
fn a_rebalance_needs_a_fresh_mark_and_its_settlement() {
    let world = World::new();
    let fund = guarded(&world);
    let trade = fund.rebalancing(tokens(100, JUP), ETH, None);

    world.run(trade[..2].to_vec()).assert_refused(SettlementMissing);
    world.run([&trade[..1], &trade[..]].concat()).assert_refused(LoanOutstanding);
    world.warp(121 * SECOND);
    world.run(trade).assert_refused(StaleMark);
}

#[test]
fn nobody_redeems_while_a_holding_is_lent() {
    let world = World::new();
    let fund = guarded(&world);
    let owner = fund.holder(usdc(100));
    let mut trade = fund.rebalancing(tokens(100, JUP), ETH, None);

    trade.insert(1, fund.view().redeem_in_kind(owner, 1_000_000, 0));
    world.run(trade).assert_refused(LoanOutstanding);
}

#[test]
fn only_the_last_crumb_of_a_removed_asset_goes_for_nothing() {
    let world = World::new();
    let fund = guarded(&world);
    fund.replace(&[(ETH, 10_000)]);
    let for_nothing = |input| world.run(fund.rebalancing(input, ETH, Some(0)));

    for_nothing(tokens("0.01", JUP)).assert_refused(BelowFloor);
    world.run(fund.rebalancing(tokens("999.98", JUP), ETH, None)).assert_ok();
    // A whole cent is no crumb.
    for_nothing(tokens("0.02", JUP)).assert_refused(BelowFloor);
    world.run(fund.rebalancing(tokens("0.01", JUP), ETH, Some(250))).assert_ok();
    for_nothing(tokens("0.01", JUP)).assert_ok();
    assert_eq!(fund.view().state.holdings.len(), 1);
}

#[test]
fn trading_around_a_lagging_oracle_stops_at_the_turnover_limit() {
    let world = World::new();
    let fund = guarded(&world);
    // ETH is really worth $2,000. Each trade is fair by an oracle that is 2% off, and sells 8%.
    let trade = |turn: u32| {
        let (price, input, output) = match turn % 2 {
            0 => (1_960, tokens("0.04", ETH), tokens("156.8", JUP)),
            _ => (2_040, tokens("163.2", JUP), tokens("0.04", ETH)),
        };
        world.set_price(ETH, usd(price));
        world.run(fund.rebalancing(input, output.token, Some(output.units)))
    };
    (0..6).for_each(|turn| _ = trade(turn).assert_ok());
    trade(6).assert_refused(TurnoverExceeded);

    world.set_price(ETH, usd(2_000));
    assert_eq!(fund.view().value(1_000_000), Some(fuin_sdk::Usd(990_400)));
    world.warp(30 * DAY);
    trade(6).assert_ok();
}

#[test]
fn a_window_has_room_to_replace_every_asset_once() {
    let world = World::new();
    let fund = guarded(&world);
    let sell_all = |token: fuin_sdk::Token, output| {
        world.run(fund.rebalancing(token.units(fund.holding(token)), output, None))
    };
    fund.replace(&[(SOL, 10_000)]);
    sell_all(ETH, SOL).assert_ok();
    sell_all(JUP, SOL).assert_ok();

    fund.replace(&[(ETH, 10_000)]);
    sell_all(SOL, ETH).assert_refused(TurnoverExceeded);
}
