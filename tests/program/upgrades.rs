//! Accounts of layout 1 under today's program.

use fuin::FuinError::*;
use fuin_sdk::chain::Account;
use fuin_sdk::{Permissions, Plan, Pubkey, Signer};
use fuin_tests::world::*;

use crate::approvals::to_shop;

/// Through the client's own simulation, as an application sends it.
fn send(world: &World, plan: &Plan, signers: &[Pubkey]) {
    let keys: Vec<_> = signers.iter().map(|&key| world.keypair(key)).collect();
    let keys: Vec<_> = keys.iter().map(|key| key as &dyn Signer).collect();
    world.client.execute(plan, &keys).unwrap();
}

#[test]
fn the_guardian_withdraws_freezes_and_revokes_before_any_upgrade() {
    let world = World::new();
    let root = world.root(usd(100)).sign();
    let (child, other) = (root.child(usd(30)).derive(), root.child(usd(20)).derive());
    let all = [world.vault, root.intent, child.intent, other.intent];
    all.into_iter().for_each(|address| world.downgrade(address));

    world
        .run([child.builder(&[SOL]).execute_transfer(1, world.shop())])
        .assert_refused(AccountOutdated);
    world
        .run([world.as_guardian().withdraw_sol(sol(100).units + 1, world.shop())])
        .assert_refused(InsufficientFunds);
    world.attempt(world.client.withdraw(&world.view(), sol(100), world.shop())).assert_ok();
    world.attempt(world.client.withdraw(&world.view(), usdc(5), world.shop())).assert_ok();
    world.freeze().assert_ok();
    child.revoke_by(world.guardian).assert_ok();
    other.revoke_by(root.agent).assert_ok();

    assert_eq!(all.map(|address| world.version(address)), [1; 4]);
    assert_eq!((root.remaining(), world.view().state.is_frozen()), (usd(100), true));
    assert_eq!(world.balance(world.shop(), USDC), usdc(5));
    child.close().assert_ok();
}

#[test]
fn the_first_spend_upgrades_its_lineage_and_approval_at_no_cost_to_a_sponsored_agent() {
    let world = World::new();
    let root =
        world.root(usd(100)).per_day(usd(30)).approve_above(usd(10)).paying(&[world.shop()]).sign();
    let leaf = (1..8).fold(root.clone(), |parent, _| parent.child(usd(50)).derive());
    leaf.send(usdc(5), world.shop()).assert_ok();
    let request = leaf.ask(to_shop(&world, usdc(20)));
    world.approve(request).assert_ok();
    let all: Vec<_> = [world.vault, leaf.intent, request]
        .into_iter()
        .chain(leaf.path.ancestors.clone())
        .collect();
    let terms = root.state().terms();
    all.iter().for_each(|&address| world.downgrade(address));
    let lamports = || [leaf.agent, world.guardian].map(|key| world.balance(key, SOL).units);
    let ([agents, guardians], relayer) = (lamports(), world.key());

    let plan = world.client.transfer(&leaf.context(), usdc(20), world.shop()).unwrap().plan;
    send(&world, &Plan { payer: relayer, ..plan }, &[relayer, leaf.agent]);

    assert!(all.iter().all(|&address| world.version(address) == 2));
    let (rent, vault) = (world.view().accounts.rent, world.account(world.vault).unwrap());
    let freed = rent.minimum_balance(6_064) - rent.minimum_balance(vault.data.len());
    assert_eq!(lamports(), [agents, guardians + freed]);
    assert_eq!((world.view().balance(SOL), root.state().terms()), (sol(100), terms));
    leaf.send(usdc(6), world.shop()).assert_refused(DailyLimitExceeded);
    leaf.send(usdc(1), relayer).assert_refused(AddressNotWhitelisted);
    assert_eq!(world.balance(world.shop(), USDC), usdc(25));
}

#[test]
fn any_plan_that_needs_an_upgrade_gets_one_and_a_second_upgrade_changes_nothing() {
    let world = World::new();
    let root = world.root(usd(100)).approve_above(usd(1)).sign();
    let request = root.ask(to_shop(&world, usdc(5)));
    [world.vault, root.intent, request].into_iter().for_each(|address| world.downgrade(address));
    let late = world.client.upgraded(world.client.prove_live(&root.context())).unwrap();

    let shown = world.client.request(request).unwrap();
    send(&world, &world.client.approve(&world.view(), &shown, HOUR).unwrap(), &[world.guardian]);
    send(&world, &root.child(usd(1)).plan().unwrap().1, &[root.agent]);
    world.execute(&late).assert_ok();

    root.send(usdc(5), world.shop()).assert_ok();
    assert_eq!(root.remaining(), usd(94));
}

#[test]
fn a_guardian_with_an_empty_wallet_still_gets_the_rent_that_an_upgrade_frees() {
    let world = World::new();
    let held = world.balance(world.vault, SOL);
    world.downgrade(world.vault);
    let freed = world.balance(world.vault, SOL).units - held.units;
    world.sandbox.set_account(&world.guardian, &Account::default()).unwrap();

    let upgrade = world.programs().upgrade_accounts(world.key(), world.vault, world.guardian, []);
    world.run([upgrade]).assert_ok();

    assert_eq!(world.balance(world.guardian, SOL).units, freed);
    assert_eq!(world.balance(world.vault, SOL), held);
}

#[test]
fn an_intent_whose_lists_were_full_grows_and_keeps_them() {
    let world = World::new();
    let eight = || (0..8).map(|_| Pubkey::new_unique()).collect::<Vec<_>>();
    let draft =
        world.root(usd(100)).can(Permissions::TRANSFER | Permissions::SWAP).paying(&eight());
    let root = draft.with(|it| it.exchanges = Some(eight())).sign();
    let terms = root.state().terms();
    world.downgrade(root.intent);

    root.send(usdc(1), terms.predicate.recipients[7]).assert_ok();

    assert_eq!((world.version(root.intent), root.state().terms()), (2, terms));
}

#[test]
fn the_program_refuses_a_layout_that_it_does_not_know() {
    let world = World::new();
    let root = world.root(usd(100)).sign();
    let child = root.child(usd(10)).derive();
    let pay = child.builder(&[SOL]).execute_transfer(1, world.shop());
    let set_version = |address, version| {
        let mut account = world.account(address).unwrap();
        account.data[8] = version;
        world.sandbox.set_account(&address, &account).unwrap();
    };

    for address in [world.vault, root.intent, child.intent] {
        set_version(address, 3);
        world.run([pay.clone()]).assert_refused(UnknownVersion);
        child.revoke_by(world.guardian).assert_refused(UnknownVersion);
        set_version(address, 2);
    }
}
