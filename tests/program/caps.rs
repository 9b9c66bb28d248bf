//! The limits of a single intent, each at its boundary.

use fuin::FuinError::*;
use fuin::state::{CAN_LP, CAN_PAY, CAN_SWAP, CAN_TRANSFER};
use fuin_sdk::chain::Cluster;
use fuin_sdk::{Listing, presets};
use fuin_tests::world::*;

#[test]
fn a_daily_cap_resets_at_midnight_whenever_it_was_first_used() {
    let world = World::new();
    let agent = world.root(usd(100)).per_day(usd(10)).sign();

    world.warp(30 * HOUR);
    agent.send(usdc(10), world.shop()).assert_ok();
    world.warp(18 * HOUR - SECOND);
    agent.send(USDC.units(1), world.shop()).assert_refused(DailyLimitExceeded);
    world.warp(SECOND);
    agent.send(usdc(10), world.shop()).assert_ok();

    assert_eq!(world.balance(world.shop(), USDC), usdc(20));
}

#[test]
fn after_a_top_up_the_remainder_shown_is_exactly_what_can_be_spent() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    agent.send(usdc(100), world.shop()).assert_ok();

    agent.update(|grant| grant.top_up = Some(usd(25))).assert_ok();

    assert_eq!(agent.remaining(), usd(25));
    agent.send(usdc("25.000001"), world.shop()).assert_refused(IntentBudgetExceeded);
    agent.send(usdc(25), world.shop()).assert_ok();
    assert_eq!(world.balance(world.shop(), USDC), usdc(125));
}

#[test]
fn the_cap_on_one_action_and_the_number_of_uses_hold() {
    let world = World::new();
    let agent = world.root(usd(100)).per_action(usd(5)).uses(2).sign();

    agent.send(usdc("5.000001"), world.shop()).assert_refused(PerTxLimitExceeded);
    agent.send(usdc(5), world.shop()).assert_ok();
    agent.send(usdc(5), world.shop()).assert_ok();
    agent.send(usdc(1), world.shop()).assert_refused(MaxUsesExceeded);

    assert_eq!(world.balance(world.shop(), USDC), usdc(10));
}

#[test]
fn zero_means_zero() {
    let world = World::new();
    let root = || world.root(usd(100));
    for (draft, error) in [
        (world.root(usd(0)), IntentBudgetExceeded),
        (root().per_action(usd(0)), PerTxLimitExceeded),
        (root().per_day(usd(0)), DailyLimitExceeded),
        (root().uses(0), MaxUsesExceeded),
        (root().approve_above(usd(0)), RequiresGuardianCosign),
        (root().can(0), PermissionDenied),
    ] {
        draft.sign().send(USDC.units(1), world.shop()).assert_refused(error);
    }
    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
}

#[test]
fn each_action_needs_its_own_permission() {
    let world = World::new();
    let all_but = |bit: u8| {
        world.root(usd(100)).can((CAN_SWAP | CAN_TRANSFER | CAN_LP | CAN_PAY) & !bit).sign()
    };

    all_but(CAN_TRANSFER).send(sol("0.1"), world.shop()).assert_refused(PermissionDenied);
    all_but(CAN_TRANSFER).send(usdc(1), world.shop()).assert_refused(PermissionDenied);
    all_but(CAN_TRANSFER).send_verified(usdc(1), world.shop()).assert_refused(PermissionDenied);
    all_but(CAN_SWAP).swap(usdc(1), JUP).assert_refused(PermissionDenied);
    all_but(CAN_PAY).draw(usdc(1)).assert_refused(PermissionDenied);
    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));

    let payer = world.root(usd(100)).can(CAN_PAY).sign();
    payer.draw(usdc(3)).assert_ok();
    assert_eq!((world.balance(payer.agent, USDC), payer.remaining()), (usdc(3), usd(97)));
}

#[test]
fn an_intent_dies_at_its_expiry_and_cannot_be_extended_afterwards() {
    let world = World::new();
    let agent = world.root(usd(100)).expires_in(HOUR).sign();

    world.warp(HOUR - SECOND);
    agent.send(usdc(1), world.shop()).assert_ok();
    world.warp(SECOND);
    agent.send(usdc(1), world.shop()).assert_refused(IntentExpired);
    agent.update(|grant| grant.expires_in = Some(DAY)).assert_refused(IntentExpired);

    assert_eq!(world.balance(world.shop(), USDC), usdc(1));
}

#[test]
fn an_assets_daily_cap_binds_all_agents_together_and_survives_relisting() {
    let world = World::new();
    let preset = Listing::preset(&presets::USDC, Cluster::Sandbox).unwrap();
    let capped = Listing { daily_cap: Some(usdc(30).units), ..preset };
    world.list(capped).assert_ok();
    let [first, second] = [(); 2].map(|()| world.root(usd(100)).sign());

    first.send(usdc(20), world.shop()).assert_ok();
    world.list(capped).assert_ok();
    second.send(usdc(11), world.shop()).assert_refused(AssetDailyCapExceeded);
    world.warp(DAY);
    second.send(usdc(30), world.shop()).assert_ok();

    assert_eq!(world.balance(world.shop(), USDC), usdc(50));
}

#[test]
fn the_vault_pays_neither_itself_nor_nothing() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();

    agent.send(sol("0.1"), world.vault).assert_refused(SelfTransfer);
    agent.send(usdc(1), world.vault).assert_refused(SelfTransfer);
    agent.send_verified(usdc(1), world.vault).assert_refused(SelfTransfer);
    agent.send(usdc(0), world.shop()).assert_refused(ZeroAmount);

    assert_eq!((agent.remaining(), agent.state().uses), (usd(100), 0));
    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
}

#[test]
fn unknown_bits_are_refused() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    let mut terms = agent.state().terms();
    terms.permissions |= 4;

    world.run([agent.set_terms(terms)]).assert_refused(UnknownBits);
}
