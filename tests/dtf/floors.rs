//! Who may fill a leg, and the least that they must pay.

use dtf::DtfError::*;
use fuin_sdk::Pubkey;
use fuin_sdk::dtf::ZapParams;
use fuin_tests::world::*;

use crate::fund::*;

fn wallet(world: &World) -> Pubkey {
    let owner = world.key();
    world.fund(owner, usdc(100));
    owner
}

fn at_least(units: u64) -> ZapParams {
    ZapParams { min_out: Some(units), ..slipping(100) }
}

#[test]
fn the_opener_alone_fills_during_the_first_half_of_a_zaps_life() {
    let world = World::new();
    let (fund, owner) = (Fund::new(&world), wallet(&world));
    fund.open_deposit(owner, usdc(100), ZapParams::default()).assert_ok();

    world.warp(149 * SECOND);
    world.run(fund.leg(owner, 0)).assert_refused(OwnersTurn);
    world.run(Fund { cranker: owner, ..fund }.leg(owner, 0)).assert_ok();
    world.warp(SECOND);
    world.run(fund.leg(owner, 1)).assert_ok();
}

#[test]
fn loosening_gives_the_opener_a_minute_to_try_the_new_floors() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(100));
    fund.loosen(owner, 1_000).assert_ok();

    world.warp(59 * SECOND);
    world.run(fund.leg(owner, 0)).assert_refused(OwnersTurn);
    world.warp(SECOND);
    world.run(fund.leg(owner, 0)).assert_ok();
}

#[test]
fn a_cranker_who_waits_for_the_market_cannot_keep_the_move() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(100));
    world.set_price(ETH, usd(1_000));

    let floor = tokens("0.0495", ETH).units;
    world.run(fund.leg_paying(owner, 0, floor - 1)).assert_refused(BelowFloor);
    world.run(fund.leg_paying(owner, 0, floor)).assert_ok();
}

#[test]
fn no_leg_settles_without_a_fresh_price() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(100));
    crate::stranded::stop_feed(&world, ETH);
    world.warp(61 * SECOND);

    world.run(fund.leg(owner, 0)).assert_refused(StalePrice);
    world.run(fund.leg(owner, 1)).assert_ok();
}

#[test]
fn a_deposits_minimum_tightens_its_floors_and_cannot_be_loosened_away() {
    let world = World::new();
    let (fund, owner) = (Fund::new(&world), wallet(&world));
    fund.holder(usdc(1_000));

    fund.open_deposit(owner, usdc(100), at_least(100_100_000)).assert_refused(BelowMinimumOut);
    fund.open_deposit(owner, usdc(100), at_least(99_800_000)).assert_ok();
    assert_eq!(fund.zap(owner).state.slippage_bps, 24);
    fund.loosen(owner, 25).assert_refused(BelowMinimumOut);
    fund.fill_at_floors(owner);
    fund.finish(owner);
    assert!((99_800_000..99_820_000).contains(&fund.shares(owner)));
}

#[test]
fn a_first_deposit_may_insist_on_all_but_the_locked_shares() {
    let world = World::new();
    let (fund, owner) = (Fund::new(&world), wallet(&world));

    fund.open_deposit(owner, usdc(100), at_least(99_999_001)).assert_refused(BelowMinimumOut);
    assert_eq!(world.balance(owner, USDC), usdc(100));
    fund.open_deposit(owner, usdc(100), at_least(99_999_000)).assert_ok();
    fund.finish(owner);
    assert_eq!(fund.shares(owner), 99_999_000);
}

#[test]
fn a_redemptions_minimum_holds_whatever_the_oracle_says() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.holder(usdc(100));
    let redeem = || world.run([fund.view().open_redeem(owner, 50_000_000, at_least(49_900_000))]);

    world.set_price(ETH, usd(1_000));
    redeem().assert_refused(BelowMinimumOut);
    world.set_price(ETH, usd(2_000));
    redeem().assert_ok();
    fund.fill_at_floors(owner);
    fund.finish(owner);
    assert!((49_900_000..49_910_000).contains(&world.balance(owner, USDC).units));
}
