//! What a share is worth, and who can change that.

use anchor_spl::token::spl_token::instruction::burn;
use dtf::{DtfError::*, LaunchArgs};
use fuin_sdk::{Token, presets};
use fuin_tests::world::*;

use crate::fund::*;

#[test]
fn a_later_deposit_buys_the_baskets_present_mix_at_its_present_price() {
    let world = World::new();
    let fund = Fund::new(&world);
    fund.holder(usdc(1_000));
    world.set_price(ETH, usd(6_000));

    let owner = fund.opened(usdc(200));
    let legs = fund.zap(owner).state.legs;
    assert_eq!([0, 1].map(|at| (legs[at].amount_in + 5_000) / 10_000), [15_000, 5_000]);
    fund.finish(owner);
    // A share has doubled, and both deposits paid the pool the same 0.05%.
    assert!((99_998_000..=100_000_000).contains(&fund.shares(owner)));
}

#[test]
fn the_scarcest_leg_sets_the_shares_and_the_surplus_goes_back() {
    let world = World::new();
    let fund = Fund::new(&world);
    fund.holder_paying(usdc(1_000), &[tokens("0.25", ETH), tokens(1_000, JUP)]);

    let owner = fund.holder_paying(usdc(100), &[tokens("0.025", ETH), tokens(5_000, JUP)]);

    assert_eq!(fund.shares(owner), 100_000_000);
    assert_eq!(world.balance(owner, JUP), tokens(4_900, JUP));
    assert_eq!(fund.holding(JUP), tokens(1_100, JUP).units);
}

#[test]
fn a_surplus_goes_back_from_ten_cents_up() {
    for (paid, returned) in [("100.199998", "0"), ("100.2", "0.2")] {
        let world = World::new();
        let fund = Fund::new(&world);
        fund.holder_paying(usdc(1_000), &[tokens("0.25", ETH), tokens(1_000, JUP)]);

        let owner = fund.holder_paying(usdc(100), &[tokens("0.025", ETH), tokens(paid, JUP)]);

        assert_eq!(fund.shares(owner), 100_000_000);
        assert_eq!(world.balance(owner, JUP), tokens(returned, JUP));
    }
}

#[test]
fn the_first_depositor_cannot_inflate_a_share_against_the_next() {
    let world = World::new();
    let fund = Fund::new(&world);
    let attacker = fund.holder(usdc(10));
    fund.open_redeem(attacker, fund.shares(attacker) - 2).assert_ok();
    fund.finish(attacker);
    let victim = fund.opened(usdc(5_000));

    let mint = fund.view().state.share_mint;
    let account = fund.view().share().account_of(&attacker);
    let burn_one = burn(&anchor_spl::token::ID, &account, &mint, &attacker, &[], 1).unwrap();
    world.run([burn_one, fund.gift(tokens(1_000_000, JUP), fund.address)]).assert_ok();
    fund.finish(victim);

    // Two trades at 0.05%, and under a cent of rounding.
    assert!((4_994_990_000..4_995_010_000).contains(&fund.leave(victim)));
    fund.open_redeem(attacker, 1).assert_refused(RedemptionTooSmall);
}

#[test]
fn overpaying_a_first_deposit_does_not_choose_the_mix() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(10));
    world.run(fund.leg_paying(owner, 1, tokens(5_000, JUP).units)).assert_ok();
    fund.finish(owner);

    assert_eq!(fund.holding(JUP), tokens(11, JUP).units);
    assert_eq!(world.balance(owner, JUP), tokens(4_989, JUP));
}

#[test]
fn two_first_deposits_may_be_open_at_once() {
    let world = World::new();
    let fund = Fund::new(&world);
    let (small, large) = (fund.opened(usdc(10)), fund.opened(usdc(1_000)));
    fund.finish(large);
    fund.finish(small);

    assert!((9_999_000..=10_000_100).contains(&fund.shares(small)));
}

