//! Deriving, the ancestor walk, pauses and refunds.

use fuin::FuinError::*;
use fuin::instructions::RootGrant;
use fuin::state::{CAN_SWAP, CAN_TRANSFER, UNIT_USD};
use fuin_sdk::{Control, Pubkey};
use fuin_tests::world::*;

/// A root of $100, and under it a line of $50, $20 and $10.
fn family(world: &World) -> [Holder<'_>; 4] {
    let root = world.root(usd(100)).sign();
    let child = root.child(usd(50)).derive();
    let grandchild = child.child(usd(20)).derive();
    let leaf = grandchild.child(usd(10)).derive();
    [root, child, grandchild, leaf]
}

#[test]
fn a_child_cannot_outspend_its_parents_daily_cap() {
    let world = World::new();
    let parent = world.root(usd(100)).named("orchestrator").per_day(usd(10)).sign();
    let child = parent.child(usd(50)).derive();

    parent.send(usdc(6), world.shop()).assert_ok();
    let message = child.send(usdc(5), world.shop()).assert_refused(DailyLimitExceeded);

    assert!(message.contains("orchestrator") && message.contains("$4.00"), "{message}");
    assert_eq!(world.balance(world.shop(), USDC), usdc(6));
}

#[test]
fn a_child_may_be_nowhere_wider_than_its_parent() {
    let world = World::new();
    let parent = world.root(usd(100)).per_action(usd(5)).per_day(usd(10)).uses(3);
    let parent = parent.approve_above(usd(4)).expires_in(DAY).sign();
    let child = || parent.child(usd(1));

    for (draft, error) in [
        (parent.child(usd("100.000001")), ChildBudgetTooLarge),
        (child().expires_in(DAY + SECOND), ChildExpiresAfterParent),
        (child().per_action(usd("5.000001")), ChildCapTooWide),
        (child().per_day(usd("10.000001")), ChildCapTooWide),
        (child().approve_above(usd("4.000001")), ChildCapTooWide),
        (child().uses(4), ChildCapTooWide),
        (child().can(CAN_TRANSFER | CAN_SWAP), PermissionsNotSubset),
        (child().with(|grant| grant.max_slippage_bps = Some(101)), PredicateNotSubset),
        (child().with(|grant| grant.levels_below = Some(7)), DepthLimitExceeded),
    ] {
        draft.attempt().assert_refused(error);
    }
    assert_eq!(parent.remaining(), usd(100));
}

#[test]
fn a_tree_has_eight_levels_and_a_delegate_has_one() {
    let world = World::new();
    let root = world.root(usd(100)).sign();
    let eighth = (1..8).fold(root.clone(), |parent, _| parent.child(usd(100)).derive());
    let delegate = world.root(usd(100)).with(|grant| grant.levels_below = Some(0)).sign();

    eighth.child(usd(1)).attempt().assert_refused(DepthLimitExceeded);
    delegate.child(usd(1)).attempt().assert_refused(DepthLimitExceeded);
    eighth.send(usdc(100), world.shop()).assert_ok();

    assert_eq!(root.state().spent, usdc(100).units);
}

#[test]
fn ancestors_must_all_be_there_in_order() {
    let world = World::new();
    let [root, child, grandchild, leaf] = family(&world);
    let uncle = root.child(usd(1)).derive().intent;
    let other_root = world.root(usd(1_000)).sign().intent;
    let [r, c, g] = [root.intent, child.intent, grandchild.intent];
    let forged = Pubkey::new_unique();
    world.sandbox.set_account(&forged, &world.account(r).unwrap()).unwrap();

    let chains: [&[Pubkey]; 10] = [
        &[],
        &[g, c],
        &[g, r],
        &[r, c, g],
        &[g, g, r],
        &[g, c, r, r],
        &[leaf.intent, c, r],
        &[g, uncle, r],
        &[g, c, other_root],
        &[g, c, forged],
    ];
    for ancestors in chains {
        let mut builder = leaf.builder(&[SOL]);
        builder.path.ancestors = ancestors.into();
        let mut terms = leaf.state().terms();
        terms.levels_below = 0;
        for instruction in [
            builder.execute_transfer(1, world.shop()),
            builder.verify_read_only(),
            builder.derive(world.guardian, leaf.agent, 0, "".into(), terms).1,
            world.programs().control(Control::Revoke, leaf.agent, &builder.path),
        ] {
            world.run([instruction]).assert_refused(BrokenAncestorChain);
        }
    }
    assert_eq!((world.balance(world.shop(), SOL), leaf.remaining()), (sol(10), usd(10)));
}

#[test]
fn old_children_stay_dead_when_their_parents_address_is_used_again() {
    let world = World::new();
    let (agent, programs) = (world.key(), world.programs());
    let terms = world.root(usd(100)).sign().state().terms();
    let grant = RootGrant { name: "".into(), unit: UNIT_USD, terms };
    let (address, sign_root) = world.as_guardian().sign_root(agent, 7, grant);
    world.run([sign_root.clone()]).assert_ok();
    let parent = Holder::of(&world, address);
    let orphan = parent.child(usd(60)).derive();

    // One transaction, and so one slot.
    let revoke = programs.control(Control::Revoke, world.guardian, &parent.path);
    world.run([revoke, programs.close_intent(&parent.path, world.guardian), sign_root]).assert_ok();
    parent.child(usd(70)).derive();

    orphan.send(sol("0.1"), world.shop()).assert_refused(BrokenAncestorChain);
    orphan.child(usd(1)).attempt().assert_refused(BrokenAncestorChain);
    orphan.revoke_by(orphan.agent).assert_refused(BrokenAncestorChain);
    orphan.revoke_by(world.guardian).assert_ok();
    orphan.close().assert_ok();

    assert_eq!((parent.remaining(), world.balance(world.shop(), SOL)), (usd(30), sol(10)));
}

