//! The sequence that lets only one of two payers act on the same reading of a vault's history.

use fuin::FuinError::*;
use fuin_sdk::chain::Page;
use fuin_sdk::memo::{self, Note};
use fuin_sdk::{Permissions, Plan};
use fuin_tests::world::*;

/// A payment of one USDC with a reference.
fn payment(agent: &Holder, world: &World, seen: u64, run: u64) -> Plan {
    let transfer = world.client.transfer(&agent.context(), usdc(1), world.shop()).unwrap();
    let plan = Note::default().with_reference("INV-1").unwrap().attach(transfer.plan);
    memo::sequenced(plan, agent.builder(&[]).advance_sequence(seen, run))
}

fn count(world: &World) -> u64 {
    world.view().state.sequence.count
}

#[test]
fn of_two_payers_with_one_reading_only_the_first_pays() {
    let world = World::new();
    let [first, second] = [(); 2].map(|()| world.root(usd(100)).sign());

    world.execute(&payment(&first, &world, 0, 7)).assert_ok();
    world.execute(&payment(&second, &world, 0, 8)).assert_refused(StaleSequence);
    // The same key on another machine.
    world.execute(&payment(&first, &world, 0, 8)).assert_refused(StaleSequence);
    // A node that lags behind the books.
    world.execute(&payment(&second, &world, 2, 8)).assert_refused(StaleSequence);

    assert_eq!((world.balance(world.shop(), USDC), count(&world)), (usdc(1), 1));
    assert_eq!(second.remaining(), usd(100));
}

#[test]
fn a_run_goes_on_until_another_comes_between() {
    let world = World::new();
    let [sheet, other] = [(); 2].map(|()| world.root(usd(100)).sign());

    world.execute(&payment(&sheet, &world, 0, 7)).assert_ok();
    world.execute(&payment(&sheet, &world, 0, 7)).assert_ok();
    world.execute(&payment(&other, &world, 2, 8)).assert_ok();
    world.execute(&payment(&sheet, &world, 0, 7)).assert_refused(StaleSequence);

    assert_eq!((world.balance(world.shop(), USDC), count(&world)), (usdc(3), 3));
}

#[test]
fn no_agent_joins_or_reopens_the_run_of_another() {
    let world = World::new();
    let [sheet, other] = [(); 2].map(|()| world.root(usd(100)).sign());
    world.execute(&payment(&sheet, &world, 0, 7)).assert_ok();

    world.execute(&payment(&other, &world, 0, 7)).assert_refused(StaleSequence);
    world.execute(&payment(&other, &world, 1, 7)).assert_ok();
    world.execute(&payment(&sheet, &world, 0, 7)).assert_refused(StaleSequence);

    assert_eq!(world.balance(world.shop(), USDC), usdc(2));
}

#[test]
fn only_a_live_agent_that_may_transfer_advances_it() {
    let world = World::new();
    let root = world.root(usd(100)).sign();
    let (child, swapper) =
        (root.child(usd(1)).derive(), world.root(usd(1)).can(Permissions::SWAP).sign());
    let reader = world.root(usd(1)).sign();
    let mut terms = reader.state().terms();
    terms.predicate.flags |= fuin::state::FLAG_READ_ONLY;
    world.run([reader.set_terms(terms)]).assert_ok();
    let advance = |agent: &Holder| world.run([agent.builder(&[]).advance_sequence(0, 1)]);

    advance(&swapper).assert_refused(PermissionDenied);
    advance(&reader).assert_refused(ReadOnlyViolation);
    root.pause_by(world.guardian).assert_ok();
    advance(&child).assert_refused(DelegateInactive);
    root.resume_by(world.guardian).assert_ok();
    let mut terms = root.state().terms();
    terms.predicate.flags |= fuin::state::FLAG_READ_ONLY;
    world.run([root.set_terms(terms)]).assert_ok();
    advance(&child).assert_refused(ReadOnlyViolation);
    world.freeze().assert_ok();
    advance(&child).assert_refused(VaultFrozen);

    assert_eq!(count(&world), 0);
}

#[test]
fn the_guardian_never_waits_for_it() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    let withdrawal = world.as_guardian().withdraw_tokens(usdc(5), world.open(world.shop(), USDC));

    world.run([agent.builder(&[]).advance_sequence(0, 1)]).assert_ok();

    world.run([withdrawal]).assert_ok();
    agent.revoke_by(world.guardian).assert_ok();
    world.freeze().assert_ok();
    assert_eq!(world.balance(world.shop(), USDC), usdc(5));
}

#[test]
fn history_counts_it_and_keeps_the_reference_on_the_transfer_of_a_first_layout() {
    let world = World::new();
    let (agent, neighbour) = (world.root(usd(100)).sign(), world.neighbour());
    world.downgrade(world.vault);
    world.downgrade(agent.intent);

    let signature = world.execute(&payment(&agent, &world, 0, 7)).assert_ok();

    let record = world.client.chain().transaction(&signature).unwrap().unwrap();
    let advances = |vault| memo::advances(&world.programs(), &vault, &record);
    assert_eq!([world.vault, neighbour.vault].map(advances), [1, 0]);
    let newest = &world.client.history(world.vault, Page::newest(1)).unwrap().entries[0];
    assert_eq!((newest.note.reference(), newest.value), (Some("INV-1"), Some(1_000_000)));
    assert_eq!(count(&world), 1);
}