#[test]
fn an_emptied_basket_starts_again_from_its_targets() {
    let world = World::new();
    let fund = Fund::new(&world);
    fund.leave(fund.holder(usdc(100)));
    world.set_price(ETH, usd(8_000));

    let owner = world.key();
    world.fund(owner, usdc(5));
    fund.open_deposit(owner, usdc(5), slipping(100)).assert_refused(FirstDepositTooSmall);
    let owner = fund.opened(usdc(100));
    assert_eq!(fund.zap(owner).state.legs[0].amount_in, usdc(50).units);
    fund.finish(owner);
    assert!((99_890_000..99_910_000).contains(&fund.leave(owner)));
}

#[test]
fn starting_again_quotes_no_shares_and_buys_none_of_a_removed_asset() {
    let world = World::new();
    let fund = Fund::new(&world);
    fund.leave(fund.holder(usdc(100)));
    fund.replace(&[(ETH, 10_000)]);
    assert!(fund.holding(JUP) > 0);

    let zap = fund.zap(fund.opened(usdc(100))).state;

    let legs: Vec<_> = zap.legs.iter().map(|leg| (leg.mint, leg.amount_in)).collect();
    assert_eq!((legs, zap.quoted_out()), (vec![(ETH.mint, usdc(100).units)], None));
}

#[test]
fn an_asset_that_is_removed_while_a_basket_starts_again_goes_back_to_who_bought_it() {
    let world = World::new();
    let fund = Fund::new(&world);
    fund.leave(fund.holder(usdc(100)));
    world.run([fund.view().propose_assets(fund.admin, targets(&[(ETH, 10_000)]))]).assert_ok();
    world.warp(DAY);
    let (owner, crumb) = (fund.opened(usdc(100)), fund.holding(JUP));
    world.run(fund.leg_paying(owner, 1, tokens(100, JUP).units)).assert_ok();

    world.run([fund.view().apply_assets()]).assert_ok();
    fund.finish(owner);

    assert_eq!((world.balance(owner, JUP), fund.holding(JUP)), (tokens(100, JUP), crumb));
}

#[test]
fn a_sliver_of_a_dear_token_neither_stalls_a_deposit_nor_shrinks_it() {
    let world = World::new();
    world.sandbox.add_sample_tokens().unwrap();
    let btc: Token = world.client.token(presets::BTC.mint).unwrap();
    let fund = Fund::launch(&world, launching(&[(JUP, 9_999), (btc, 1)]));
    fund.holder(usdc(1_000));

    let owner = fund.opened(usdc(12));
    let (zap, basket) = (fund.zap(owner).state, fund.view().state);
    let needed = (fund.holding(btc) * zap.quoted_shares).div_ceil(basket.total_shares);
    assert!(zap.legs[1].quote > needed, "the sliver has no base unit to spare");
    fund.finish(owner);
    assert!(fund.shares(owner) > 11_990_000);
    assert!(fund.leave(owner) > 11_975_000);
}

#[test]
fn the_management_fee_accrues_by_time_and_goes_to_the_admin() {
    let world = World::new();
    let fund = Fund::launch(&world, LaunchArgs { management_fee_bps: 200, ..launching(&HALVES) });
    world.warp(400 * DAY);
    let owner = fund.holder(usdc(1_000));
    world.warp(365 * DAY / 2);

    world.run(fund.view().collect_fees(fund.cranker)).assert_ok();
    assert_eq!(fund.shares(fund.admin), 10_000_000);
    // $1,000, less two trades at 0.05%, for 1,000 of 1,010 shares.
    assert_eq!(fund.leave(owner) / 10_000, 98_910);
}

#[test]
fn cancelling_a_redemption_does_not_dodge_the_exit_fee() {
    let world = World::new();
    let fund = Fund::launch(&world, LaunchArgs { exit_fee_bps: 500, ..launching(&HALVES) });
    let owner = fund.holder(usdc(1_000));
    let held = fund.holding(JUP);

    fund.open_redeem(owner, 100_000_000).assert_ok();
    fund.cancel(owner, owner).assert_ok();
    fund.finish(owner);
    assert_eq!(world.balance(owner, JUP).units, held * 95 / 1_000);
    assert_eq!(fund.view().state.fees.owed_shares, 5_000_000);
}
