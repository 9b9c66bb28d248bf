//! The stored layout of the first release's accounts.

use fuin_tests::world::*;

use crate::fund::*;

#[test]
fn accounts_of_the_first_layout_are_read_by_the_sdk_and_the_program() {
    let world = World::new();
    world.restore(dtf::ID, include_str!("../../migrations/fixtures/dtf-accounts-v1.json"));
    let (basket, zap) =
        (world.client.baskets().unwrap().remove(0), world.client.zaps(None).unwrap().remove(0));

    let state = &basket.state;
    assert_eq!(
        (&*state.symbol, state.total_shares, state.fees.exit_bps),
        ("TEST", 100_000_000, 50)
    );
    assert_eq!(state.rebalancer.unwrap().guards.max_loss_bps, 100);
    assert_eq!(zap.holdings(&basket).unwrap()[0].units / 10_000, 1_000);
    world.warp(DAY);
    world.run([basket.apply_assets(), world.client.dtf().cancel(&zap, world.guardian)]).assert_ok();
}

#[test]
fn a_newer_layout_is_refused_by_name() {
    let world = World::new();
    let fund = Fund::new(&world);
    let mut account = world.account(fund.address).unwrap();
    account.data[8] = dtf::VERSION + 1;
    world.sandbox.set_account(&fund.address, &account).unwrap();

    assert_eq!(world.client.basket(fund.address).unwrap_err().code(), "NewerFormat");
}
