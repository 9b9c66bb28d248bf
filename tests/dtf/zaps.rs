//! Opening, loosening, cancelling and closing.

use dtf::DtfError::*;
use fuin_common::pyth::Update;
use fuin_sdk::chain::Account;
use fuin_sdk::dtf::{Ending, ZapParams};
use fuin_sdk::{Price, Token, Usd};
use fuin_tests::world::*;

use crate::fund::*;

#[test]
fn opening_escrows_the_usdc_and_pins_a_floor_for_each_leg() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(1_000));

    let (zap, basket) = (fund.zap(owner), fund.view());
    let floors = [0, 1].map(|leg| zap.trade(&basket, leg).unwrap().floor);
    assert_eq!(floors, [tokens("0.2475", ETH), tokens(990, JUP)]);
    assert_eq!(world.balance(owner, USDC), usdc(0));
    assert_eq!((fund.holding(ETH), basket.state.total_shares), (0, 0));
}

#[test]
fn a_zap_gives_its_rent_back_and_its_ending_can_be_read() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.holder(usdc(12));
    let zap = world.client.dtf().zap_address(&fund.address, &owner);

    assert_eq!(world.balance(owner, SOL), sol(10));
    assert_eq!(world.client.ending(&zap, None).unwrap(), Some(Ending::Closed(11_999_000)));
    let opened = fund.open_redeem(owner, 1_000_000).assert_ok();
    fund.cancel(owner, owner).assert_ok();
    fund.finish(owner);
    fund.leave(owner);
    assert_eq!(world.client.ending(&zap, Some(opened)).unwrap(), Some(Ending::Cancelled));
}

#[test]
fn amounts_and_terms_out_of_range_are_refused() {
    let world = World::new();
    let (fund, owner) = (Fund::new(&world), world.key());
    world.fund(owner, usdc(100));
    let lasting = |expiry_seconds| ZapParams { expiry_seconds, ..slipping(100) };
    for (amount, terms, error) in [
        (usdc("9.999999"), slipping(100), FirstDepositTooSmall),
        (usdc(101), slipping(100), InsufficientBalance),
        (usdc(10), slipping(9), InvalidSlippage),
        (usdc(10), slipping(1_001), InvalidSlippage),
        (usdc(10), lasting(59), InvalidExpiry),
        (usdc(10), lasting(1_801), InvalidExpiry),
    ] {
        fund.open_deposit(owner, amount, terms).assert_refused(error);
    }

    let holder = fund.holder(usdc(10));
    fund.open_deposit(owner, usdc("0.999999"), slipping(100)).assert_refused(DepositTooSmall);
    fund.open_redeem(holder, 0).assert_refused(RedemptionTooSmall);
    fund.open_redeem(holder, 500).assert_refused(RedemptionTooSmall);
    fund.open_redeem(holder, fund.shares(holder) + 1).assert_refused(InsufficientBalance);
}

#[test]
fn a_leg_that_was_planned_for_one_zap_does_not_fill_a_smaller_one_in_its_place() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(100));
    let planned = fund.leg(owner, 0);

    fund.cancel(owner, owner).assert_ok();
    fund.refund(owner, USDC).assert_ok();
    fund.open_deposit(owner, usdc(10), slipping(100)).assert_ok();

    world.run(planned).assert_refused(LegNotOpen);
}

#[test]
fn a_zap_closes_only_when_filled_and_only_in_its_own_mode() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(100));
    world.run(fund.leg(owner, 0)).assert_ok();

    fund.close(owner).assert_refused(LegsUnfilled);
    fund.refund(owner, USDC).assert_refused(ZapNotStopped);
    world.run(fund.leg(owner, 0)).assert_refused(LegNotOpen);
    world.run(fund.leg(owner, 1)).assert_ok();
    world.run([fund.view().close_redeem(&fund.zap(owner))]).assert_refused(WrongMode);
    fund.close(owner).assert_ok();
}

#[test]
fn a_stalled_leg_is_freed_by_loosening() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(100));
    world.set_price(ETH, usd(2_060));
    world.run(fund.leg(owner, 0)).assert_refused(BelowFloor);

    fund.loosen(owner, 100).assert_refused(NotLooser);
    fund.loosen(owner, fund.zap(owner).loosened_by(5)).assert_ok();
    world.warp(60 * SECOND);
    assert_eq!(fund.zap(owner).state.slippage_bps, 595);
    fund.finish(owner);
    assert_eq!(fund.shares(owner), 99_999_000);
}

