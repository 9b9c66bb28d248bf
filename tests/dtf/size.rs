//! The largest baskets, with every transaction compiled as a client would send it.

use dtf::LaunchArgs;
use dtf::limits::{MAX_HOLDINGS, MAX_REGISTERED};
use fuin::state::CAN_LP;
use fuin_sdk::chain::Chain;
use fuin_sdk::dtf::Next;
use fuin_sdk::{Plan, Pubkey, Token};
use fuin_tests::world::*;

use crate::fund::*;

const MOST_UNITS: u64 = 400_000;

/// A draft has room for a priority fee, and fails past 1,232 bytes or 64 accounts.
#[track_caller]
fn send(world: &World, plan: Plan) {
    let units = world.sandbox.simulate(&plan.draft().unwrap(), &[]).unwrap().compute_units;
    assert!(units < MOST_UNITS, "{units} compute units");
    world.execute(&plan).assert_ok();
}

fn finish(fund: &Fund, owner: Pubkey) {
    while let Some(zap) = fund.try_zap(owner) {
        let (client, basket) = (&fund.world.client, fund.view());
        let plan = match zap.next(&basket).unwrap() {
            Next::Trade(legs) => Plan::new(fund.cranker, fund.leg(owner, legs[0].0)),
            Next::Close => client.close_zap(&basket, &zap, owner).unwrap(),
            next => panic!("{next:?}"),
        };
        send(fund.world, plan);
    }
}

fn made_up(world: &World) -> Token {
    let token = Token { mint: Pubkey::new_unique(), ..JUP };
    let listed = fuin_sandbox::Token::new(token.mint, token.decimals, dollars(usd(1)));
    world.sandbox.add_token(&listed).unwrap();
    token
}

#[test]
fn twenty_holdings_under_a_full_registry_need_no_lookup_table() {
    let world = World::new();
    let mut weights = fifteen(&world);
    let spare: Vec<_> = (16..MAX_REGISTERED).map(|_| made_up(&world)).collect();
    let (creator, factory) = (world.key(), world.client.factory().unwrap());
    let longest =
        LaunchArgs { name: "𝔅".repeat(32), symbol: "B".repeat(10), ..launching(&weights) };
    let [launch, _] = factory.launch(creator, longest).unwrap().1;
    send(&world, Plan::new(creator, [launch]));

    let fund = Fund::launch(&world, launching(&weights));
    fund.holder(usdc(1_000));
    let last = &spare[spare.len() - 5..];
    weights.iter_mut().zip(last).for_each(|((token, _), new)| *token = *new);
    fund.replace(&weights);
    fund.guard(100, 100).assert_ok();
    for &token in last {
        world.run(fund.rebalancing(SOL.units(fund.holding(SOL) / 10), token, None)).assert_ok();
    }
    send(&world, Plan::unique(fund.admin, [fund.view().mark_nav(fund.admin)]));

    let owner = world.key();
    world.fund(owner, usdc(100));
    fund.view().inspections().into_iter().for_each(|it| send(&world, Plan::new(owner, [it])));
    let open = fund.view().open_deposit(owner, usdc(100).units, slipping(100));
    send(&world, Plan::unique(owner, [open]));
    assert_eq!(fund.zap(owner).state.legs.len(), MAX_HOLDINGS);
    finish(&fund, owner);
    let open = fund.view().open_redeem(owner, fund.shares(owner), slipping(100));
    send(&world, Plan::unique(owner, [open]));
    finish(&fund, owner);
    assert!(world.balance(owner, USDC).units > usdc("99.85").units);
}

#[test]
fn a_vault_deposits_in_fifteen_assets_from_two_levels_without_a_lookup_table() {
    let world = World::new();
    let fund = Fund::launch(&world, launching(&fifteen(&world)));
    world.run([world.as_guardian().set_basket(fund.address, true)]).assert_ok();
    let agent = world.root(usd(100)).can(CAN_LP).sign().child(usd(100)).derive();

    fund.inspect();
    let deposit =
        world.client.basket_deposit(&agent.context(), &fund.view(), 12_000_000, slipping(100));
    send(&world, deposit.unwrap().plan);
    fund.finish(world.vault);
    let redeem =
        world.client.basket_redeem(&agent.context(), &fund.view(), 11_999_000, slipping(100));
    send(&world, redeem.unwrap().plan);
}
