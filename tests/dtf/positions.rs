//! Shares that an intent with `trade` bought, which it redeems at no further charge.

use dtf::DtfError;
use fuin::FuinError::*;
use fuin::state::{CAN_LP, CAN_TRADE};
use fuin_sdk::AccountMeta;
use fuin_tests::world::*;

use crate::fund::*;
use crate::vault::{cancel, deposit, listed, redeem};

fn trader(world: &World, budget: u64) -> Draft<'_> {
    world.root(usd(budget)).trading(usd(10)).can(CAN_LP | CAN_TRADE)
}

/// Returns the shares that it minted.
fn buy(agent: &Holder, fund: &Fund, dollars: u64) -> u64 {
    let held = fund.shares(fund.world.vault);
    deposit(agent, fund, usdc(dollars), 100).assert_ok();
    fund.finish(fund.world.vault);
    fund.shares(fund.world.vault) - held
}

#[test]
fn leaving_with_its_own_shares_is_charged_to_no_level_and_credits_nothing_back() {
    let world = World::new();
    let fund = listed(&world);
    let root = trader(&world, 100).per_day(usd(100)).sign();
    let child = root.child(usd(100)).trading(usd(5)).can(CAN_LP | CAN_TRADE).derive();
    let shares = buy(&child, &fund, 100);
    assert_eq!([&child, &root].map(|it| it.state().shares(&fund.address)), [shares, 0]);

    for part in [shares / 3, shares - shares / 3] {
        redeem(&child, &fund, part).assert_ok();
        fund.finish(world.vault);
    }

    assert_eq!((fund.shares(world.vault), child.state().shares(&fund.address)), (0, 0));
    assert_eq!([&child, &root].map(|it| it.state().spent), [usdc(100).units; 2]);
    deposit(&child, &fund, usdc(10), 100).assert_refused(IntentBudgetExceeded);
}

#[test]
fn the_vaults_other_shares_are_charged() {
    let world = World::new();
    let fund = listed(&world);
    let [agent, other] = [100, 50].map(|budget| trader(&world, budget).sign());
    let (theirs, own) = (buy(&other, &fund, 50), buy(&agent, &fund, 60));

    redeem(&agent, &fund, own + theirs).assert_refused(IntentBudgetExceeded);
    assert_eq!(agent.state().shares(&fund.address), own);
    redeem(&agent, &fund, own + 20_000_000).assert_ok();

    // In cents. 20 shares at $0.9995, and 0.1% for prices in flight, are just under $20.01.
    assert_eq!(agent.state().spent / 10_000, 6_000 + 2_000);
    assert_eq!([&agent, &other].map(|it| it.state().shares(&fund.address)), [0, theirs]);
}

#[test]
fn a_cancelled_deposit_books_nothing() {
    let world = World::new();
    let fund = listed(&world);
    buy(&trader(&world, 100).sign(), &fund, 100);
    let agent = trader(&world, 50).sign();

    deposit(&agent, &fund, usdc(50), 100).assert_ok();
    fund.fill_at_floors(world.vault);
    cancel(&agent, &fund).assert_ok();
    fund.close(world.vault).assert_refused(DtfError::ZapStopped);
    fund.finish(world.vault);

    assert_eq!(agent.state().share_positions().count(), 0);
    redeem(&agent, &fund, 10_000_000).assert_refused(IntentBudgetExceeded);
}

#[test]
fn nobody_closes_a_vaults_deposit_in_the_basket_program() {
    let world = World::new();
    let fund = listed(&world);
    let agent = trader(&world, 100).sign();
    let before = buy(&agent, &fund, 50);
    deposit(&agent, &fund, usdc(50), 100).assert_ok();
    fund.fill_at_floors(world.vault);

    let mut close = fund.view().close_deposit(&fund.zap(world.vault));
    world.run([close.clone()]).assert_refused(DtfError::OwnerMustSign);
    *close.accounts.last_mut().unwrap() = AccountMeta::new_readonly(fund.cranker, true);
    world.run([close]).assert_refused(DtfError::OwnerMustSign);
    assert_eq!(fund.shares(world.vault), before);

    fund.finish(world.vault);
    assert_eq!(agent.state().shares(&fund.address), fund.shares(world.vault));
}

#[test]
fn a_deposit_closes_after_its_intent_is_gone() {
    let world = World::new();
    let fund = listed(&world);
    let agent = trader(&world, 100).sign();
    deposit(&agent, &fund, usdc(50), 100).assert_ok();
    world.sandbox.set_account(&agent.intent, &Default::default()).unwrap();

    fund.finish(world.vault);

    assert_eq!(fund.shares(world.vault), 49_999_000);
}

#[test]
fn a_trader_with_no_room_for_the_shares_opens_no_deposit() {
    let world = World::new();
    let agent = trader(&world, 100).sign();
    (0..7).for_each(|_| _ = buy(&agent, &listed(&world), 10));

    deposit(&agent, &listed(&world), usdc(10), 100).assert_refused(TooManyPositions);

    assert_eq!((world.balance(world.vault, USDC), agent.remaining()), (usdc(9_930), usd(30)));
}

#[test]
fn shares_are_booked_only_to_the_intent_that_paid() {
    let world = World::new();
    let fund = listed(&world);
    let [agent, other] = [100, 100].map(|budget| trader(&world, budget).sign());
    let before = buy(&agent, &fund, 50);
    deposit(&agent, &fund, usdc(50), 100).assert_ok();
    fund.fill_at_floors(world.vault);

    let mut close = world.programs().basket_close(&fund.view(), &fund.zap(world.vault));
    close.accounts[1].pubkey = other.intent;
    world.run([close]).assert_refused(ZapOfAnotherIntent);
    assert_eq!(fund.shares(world.vault), before);
    fund.finish(world.vault);

    let held = [&agent, &other].map(|it| it.state().shares(&fund.address));
    assert_eq!(held, [fund.shares(world.vault), 0]);
}

#[test]
fn the_per_action_cap_binds_a_redemption_that_is_charged_nothing() {
    let world = World::new();
    let fund = listed(&world);
    let agent = trader(&world, 100).per_action(usd(50)).sign();
    let shares = buy(&agent, &fund, 50) + buy(&agent, &fund, 50);

    redeem(&agent, &fund, shares).assert_refused(PerTxLimitExceeded);

    assert_eq!((fund.shares(world.vault), agent.state().shares(&fund.address)), (shares, shares));
}

#[test]
fn redeeming_no_shares_is_refused_as_too_small() {
    let world = World::new();
    let fund = listed(&world);
    let agent = trader(&world, 100).sign();
    let shares = buy(&agent, &fund, 50);

    let nothing = agent.builder(&[]).basket_redeem(&fund.view(), 0, 1, slipping(100));
    world.run([nothing]).assert_refused(dtf::DtfError::RedemptionTooSmall);

    assert_eq!((fund.shares(world.vault), agent.remaining()), (shares, usd(50)));
}

#[test]
fn without_trade_both_ways_are_charged() {
    let world = World::new();
    let fund = listed(&world);
    let agent = world.root(usd(150)).can(CAN_LP).sign();
    let shares = buy(&agent, &fund, 100);

    redeem(&agent, &fund, shares).assert_refused(IntentBudgetExceeded);

    assert_eq!((fund.shares(world.vault), agent.remaining()), (shares, usd(50)));
}