#[test]
fn no_amount_of_loosening_goes_ten_percent_under_the_prices_at_open() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(1_000));
    // Later prices never lower a floor.
    world.set_price(JUP, usd(5));

    for slippage_bps in (200..=1_000).step_by(100) {
        fund.loosen(owner, slippage_bps).assert_ok();
    }
    fund.loosen(owner, 1_001).assert_refused(InvalidSlippage);
    fund.loosen(owner, 1_000).assert_refused(NotLooser);
    world.warp(60 * SECOND);
    world.run(fund.leg_paying(owner, 1, tokens(900, JUP).units - 1)).assert_refused(BelowFloor);
    world.run(fund.leg_paying(owner, 1, tokens(900, JUP).units)).assert_ok();
}

#[test]
fn cancelling_returns_the_holdings_as_they_are() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(100));
    world.run(fund.leg_paying(owner, 1, tokens(100, JUP).units)).assert_ok();

    fund.cancel(owner, fund.admin).assert_refused(NotZapOwner);
    fund.cancel(owner, owner).assert_ok();
    world.run(fund.leg(owner, 0)).assert_refused(ZapStopped);
    fund.close(owner).assert_refused(ZapStopped);
    fund.refund(owner, JUP).assert_ok();
    fund.refund(owner, JUP).assert_ok();
    fund.finish(owner);

    assert_eq!([USDC, JUP].map(|it| world.balance(owner, it)), [usdc(50), tokens(100, JUP)]);
    assert_eq!((fund.shares(owner), world.balance(owner, SOL)), (0, sol(10)));
}

#[test]
fn after_expiry_no_leg_trades_and_anyone_cancels() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(100));
    world.warp(299 * SECOND);
    fund.cancel(owner, fund.cranker).assert_refused(NotZapOwner);

    world.warp(SECOND);
    world.run(fund.leg(owner, 0)).assert_refused(ZapExpired);
    fund.cancel(owner, fund.cranker).assert_ok();
    fund.finish(owner);
    assert_eq!(world.balance(owner, USDC), usdc(100));
}

#[test]
fn an_unusable_price_stops_a_zap_but_not_an_exit_in_kind() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.holder(usdc(100));
    let jup = fund.view().factory.asset(&JUP.mint).unwrap().clone();
    let (good, now) = (Price::fixed(Usd(500_000)), world.now());
    for (price, published_at, error) in [
        (good, now - 61, StalePrice),
        (Price { confidence: 10_001, ..good }, now, UncertainPrice),
        (Price { mid: 0, ..good }, now, InvalidPrice),
    ] {
        let data = Update { price, published_at }.to_account_data(&jup.listing.feed_id).to_vec();
        let spoiled = Account { data, ..world.account(jup.price_account).unwrap() };
        world.sandbox.set_account(&jup.price_account, &spoiled).unwrap();
        fund.open_redeem(owner, 1_000_000).assert_refused(error);
    }

    let held = fund.holding(JUP);
    world.run([fund.view().redeem_in_kind(owner, fund.shares(owner), 0)]).assert_ok();
    fund.finish(owner);
    assert_eq!(world.balance(owner, JUP).units, held * 99_999 / 100_000);
}

#[test]
fn a_frozen_token_holds_up_only_its_own_refund() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.holder(usdc(100));
    world.run([fund.view().redeem_in_kind(owner, fund.shares(owner), 0)]).assert_ok();
    fund.set_frozen(ETH, true);

    fund.refund(owner, ETH).assert_failed("Custom(17)");
    fund.refund(owner, JUP).assert_ok();
    assert!(world.balance(owner, JUP).units > tokens(99, JUP).units);
}

#[test]
fn a_token_whose_hook_is_turned_on_later_can_still_be_taken_out() {
    let world = World::new();
    let hooked = world.token_with_dormant_hook();
    let fund = Fund::launch(&world, launching(&[(hooked, 10_000)]));
    let owner = fund.holder(usdc(100));
    let hook = world.wake_hook(hooked);
    world.run([fund.view().redeem_in_kind(owner, fund.shares(owner), 0)]).assert_ok();
    fund.refund(owner, hooked).assert_failed("MissingAccount");

    let mut refund = world.client.refund(&fund.view(), &fund.zap(owner), hooked, owner).unwrap();
    refund.instructions.last_mut().unwrap().accounts.push(hook);
    world.execute(&refund).assert_ok();

    assert!(world.balance(owner, hooked).units > tokens(99, hooked).units);
}

#[test]
fn usdc_sol_and_a_token_with_a_transfer_fee_can_be_assets() {
    let world = World::new();
    let taxed: Token = world.token_with_fee(10);
    let fund = Fund::launch(&world, launching(&[(USDC, 4_000), (SOL, 3_000), (taxed, 3_000)]));
    let first = fund.holder(usdc(100));
    let second = fund.holder(usdc(100));

    // On each of four trades, the pool takes 0.05% of $60, and the token twice 0.1% of $30.
    assert_eq!((fund.leave(first) + fund.leave(second) + 5_000) / 10_000, 20_000 - 36);
}
