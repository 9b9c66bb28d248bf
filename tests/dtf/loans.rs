//! A cranker may be anyone, so these are hostile.

use dtf::DtfError::*;
use fuin_tests::world::*;
use hostile_exchange::Trick;

use crate::fund::*;

#[test]
fn a_loan_needs_a_later_settlement_of_the_same_zap() {
    let world = World::new();
    let fund = Fund::new(&world);
    let (ours, theirs) = (fund.opened(usdc(100)), fund.opened(usdc(10)));
    let [begin, swap, settle] = fund.leg(ours, 0).try_into().unwrap();
    let other = fund.leg(theirs, 0);

    world.run([begin.clone(), swap.clone()]).assert_refused(SettlementMissing);
    world.run([settle.clone(), begin.clone()]).assert_refused(NoLoan);
    world.run([vec![begin.clone()], other].concat()).assert_refused(SettlementMissing);
    world.run([begin, swap, settle.clone(), settle]).assert_refused(NoLoan);
}

#[test]
fn one_settlement_cannot_cover_two_loans() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(100));
    let first = fund.leg(owner, 0).remove(0);

    world.run([vec![first], fund.leg(owner, 1)].concat()).assert_refused(LoanOutstanding);
}

#[test]
fn a_loan_cannot_be_taken_through_another_program() {
    let world = World::new();
    world.deploy_hostile_exchange();
    let fund = Fund::new(&world);
    let [begin, swap, settle] = fund.leg(fund.opened(usdc(100)), 0).try_into().unwrap();

    let nested = hostile_exchange::instruction(&fund.cranker, [Trick::Call(begin)]);
    world.run([nested, swap, settle]).assert_refused(SettlementMissing);
}

#[test]
fn an_owner_cannot_cancel_or_loosen_while_the_loan_is_out() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(100));
    let (dtf, zap) = (world.client.dtf(), fund.zap(owner));

    for between in [dtf.cancel(&zap, owner), dtf.loosen(&zap, 1_000)] {
        let mut leg = fund.leg(owner, 0);
        leg.insert(1, between);
        world.run(leg).assert_refused(LoanOutstanding);
    }
}

#[test]
fn tokens_that_are_already_in_the_basket_repay_nothing() {
    let world = World::new();
    let fund = Fund::new(&world);
    fund.holder(usdc(1_000));
    let owner = fund.opened(usdc(10));

    let mut leg = fund.leg(owner, 1);
    leg[1] = fund.gift(tokens(100, JUP), fund.address);
    world.run(leg).assert_refused(BelowFloor);
}

#[test]
fn a_cranker_keeps_what_it_already_had() {
    let world = World::new();
    let fund = Fund::new(&world);
    world.fund(fund.cranker, tokens(7, JUP));
    world.fund(fund.cranker, usdc(3));
    fund.leave(fund.holder(usdc(100)));

    assert_eq!([JUP, USDC].map(|it| world.balance(fund.cranker, it)), [tokens(7, JUP), usdc(3)]);
}
