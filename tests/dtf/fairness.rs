//! Random runs of deposits, redemptions, donations, cancels and cranks by several holders.
//!
//! Two things are checked after every step, against the accounts and nothing else:
//!
//! 1. In kind: a share's claim on each token has not fallen, but for the management fee. This holds
//!    whatever prices do. A basket worth under a dollar is judged by value instead.
//! 2. In value: only the holder whose zap moved has lost anything, and no more than its terms allow.

use dtf::{Basket, LaunchArgs};
use fuin_sdk::dtf::Next;
use fuin_sdk::{Pubkey, Rounding, Token};
use fuin_tests::dice::Dice;
use fuin_tests::world::*;

use crate::fund::*;

const TOKENS: [Token; 3] = [ETH, JUP, USDC];
/// In micro-dollars: this test's own rounding, as it values a few tokens.
const ROUNDING: u64 = 100;
/// In micro-dollars: what one step may leave to the basket, for each of three legs.
const DUST: u64 = 3 * dtf::limits::MAX_DUST;

/// Set `FUIN_BASKET_RUNS` for a longer search.
#[test]
fn no_order_of_steps_takes_value_from_another_holder() {
    let runs = std::env::var("FUIN_BASKET_RUNS").map_or(8, |runs| runs.parse().unwrap());
    let closed: u32 = (0..runs).map(run).sum();
    assert!(u64::from(closed) >= 5 * runs, "only {closed} zaps closed");
}

/// Returns how many zaps closed.
fn run(seed: u64) -> u32 {
    let (world, mut dice) = (World::new(), Dice::new(seed));
    let weights = [(ETH, 4_500), (JUP, 4_500), (USDC, 1_000)];
    let fees = LaunchArgs {
        exit_fee_bps: dice.pick(&[0, 50]),
        management_fee_bps: dice.pick(&[0, 2_000]),
        ..launching(&weights)
    };
    let fund = Fund::launch(&world, fees);
    let holders = [(); 3].map(|()| world.key());
    holders.iter().for_each(|&holder| world.fund(holder, usdc(10_000_000)));
    TOKENS.iter().for_each(|&token| _ = world.open(fund.address, token));

    let mut closed = 0;
    for step in 0..120 {
        match dice.within(0..25) {
            0 => world.warp(dice.pick(&[200 * SECOND, 30 * DAY])),
            1 => world.set_price(ETH, usd(dice.within(1_950..2_050))),
            _ => {}
        }
        let (actor, before) = (dice.index(holders.len()), fund.view().state);
        let seeded = fund.view().nav().unwrap() >= dtf::limits::SEEDED_VALUE;
        let had = holders.map(|holder| wealth(&fund, holder));
        let allowed = act(&fund, holders[actor], &mut dice, &mut closed);

        let context = format!("seed {seed}, step {step}");
        if seeded || fund.view().state.total_shares <= before.total_shares {
            assert_claims_held(&before, &fund.view().state, &context);
        }
        for (index, holder) in holders.into_iter().enumerate() {
            let lost = had[index].saturating_sub(wealth(&fund, holder));
            let most = ROUNDING + if index == actor { allowed } else { 0 };
            assert!(lost <= most, "{context}: holder {index} lost {lost}, and may lose {most}");
        }
        fund.assert_solvent();
    }
    closed
}

