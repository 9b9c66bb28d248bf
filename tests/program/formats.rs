//! The stored layout of vaults, intents and requests.

use fuin::FuinError::*;
use fuin::state::ACCOUNT_VERSION;
use fuin_sdk::Pubkey;
use fuin_tests::world::*;

use crate::approvals::to_shop;

const AGENT: Pubkey = Pubkey::new_from_array([9; 32]);

/// The fixture's child has spent $5 of $50. Its parent allows $20 a day, and $10 without approval.
/// A payment of 12 USDC to the agent is approved.
#[test]
fn accounts_of_the_first_layout_are_read_by_the_sdk_and_the_program() {
    let world = World::new();
    world.restore(fuin::ID, include_str!("../../migrations/fixtures/fuin-accounts-v1.json"));
    let child = world.client.select(AGENT).unwrap();
    world.fund(child.vault.address, usdc(100));
    world.fund(AGENT, sol(1));

    let names: Vec<_> = child.lineage.iter().map(|intent| intent.name()).collect();
    assert_eq!(names, ["shopper", "planner"]);
    assert_eq!(child.remaining(), usdc(45).units);

    // No key of the fixture was kept, so the program runs in simulation.
    let pay = |tokens| {
        let spending = world.client.transfer(&child, tokens, AGENT).unwrap();
        world.client.prepare(&spending.plan).err().map(|error| error.refusal().unwrap())
    };
    assert_eq!(pay(usdc(11)), Some(RequiresGuardianCosign));
    assert_eq!(pay(usdc(12)), None);
    assert_eq!(pay(usdc(16)), Some(DailyLimitExceeded));
}

#[test]
fn a_newer_layout_is_refused_by_name() {
    let world = World::new();
    let agent = world.root(usd(1)).sign();
    let request = agent.ask(to_shop(&world, usdc(1)));
    let upgrade = |address| {
        let mut account = world.account(address).unwrap();
        account.data[8] = ACCOUNT_VERSION + 1;
        world.sandbox.set_account(&address, &account).unwrap();
        address
    };

    let errors = [
        world.client.request(upgrade(request)).unwrap_err(),
        world.client.context(upgrade(agent.intent)).unwrap_err(),
        world.client.vault(upgrade(world.vault)).unwrap_err(),
    ];

    assert_eq!(errors.map(|error| error.code()), ["NewerFormat"; 3]);
}
