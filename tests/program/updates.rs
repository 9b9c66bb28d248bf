//! Changing an intent in place: revisions, top-ups, and children within their parents.

use fuin::FuinError::*;
use fuin_sdk::Grant;
use fuin_tests::world::*;

#[test]
fn of_two_updates_made_from_one_reading_the_second_is_refused() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    let plan = |grant| world.client.update(&agent.context(), &grant).unwrap();
    let tighten = plan(Grant { per_action: Some(usd(1)), ..Grant::default() });
    let top_up = plan(Grant { top_up: Some(usd(50)), ..Grant::default() });

    world.execute(&tighten).assert_ok();
    world.execute(&top_up).assert_refused(StaleRevision);
    world.execute(&tighten).assert_refused(StaleRevision);
    agent.update(|it| it.top_up = Some(usd(50))).assert_ok();

    agent.send(usdc(2), world.shop()).assert_refused(PerTxLimitExceeded);
    assert_eq!((agent.remaining(), agent.state().revision), (usd(150), 2));
}

#[test]
fn a_top_up_adds_to_what_was_spent_when_the_budget_is_below_that() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    agent.send(usdc(40), world.shop()).assert_ok();

    agent.update(|it| it.budget = Some(usd(10))).assert_ok();
    agent.update(|it| it.top_up = Some(usd(5))).assert_ok();

    assert_eq!(agent.remaining(), usd(5));
}

#[test]
fn a_child_is_topped_up_out_of_its_parent_and_tightened_back_into_it() {
    let world = World::new();
    let root = world.root(usd(100)).sign();
    let child = root.child(usd(20)).derive();
    child.send(usdc(15), world.shop()).assert_ok();

    let message = child
        .update_by(root.agent, |it| it.top_up = Some(usd(81)))
        .assert_refused(ChildBudgetTooLarge);
    child.update_by(root.agent, |it| it.top_up = Some(usd(30))).assert_ok();
    assert_eq!((root.remaining(), child.remaining()), (usd(50), usd(35)));
    child.update(|it| it.budget = Some(usd(1))).assert_ok();
    assert_eq!((root.remaining(), child.remaining()), (usd(85), usd(0)));
    child.revoke_by(root.agent).assert_ok();

    assert_eq!(root.remaining(), usd(85));
    assert!(message.contains("$80.00"), "{message}");
}

#[test]
fn only_someone_above_updates_a_child_and_never_past_its_parent() {
    let world = World::new();
    let root = world.root(usd(100)).per_action(usd(10)).sign();
    let (child, sibling) = (root.child(usd(20)).derive(), root.child(usd(20)).derive());
    let top_up = |it: &mut Grant| it.top_up = Some(usd(1));

    for (target, by) in [(&child, &child), (&child, &sibling), (&root, &root), (&root, &child)] {
        target.update_by(by.agent, top_up).assert_refused(Unauthorized);
    }
    child.update(|it| it.per_action = Some(usd(11))).assert_refused(ChildCapTooWide);
    child.update(|it| it.expires_in = Some(31 * DAY)).assert_refused(ChildExpiresAfterParent);
    // What the child has already does not stand in the way once its parent is tighter.
    root.update(|it| it.per_action = Some(usd(5))).assert_ok();
    child.update_by(root.agent, top_up).assert_ok();

    child.send(usdc(6), world.shop()).assert_refused(PerTxLimitExceeded);
    assert_eq!(child.remaining(), usd(21));
}

#[test]
fn a_child_that_is_updated_keeps_the_levels_that_its_parent_has_since_lost() {
    let world = World::new();
    let root = world.root(usd(100)).sign();
    let child = root.child(usd(10)).with(|it| it.levels_below = Some(3)).derive();
    root.update(|it| it.levels_below = Some(1)).assert_ok();

    child.update_by(root.agent, |it| it.top_up = Some(usd(5))).assert_ok();
    child.update_by(root.agent, |it| it.levels_below = Some(4)).assert_refused(DepthLimitExceeded);

    assert_eq!((child.remaining(), child.state().limits.levels_below), (usd(15), 3));
}

#[test]
fn a_stopped_agent_updates_nothing_and_the_guardian_still_can() {
    let world = World::new();
    let root = world.root(usd(100)).sign();
    let child = root.child(usd(20)).expires_in(HOUR).derive();
    let tighten = |it: &mut Grant| it.budget = Some(usd(5));

    root.pause_by(world.guardian).assert_ok();
    child.update_by(root.agent, tighten).assert_refused(DelegateInactive);
    world.freeze().assert_ok();
    child.update_by(root.agent, tighten).assert_refused(VaultFrozen);
    child.update(tighten).assert_ok();
    world.warp(HOUR);
    child.update(|it| it.expires_in = Some(HOUR)).assert_refused(IntentExpired);

    assert_eq!(root.remaining(), usd(95));
}