/// Takes one step for `owner`, and returns what it may cost them in micro-dollars.
fn act(fund: &Fund, owner: Pubkey, dice: &mut Dice, closed: &mut u32) -> u64 {
    let (world, basket) = (fund.world, fund.view());
    if dice.one_in(15) {
        let gift = dice.pick(&TOKENS).units(10u64.pow(dice.within(0..13) as u32));
        world.run([fund.gift(gift, fund.address)]).assert_ok();
        return 0;
    }
    let Some(zap) = fund.try_zap(owner) else { return open(fund, owner, dice) };
    if !zap.state.stopped && dice.one_in(12) {
        fund.cancel(owner, owner).assert_ok();
        return 0;
    }
    match zap.next(&basket).unwrap() {
        Next::Trade(legs) => {
            let (leg, trade) = dice.pick(&legs);
            let floor = trade.floor.units;
            let fill = match dice.within(0..4) {
                0 => fund.leg_paying(owner, leg, floor),
                1 => fund.leg_paying(owner, leg, floor * dice.within(1..1_000)),
                _ => fund.leg(owner, leg),
            };
            assert_one_of(world.run(fill), &["ok", "BelowFloor"]);
            value(fund, trade.input.token, trade.input.units).saturating_sub(value(
                fund,
                trade.floor.token,
                floor,
            ))
        }
        Next::Close => {
            *closed += u32::from(assert_one_of(fund.close(owner), &["ok", "SharesBelowMinimum"]));
            DUST
        }
        Next::Cancel => {
            fund.cancel(owner, fund.cranker).assert_ok();
            0
        }
        Next::Refund(held) => {
            fund.refund(owner, dice.pick(&held).token).assert_ok();
            0
        }
    }
}

/// Leaving all but a few shares is the first half of the inflation trick.
fn open(fund: &Fund, owner: Pubkey, dice: &mut Dice) -> u64 {
    let (basket, held) = (fund.view(), fund.shares(owner));
    if held == 0 || dice.one_in(3) {
        let amount = USDC.units(dice.within(1_000_000..10_000_000) * dice.pick(&[1, 10, 10_000]));
        let opened = fund.open_deposit(owner, amount, slipping(dice.pick(&[10, 100, 1_000])));
        assert_one_of(opened, &["ok", "FirstDepositTooSmall", "DepositTooSmall"]);
        return 0;
    }
    let some = dice.within(0..held) + 1;
    let shares = dice.pick(&[held, held.saturating_sub(1), some]);
    let opened = match dice.one_in(5) {
        true => fund.world.run([basket.redeem_in_kind(owner, shares, 0)]),
        false => fund.open_redeem(owner, shares),
    };
    assert_one_of(opened, &["ok", "RedemptionTooSmall"]);
    let fee = basket.value(shares).unwrap().0 * u64::from(basket.state.fees.exit_bps) / 10_000;
    fee + 3 * dtf::limits::MIN_LEG
}

/// Both views have the management fee accrued to the same moment.
fn assert_claims_held(before: &Basket, after: &Basket, context: &str) {
    for (old, new) in before.holdings.iter().zip(&after.holdings) {
        let kept = u128::from(new.amount) * u128::from(before.total_shares)
            >= u128::from(old.amount) * u128::from(after.total_shares);
        assert!(kept, "{context}: a share's claim fell, from {before:#?} to {after:#?}");
    }
}

/// The wallet, the zap and the shares, at mid prices.
fn wealth(fund: &Fund, owner: Pubkey) -> u64 {
    let basket = fund.view();
    let escrowed =
        fund.try_zap(owner).map(|zap| zap.holdings(&basket).unwrap()).unwrap_or_default();
    let amounts = TOKENS.map(|token| fund.world.balance(owner, token)).into_iter().chain(escrowed);
    let price = |token: Token| basket.factory.price(&token.mint).unwrap();
    let tokens = amounts.map(|it| price(it.token).value(it.units, Rounding::Down).unwrap().0);
    let shares = fund.world.balance(owner, basket.share()).units;
    tokens.sum::<u64>() + basket.value(shares).unwrap_or_default().0
}

fn value(fund: &Fund, token: Token, units: u64) -> u64 {
    fund.view().factory.price(&token.mint).unwrap().value(units, Rounding::Down).unwrap().0
}

/// Returns whether it landed.
#[track_caller]
fn assert_one_of(outcome: Outcome, names: &[&str]) -> bool {
    assert!(names.contains(&&*outcome.name()), "{outcome:#?}");
    outcome.result.is_ok()
}
