//! The program reports one broken rule. The SDK lists them all, and must put that one first.

use fuin::FuinError::{self, *};
use fuin_sdk::{Action, Purpose, TokenAmount};
use fuin_tests::world::*;

#[track_caller]
fn assert_breaks(world: &World, agent: &Holder, tokens: TokenAmount, expected: &[FuinError]) {
    let shop = world.shop();
    let purpose = Purpose::Transfer { recipient: &shop };
    let action = Action { mint: &tokens.token.mint, amount: tokens.units, purpose };

    let found = agent.context().findings(action, false);
    assert_eq!(found.iter().map(|finding| finding.error).collect::<Vec<_>>(), expected);
    agent.send(tokens, shop).assert_refused(expected[0]);
    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
}

#[test]
fn rules_come_in_the_programs_order_whichever_level_they_belong_to() {
    let world = World::new();
    let root = world.root(usd(100)).sign();
    let child = root.child(usd(50)).per_day(usd(10)).derive();
    root.pause_by(world.guardian).assert_ok();

    assert_breaks(&world, &child, usdc(11), &[DelegateInactive, DailyLimitExceeded]);
    world.freeze().assert_ok();
    assert_breaks(&world, &child, usdc(11), &[VaultFrozen, DelegateInactive, DailyLimitExceeded]);
}

#[test]
fn a_revoked_intent_is_not_said_to_have_expired() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    agent.revoke_by(world.guardian).assert_ok();

    assert_breaks(&world, &agent, usdc(1), &[IntentRevoked]);
}

#[test]
fn a_child_that_is_too_wide_is_told_in_which_limits() {
    let world = World::new();
    let parent = world.root(usd(100)).per_action(usd(5)).per_day(usd(10)).uses(3).sign();
    let child = parent.child(usd(50)).per_action(usd(6)).per_day(usd(11));

    let message = child.attempt().assert_refused(ChildCapTooWide);

    assert_eq!(message.matches("(at most ").count(), 2, "{message}");
    assert!(message.contains("(at most $5.00") && message.contains("(at most $10.00"), "{message}");
    assert_eq!(parent.remaining(), usd(100));
}