#[test]
fn unspent_budget_comes_back_once_in_whichever_order_a_line_is_revoked() {
    for child_first in [true, false] {
        let world = World::new();
        let [root, child, grandchild, leaf] = family(&world);
        leaf.send(usdc(3), world.shop()).assert_ok();
        child.send(usdc(4), world.shop()).assert_ok();

        for holder in if child_first { [&child, &grandchild] } else { [&grandchild, &child] } {
            holder.revoke_by(root.agent).assert_ok();
            holder.revoke_by(root.agent).assert_refused(IntentRevoked);
            holder.sweep().assert_refused(IntentRevoked);
        }

        assert_eq!(root.remaining(), usd(93));
        root.send(usdc("93.000001"), world.shop()).assert_refused(IntentBudgetExceeded);
        root.send(usdc(93), world.shop()).assert_ok();
        assert_eq!(world.balance(world.shop(), USDC), usdc(100));
    }
}

#[test]
fn one_revocation_stops_the_whole_subtree() {
    let world = World::new();
    let [root, child, grandchild, leaf] = family(&world);

    child.revoke_by(root.agent).assert_ok();

    for holder in [&child, &grandchild, &leaf] {
        holder.send(usdc(1), world.shop()).assert_refused(IntentRevoked);
        holder.child(usd(1)).attempt().assert_refused(IntentRevoked);
    }
    child.resume_by(world.guardian).assert_refused(IntentRevoked);
    assert_eq!((root.remaining(), world.balance(world.vault, USDC)), (usd(100), usdc(10_000)));
}

#[test]
fn an_expired_child_is_swept_once_and_its_rent_goes_to_who_paid_it() {
    let world = World::new();
    let root = world.root(usd(100)).sign();
    let child = root.child(usd(40)).expires_in(HOUR).derive();
    let (purse, rent) = (world.balance(root.agent, SOL), world.balance(child.intent, SOL));
    child.send(usdc(15), world.shop()).assert_ok();
    child.sweep().assert_refused(IntentStillLive);

    world.warp(HOUR);
    child.close().assert_refused(BudgetNotReturned);
    child.sweep().assert_ok();
    child.sweep().assert_refused(IntentExpired);
    child.revoke_by(root.agent).assert_refused(IntentExpired);
    child.close().assert_ok();

    assert_eq!(root.remaining(), usd(85));
    assert_eq!(world.balance(root.agent, SOL).units, purse.units + rent.units);
}

#[test]
fn a_looping_child_leaves_its_siblings_budgets_alone() {
    let world = World::new();
    let root = world.root(usd(100)).sign();
    let [looping, second, third] = [40, 30, 30].map(|budget| root.child(usd(budget)).derive());

    for _ in 0..4 {
        looping.send(usdc(10), world.shop()).assert_ok();
    }
    looping.send(usdc(10), world.shop()).assert_refused(IntentBudgetExceeded);
    root.send(usdc(1), world.shop()).assert_refused(IntentBudgetExceeded);

    let spenders: Vec<_> = crate::history::spends(&world).iter().map(|it| it.intent).collect();
    assert_eq!(spenders, [Some(looping.intent); 4]);
    second.send(usdc(30), world.shop()).assert_ok();
    third.send(usdc(30), world.shop()).assert_ok();
    assert_eq!(world.balance(world.shop(), USDC), usdc(100));
}

#[test]
fn a_pause_from_higher_up_cannot_be_overwritten_or_lifted() {
    let world = World::new();
    let [root, child, grandchild, _] = family(&world);

    child.pause_by(world.guardian).assert_ok();
    for lower in [root.agent, child.agent] {
        child.pause_by(lower).assert_ok();
        child.resume_by(lower).assert_refused(PausedFromAbove);
    }
    child.pause_by(grandchild.agent).assert_refused(Unauthorized);
    grandchild.send(usdc(1), world.shop()).assert_refused(DelegateInactive);
    grandchild.child(usd(1)).attempt().assert_refused(DelegateInactive);
    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));

    child.resume_by(world.guardian).assert_ok();
    grandchild.send(usdc(1), world.shop()).assert_ok();
}

#[test]
fn tightening_a_root_binds_children_that_already_hold_more() {
    let world = World::new();
    let [root, child, ..] = family(&world);
    child.send(usdc(5), world.shop()).assert_ok();

    root.update(|grant| grant.budget = Some(usd(8))).assert_ok();

    assert_eq!(child.remaining(), usd(3));
    child.send(usdc(4), world.shop()).assert_refused(IntentBudgetExceeded);
    child.send(usdc(3), world.shop()).assert_ok();
    assert_eq!(world.balance(world.shop(), USDC), usdc(8));
}
