//! No zap loses more than 0.5% to rounding, however small it is or however dear a share.

use anchor_lang::AccountSerialize;
use dtf::DtfError::*;
use fuin_sdk::Usd;
use fuin_tests::world::*;

use crate::fund::*;

/// Sets what a run of redemptions and surpluses could have left.
fn set_total_shares(fund: &Fund, total_shares: u64) {
    rewrite(fund, |basket| basket.total_shares = total_shares);
}

fn rewrite(fund: &Fund, change: impl FnOnce(&mut dtf::Basket)) {
    let (mut state, mut account) = (fund.view().state, fund.world.account(fund.address).unwrap());
    change(&mut state);
    state.try_serialize(&mut &mut account.data[..]).unwrap();
    fund.world.sandbox.set_account(&fund.address, &account).unwrap();
}

#[test]
fn a_basket_with_few_shares_and_much_value_is_seeded() {
    let world = World::new();
    let (fund, small) = (Fund::new(&world), world.key());
    fund.holder(usdc(5_200));
    set_total_shares(&fund, 1_000);
    world.fund(small, usdc(10));

    // One base unit of a share is worth $5.20.
    fund.open_deposit(small, usdc(10), slipping(100)).assert_refused(DepositTooSmall);
    let large = fund.opened(usdc(2_000));
    assert!(fund.zap(large).state.copies_mix);
    fund.finish(large);
    assert_eq!(fund.shares(large), 384);
}

#[test]
fn a_basket_with_many_shares_and_no_value_starts_again() {
    let world = World::new();
    let fund = Fund::new(&world);
    fund.leave(fund.holder(usdc(100)));
    set_total_shares(&fund, 5_000_000);

    let owner = fund.opened(usdc(100));
    assert!(!fund.zap(owner).state.copies_mix);
    fund.finish(owner);
    assert!(fund.view().value(fund.shares(owner)).unwrap() > Usd(99_940_000));
}

#[test]
fn a_basket_whose_shares_would_overflow_does_not_start_again() {
    let world = World::new();
    let (fund, owner) = (Fund::new(&world), world.key());
    fund.leave(fund.holder(usdc(100)));
    set_total_shares(&fund, 1_000_000_000_000);
    world.fund(owner, usdc(20));

    fund.open_deposit(owner, usdc(20), slipping(100)).assert_refused(BasketExhausted);

    assert_eq!(world.balance(owner, USDC), usdc(20));
}

#[test]
fn a_redemption_of_any_size_is_refused_or_pays_nearly_its_worth() {
    let world = World::new();
    let weights = [(ETH, 2_800), (JUP, 2_400), (SOL, 2_400), (USDC, 2_400)];
    let fund = Fund::launch(&world, launching(&weights));
    let owner = fund.holder(usdc(100));
    fund.open_redeem(owner, 4_000).assert_refused(RedemptionTooSmall);

    let mut paid_out = 0;
    for shares in (10..20).map(|power| 1 << power) {
        let (had, worth) = (world.balance(owner, USDC).units, fund.view().value(shares).unwrap().0);
        let opened = fund.open_redeem(owner, shares);
        if opened.result.is_err() {
            opened.assert_refused(RedemptionTooSmall);
            continue;
        }
        fund.fill_at_floors(owner);
        fund.finish(owner);
        let paid = world.balance(owner, USDC).units - had;
        assert!(paid * 1_000 >= worth * 985, "{shares} shares paid {paid}");
        paid_out += 1;
    }
    assert!(paid_out >= 5, "only {paid_out} were accepted");
}

#[test]
fn a_leg_under_a_tenth_of_a_cent_stays_with_the_other_holders() {
    let world = World::new();
    let fund = Fund::launch(&world, launching(&[(JUP, 9_999), (USDC, 1)]));
    let owner = fund.holder(usdc(1_000));
    assert_eq!(fund.holding(USDC), 100_000);

    // The first has a claim on 1,000 base units of USDC, and the second on 999.
    for shares in [10_000_000, 9_990_000] {
        fund.open_redeem(owner, shares).assert_ok();
        fund.finish(owner);
        assert_eq!(fund.holding(USDC), 99_000);
    }
}

#[test]
fn shares_of_a_basket_that_holds_nothing_are_not_burnt_for_nothing() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.holder(usdc(100));
    rewrite(&fund, |basket| basket.holdings.iter_mut().for_each(|holding| holding.amount = 0));

    fund.open_redeem(owner, 99_999_000).assert_refused(RedemptionTooSmall);

    assert_eq!(fund.shares(owner), 99_999_000);
}
