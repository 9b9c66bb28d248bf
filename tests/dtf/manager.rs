use dtf::{DtfError::*, Guards, LaunchArgs};
use fuin_tests::world::*;

use crate::fund::*;

#[test]
fn new_assets_wait_for_a_full_day_after_their_latest_proposal() {
    let world = World::new();
    let fund = Fund::new(&world);
    let propose = |by, weights: &[_]| world.run([fund.view().propose_assets(by, targets(weights))]);
    let apply = || world.run([fund.view().apply_assets()]);

    apply().assert_refused(NoProposal);
    propose(fund.cranker, &[(SOL, 10_000)]).assert_refused(NotAdmin);
    propose(fund.admin, &[(SOL, 9_000)]).assert_refused(InvalidWeights);
    propose(fund.admin, &[(JUP, 10_000)]).assert_ok();
    world.warp(DAY - SECOND);
    propose(fund.admin, &[(SOL, 10_000)]).assert_ok();
    world.warp(DAY - SECOND);
    apply().assert_refused(TimelockActive);
    world.warp(SECOND);
    apply().assert_ok();
    assert_eq!(fund.view().state.holdings.len(), 1);

    propose(fund.admin, &HALVES).assert_ok();
    propose(fund.admin, &[]).assert_ok();
    world.warp(DAY);
    apply().assert_refused(NoProposal);
}

#[test]
fn holders_still_own_a_removed_asset() {
    let world = World::new();
    let fund = Fund::new(&world);
    let early = fund.holder(usdc(1_000));
    fund.replace(&[(ETH, 5_000), (SOL, 5_000)]);
    let late = fund.holder(usdc(1_000));

    for owner in [early, late] {
        assert!((998_990_000..999_010_000).contains(&fund.leave(owner)));
    }
}

#[test]
fn zaps_that_are_open_while_the_basket_is_replaced_lose_nothing() {
    let world = World::new();
    let fund = Fund::new(&world);
    let (stayer, leaver) = (fund.holder(usdc(1_000)), fund.holder(usdc(100)));
    let proposal = fund.view().propose_assets(fund.admin, targets(&[(ETH, 5_000), (SOL, 5_000)]));
    world.run([proposal]).assert_ok();
    world.warp(DAY);
    let joiner = fund.opened(usdc(100));
    fund.open_redeem(leaver, fund.shares(leaver)).assert_ok();

    world.run([fund.view().apply_assets()]).assert_ok();
    fund.guard(100, 100).assert_ok();
    world.run(fund.rebalancing(JUP.units(fund.holding(JUP)), SOL, None)).assert_ok();
    assert_eq!(fund.view().state.position(&JUP.mint), None);

    fund.finish(leaver);
    assert!(world.balance(leaver, USDC).units > usdc("99.89").units);
    // The deposit bought none of the new asset, so it can mint nothing, and comes back in kind.
    (0..2).for_each(|leg| _ = world.run(fund.leg(joiner, leg)).assert_ok());
    fund.close(joiner).assert_refused(SharesBelowMinimum);
    fund.cancel(joiner, joiner).assert_ok();
    fund.finish(joiner);
    assert!(world.balance(joiner, JUP).units > tokens("99.9", JUP).units);
    assert!(fund.leave(stayer) > usdc("998.7").units);
}

#[test]
fn a_replacement_may_not_outgrow_a_transaction() {
    let world = World::new();
    let mut weights = fifteen(&world);
    let fund = Fund::launch(&world, launching(&weights));
    fund.holder(usdc(100));
    for (token, _) in &mut weights[..6] {
        *token = fuin_sdk::Token { mint: fuin_sdk::Pubkey::new_unique(), ..JUP };
        world.stock(*token, usd(1));
    }

    let propose = fund.view().propose_assets(fund.admin, targets(&weights));
    world.run([propose]).assert_refused(TooManyHoldings);
}

#[test]
fn only_a_mutable_fee_changes_and_never_for_time_that_has_passed() {
    let world = World::new();
    let change = |fund: &Fund, by, bps| world.run([fund.view().update_management_fee(by, bps)]);
    let fixed = Fund::new(&world);
    change(&fixed, fixed.admin, 1).assert_refused(FeesImmutable);

    let args = LaunchArgs { fees_mutable: true, management_fee_bps: 100, ..launching(&HALVES) };
    let fund = Fund::launch(&world, args);
    fund.holder(usdc(100));
    world.warp(365 * DAY);
    change(&fund, fixed.admin, 0).assert_refused(NotAdmin);
    change(&fund, fund.admin, 2_001).assert_refused(FeeTooHigh);
    change(&fund, fund.admin, 2_000).assert_ok();
    assert_eq!(fund.view().state.fees.owed_shares, 1_000_000);
}

#[test]
fn the_admin_changes_in_two_steps_and_keeps_no_power() {
    let world = World::new();
    let (fund, heir, bot) = (Fund::new(&world), world.key(), world.key());
    fund.holder(usdc(100));
    let guards = Guards { authority: bot, max_slippage_bps: 100, max_loss_bps: 100 };
    world.run([fund.view().init_rebalancer(fund.admin, guards)]).assert_ok();
    let offer = |by, to| world.run([fund.view().transfer_admin(by, to)]);
    let accept = |by| world.run([fund.view().accept_admin(by)]);

    offer(heir, Some(heir)).assert_refused(NotAdmin);
    offer(fund.admin, Some(heir)).assert_ok();
    offer(fund.admin, None).assert_ok();
    accept(heir).assert_refused(NotPendingAdmin);
    offer(fund.admin, Some(heir)).assert_ok();
    accept(bot).assert_refused(NotPendingAdmin);
    assert_eq!(fund.view().state.admin, fund.admin);
    accept(heir).assert_ok();

    offer(fund.admin, Some(fund.admin)).assert_refused(NotAdmin);
    world.run([fund.view().mark_nav(bot)]).assert_refused(NotRebalancer);
}
