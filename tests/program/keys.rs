//! Keys that change: rotation, bans, pauses that hold, and a new guardian.

use fuin::FuinError::*;
use fuin_sdk::history::Operation;
use fuin_sdk::{Listing, chain::Cluster, chain::Page, presets};
use fuin_tests::world::*;

#[test]
fn rotation_replaces_the_key_and_keeps_the_totals_and_the_subtree() {
    let world = World::new();
    let leaked = world.root(usd(100)).per_day(usd(10)).sign();
    let child = leaked.child(usd(20)).derive();
    leaked.send(usdc(6), world.shop()).assert_ok();

    leaked.rotate_by(leaked.agent, world.key()).assert_refused(Unauthorized);
    leaked.rotate_by(world.guardian, world.key()).assert_ok();
    let fresh = Holder::of(&world, leaked.intent);

    world
        .run([leaked.builder(&[SOL]).execute_transfer(1, world.shop())])
        .assert_refused(AgentMismatch);
    child.revoke_by(leaked.agent).assert_refused(Unauthorized);
    fresh.send(usdc(5), world.shop()).assert_refused(DailyLimitExceeded);
    child.rotate_by(fresh.agent, world.key()).assert_ok();
    child.send(usdc(4), world.shop()).assert_ok();
    assert_eq!((fresh.remaining(), world.balance(world.shop(), USDC)), (usd(74), usdc(10)));
}

#[test]
fn a_key_that_was_rotated_out_cannot_close_an_approval() {
    let world = World::new();
    let leaked = world.root(usd(100)).approve_above(usd(1)).sign();
    let request = leaked.ask(crate::approvals::to_shop(&world, usdc(5)));
    world.approve(request).assert_ok();
    leaked.rotate_by(world.guardian, world.key()).assert_ok();

    world
        .run([world.programs().close_request(leaked.agent, request, leaked.agent)])
        .assert_refused(Unauthorized);

    Holder::of(&world, leaked.intent).send(usdc(5), world.shop()).assert_ok();
}

#[test]
fn a_rotation_that_is_sent_again_does_not_undo_a_later_one() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    let (first, last) =
        (world.client.rotate(world.guardian, &agent.context(), world.key()), world.key());

    world.execute(&first).assert_ok();
    agent.rotate_by(world.guardian, last).assert_ok();
    world.execute(&first).assert_refused(StaleRevision);

    assert_eq!(agent.state().agent, last);
}

#[test]
fn a_banned_key_gets_no_intent_by_any_route_until_it_is_unbanned() {
    let world = World::new();
    let (root, key) = (world.root(usd(100)).sign(), world.key());
    let spendable = world.view().spare_lamports();
    world.execute(&world.client.ban(&world.view(), key)).assert_ok();

    let message = world.root(usd(1)).held_by(key).attempt().assert_refused(AgentBanned);
    root.child(usd(1)).held_by(key).attempt().assert_refused(AgentBanned);
    root.rotate_by(world.guardian, key).assert_refused(AgentBanned);
    world.neighbour().root(usd(1)).held_by(key).attempt().assert_ok();
    // The lists before the bans can grow, and the bans stay.
    world.run([world.as_guardian().set_basket(world.shop(), true)]).assert_ok();
    assert_eq!(world.view().state.banned(), [key]);
    world.execute(&world.client.unban(&world.view(), key)).assert_ok();
    root.child(usd(1)).held_by(key).attempt().assert_ok();

    assert!(message.contains(&key.to_string()), "{message}");
    assert_eq!(world.view().spare_lamports(), spendable);
}

#[test]
fn an_intent_that_a_banned_key_holds_can_be_tightened_and_not_topped_up() {
    let world = World::new();
    let root = world.root(usd(100)).sign();
    let child = root.child(usd(2)).derive();
    world.execute(&world.client.ban(&world.view(), child.agent)).assert_ok();

    child.update_by(root.agent, |it| it.top_up = Some(usd(50))).assert_refused(AgentBanned);
    child.update_by(root.agent, |it| it.budget = Some(usd(1))).assert_ok();

    assert_eq!((root.remaining(), child.remaining()), (usd(99), usd(1)));
}

#[test]
fn nobody_below_a_pause_gets_round_it() {
    let world = World::new();
    let root = world.root(usd(100)).sign();
    let child = root.child(usd(60)).derive();
    child.pause_by(world.guardian).assert_ok();

    child.revoke_by(root.agent).assert_refused(PausedFromAbove);
    child.revoke_by(child.agent).assert_refused(PausedFromAbove);
    child.update_by(root.agent, |it| it.budget = Some(usd(0))).assert_refused(PausedFromAbove);
    child.rotate_by(root.agent, world.key()).assert_refused(PausedFromAbove);
    let again = world.client.require_not_paused(&root.context(), &child.agent).unwrap_err();
    assert_eq!((again.refusal(), root.remaining()), (Some(PausedFromAbove), usd(40)));

    child.revoke_by(world.guardian).assert_ok();
    world.client.require_not_paused(&root.context(), &child.agent).unwrap();
    assert_eq!(root.remaining(), usd(100));
}

#[test]
fn a_vault_changes_guardian_in_two_steps_and_keeps_its_address_and_agents() {
    let world = World::new();
    let (agent, heir, client) = (world.root(usd(100)).sign(), world.key(), &world.client);
    world.run([world.as_guardian().set_freezer(Some(world.shop()))]).assert_ok();
    let accept = || world.execute(&client.accept_guardian(&world.view(), heir));

    accept().assert_refused(Unauthorized);
    world.execute(&client.propose_guardian(&world.view(), Some(heir))).assert_ok();
    world.execute(&client.propose_guardian(&world.view(), None)).assert_ok();
    accept().assert_refused(Unauthorized);
    world.execute(&client.propose_guardian(&world.view(), Some(heir))).assert_ok();
    accept().assert_ok();

    world.run([world.as_guardian().withdraw_sol(1, world.guardian)]).assert_refused(NotGuardian);
    world.run([world.programs().freeze(world.shop(), world.vault)]).assert_refused(Unauthorized);
    world.attempt(client.withdraw(&world.view(), usdc(7), heir)).assert_ok();
    agent.child(usd(5)).derive().send(usdc(5), heir).assert_ok();
    assert_eq!(world.balance(heir, USDC), usdc(12));
    assert_eq!(client.vaults(&heir).unwrap()[0].address, world.vault);

    // The first guardian's next vault must not land on the address of the one it gave away.
    let sol = Listing::preset(&presets::SOL, Cluster::Sandbox).unwrap();
    world.attempt(client.create_vault(world.guardian, &[sol]).map(|(_, plan)| plan)).assert_ok();
}

#[test]
fn history_shows_bans_rotations_and_the_hand_over() {
    let world = World::new();
    let (root, key, client) = (world.root(usd(100)).sign(), world.key(), &world.client);
    root.rotate_by(world.guardian, key).assert_ok();
    world.execute(&client.ban(&world.view(), root.agent)).assert_ok();
    world.execute(&client.propose_guardian(&world.view(), Some(key))).assert_ok();
    world.execute(&client.accept_guardian(&world.view(), key)).assert_ok();

    let history =
        client.history(world.vault, Page { before: None, until: None, limit: 4 }).unwrap();
    let operations: Vec<_> = history.entries.into_iter().map(|entry| entry.operation).collect();

    let expected = [
        Operation::GuardianAccepted,
        Operation::GuardianProposed { next: Some(key) },
        Operation::BanSet { key: root.agent, banned: true },
        Operation::IntentRotated { agent: key },
    ];
    assert_eq!(operations, expected);
}
