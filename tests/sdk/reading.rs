use fuin_sdk::chain::Page;
use fuin_sdk::history::Operation;
use fuin_sdk::{Error, Status};
use fuin_tests::world::*;

#[test]
fn the_tree_shows_what_ancestors_leave_and_exposure_counts_each_root_once() {
    let world = World::new();
    let root = world.root(usd(100)).sign();
    let child = root.child(usd(60)).derive();
    let in_sol = world.root(sol(2)).sign();
    let revoked = world.root(usd(1000)).sign();
    let grandchild = child.child(usd(50)).derive();
    grandchild.send(usdc(10), world.shop()).assert_ok();
    root.update(|grant| grant.budget = Some(usd(40))).assert_ok();
    child.pause_by(world.guardian).assert_ok();
    revoked.revoke_by(world.guardian).assert_ok();

    let tree = world.client.tree(&world.view()).unwrap();

    let shown: Vec<_> = tree
        .nodes
        .iter()
        .map(|node| (node.intent.address, node.parent, node.status, node.remaining))
        .collect();
    let expected = [
        (root.intent, None, Status::Active, 0),
        (child.intent, Some(0), Status::Paused, 10_000_000),
        (grandchild.intent, Some(1), Status::Paused, 30_000_000),
        (in_sol.intent, None, Status::Active, sol(2).units),
        (revoked.intent, None, Status::Revoked, 0),
    ];
    assert_eq!(shown, expected);
    assert_eq!(tree.exposure(&world.view()), Some(fuin_sdk::Limit::Of(dollars(usd(230)))));
}

#[test]
fn pages_of_history_join_with_no_gap_and_no_repeat() {
    let world = World::new();
    let agent = world.root(usd(1000)).sign();
    for amount in 1..=7 {
        agent.send(usdc(amount), world.shop()).assert_ok();
    }

    let (mut page, mut charged) = (Page::newest(3), Vec::new());
    loop {
        let history = world.client.history(world.vault, page).unwrap();
        let spends = history
            .entries
            .iter()
            .filter(|entry| matches!(entry.operation, Operation::Transfer { .. }));
        charged.extend(spends.map(|entry| entry.value.unwrap() / 1_000_000));
        page.before = history.next;
        if page.before.is_none() {
            break;
        }
    }

    assert_eq!(charged, [7, 6, 5, 4, 3, 2, 1]);
}

#[test]
fn an_account_of_a_later_version_is_refused_and_not_misread() {
    let world = World::new();
    let mut account = world.account(world.vault).unwrap();
    account.data[8] = 3;
    world.sandbox.set_account(&world.vault, &account).unwrap();

    assert!(matches!(world.client.vault(world.vault), Err(Error::NewerFormat { version: 3, .. })));
}
