//! The stored layouts of the program's accounts.

use dtf::{DtfError, Listing};
use fuin_sdk::Pubkey;
use fuin_tests::world::*;

use crate::factory::{entry, take_over};
use crate::fund::*;

const V1: &str = include_str!("../../migrations/fixtures/dtf-accounts-v1.json");
const V2: &str = include_str!("../../migrations/fixtures/dtf-accounts-v2.json");

#[test]
fn accounts_of_the_first_layout_are_read_by_the_sdk_and_the_program() {
    let world = World::new();
    world.restore(dtf::ID, V1);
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

/// The fixture's basket and its open deposit, with the tokens that their books name.
fn restored<'w>(world: &'w World, fixture: &str) -> (Fund<'w>, Pubkey) {
    world.restore(dtf::ID, fixture);
    let (basket, zap) =
        (world.client.baskets().unwrap().remove(0), world.client.zaps(None).unwrap().remove(0));
    let mut mint = world.account(USDC.mint).unwrap();
    mint.data[..36].copy_from_slice(&[&[1, 0, 0, 0], basket.address.as_ref()].concat());
    mint.data[36..44].fill(0);
    world.sandbox.set_account(&basket.state.share_mint, &mint).unwrap();
    for token in [USDC, ETH, JUP] {
        world.fund(basket.address, tokens(1_000, token));
    }
    (Fund::at(world, basket.address), zap.state.owner)
}

#[test]
fn an_open_deposit_of_each_layout_finishes() {
    for (fixture, version) in [(V1, 1), (V2, 2)] {
        let world = World::new();
        let (fund, owner) = restored(&world, fixture);
        let zap = fund.zap(owner);
        assert_eq!((zap.state.version, fund.view().state.version), (version, version));

        fund.finish(owner);
        assert!(fund.shares(owner) > zap.state.min_shares());
        assert_eq!(fund.view().state.version, dtf::VERSION);
        assert!(fund.leave(fund.holder(usdc(100))) > usdc(99).units);
    }
}

#[test]
fn a_factory_of_the_first_layout_grows_when_its_admin_changes_it() {
    let world = World::new();
    world.restore(dtf::ID, V1);
    let (admin, before) = (take_over(&world), entry(&world, ETH));
    let older = (before.0, before.1, Listing { max_age_seconds: 600, ..before.2.clone() });
    world.run([world.client.dtf().register_asset(admin, older)]).assert_ok();

    let factory = &world.client.factory().unwrap().state;
    assert_eq!((factory.version, factory.feed_changes.len()), (2, 1));
    assert_eq!(entry(&world, ETH), before);
}

#[test]
fn a_newer_layout_is_refused_by_name() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.opened(usdc(10));
    let (leg, zap) = (fund.leg(owner, 0), fund.zap(owner).address);
    for address in [fund.address, zap, world.client.dtf().factory_address()] {
        let known = world.account(address).unwrap();
        let mut newer = known.clone();
        newer.data[8] = dtf::VERSION + 1;
        world.sandbox.set_account(&address, &newer).unwrap();

        let read = world.client.basket(fund.address).and_then(|_| world.client.zap_at(zap));
        assert_eq!(read.unwrap_err().code(), "NewerFormat");
        world.run(leg.clone()).assert_refused(DtfError::UnknownVersion);
        world.sandbox.set_account(&address, &known).unwrap();
    }
}
