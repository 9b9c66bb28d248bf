use fuin_sdk::{Error, Selector, Status};
use fuin_tests::world::*;

#[test]
fn with_two_intents_and_no_selector_both_are_offered_and_neither_is_used() {
    let world = World::new();
    let first = world.root(usd(10)).sign();
    assert_eq!(world.client.select(first.agent).unwrap().intent().address, first.intent);

    // The client has seen this key with one intent, and must not go on assuming so.
    let second = world.root(usd(20)).held_by(first.agent).sign();
    let Err(Error::Ambiguous { choices, .. }) = world.client.select(first.agent) else {
        panic!("one was picked")
    };
    assert_eq!(choices, [first.intent, second.intent]);

    let named = Selector { intent: Some(second.intent), ..first.agent.into() };
    assert_eq!(world.client.select(named).unwrap().remaining(), 20_000_000);
}

#[test]
fn a_selector_cannot_pick_another_keys_intent() {
    let world = World::new();
    let (mine, theirs) = (world.root(usd(10)).sign(), world.root(usd(20)).sign());

    let named = Selector { intent: Some(theirs.intent), ..mine.agent.into() };
    let Err(Error::Ambiguous { choices, .. }) = world.client.select(named) else {
        panic!("it was picked")
    };
    assert_eq!(choices, [mine.intent]);
}

#[test]
fn an_intent_under_a_revoked_root_does_not_compete_with_a_live_one() {
    let world = World::new();
    let root = world.root(usd(10)).sign();
    let old = root.child(usd(5)).derive();
    root.revoke_by(world.guardian).assert_ok();
    assert_eq!(world.client.select(old.agent).unwrap().status(), Status::Revoked);

    let new = world.root(usd(20)).held_by(old.agent).sign();
    assert_eq!(world.client.select(old.agent).unwrap().intent().address, new.intent);
}
