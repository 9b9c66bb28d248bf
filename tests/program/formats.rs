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

/// The fixture's child has bought JUP for $5, and was then rotated to the agent's key. Its parent
/// allows $20 a day and $60 a month, and $10 at once or $15 a day without approval. A payment of
/// 12 USDC to the agent is approved, and one key is banned.
#[test]
fn accounts_of_the_second_layout_are_read_by_the_sdk_and_the_program() {
    let world = World::new();
    world.restore(fuin::ID, include_str!("../../migrations/fixtures/fuin-accounts-v2.json"));
    let child = world.client.select(AGENT).unwrap();
    world.fund(child.vault.address, usdc(100));
    world.fund(AGENT, sol(1));

    let (own, parent) = (&child.intent().state, child.lineage[1].state.terms());
    assert_eq!((own.position(&JUP.mint), own.revision), (9_994_999, 1));
    assert_eq!((own.recipients(), child.vault.state.banned().len()), (&[AGENT][..], 1));
    assert_eq!(parent.caps.map(|cap| cap.amount), [usdc(20).units, usdc(60).units]);
    assert_eq!((parent.approve_above_daily, parent.max_loss), (usdc(15).units, usdc(10).units));
    assert_eq!(parent.predicate.sellers, [fuin_sdk::SellerId::Host("shop.test".into())]);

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
