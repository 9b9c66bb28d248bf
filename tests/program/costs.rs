//! Compute units are deterministic, so each target is a cap.

use fuin_sdk::chain::Cluster;
use fuin_sdk::{Listing, presets};
use fuin_tests::costs;
use fuin_tests::world::*;

#[test]
fn every_spend_is_within_its_compute_target() {
    let costs = costs::spending();
    let units = |name| costs.iter().find(|cost| cost.name == name).expect(name).units;
    let extra = |with, without| units(with) - units(without);

    let targets = [
        ("a SOL transfer", units("SOL transfer"), 900),
        ("a token transfer", units("Token transfer"), 2_500),
        ("valuing SOL", extra("SOL transfer, valued in USD", "SOL transfer"), 600),
        ("valuing a token", extra("Token transfer, valued in USD", "Token transfer"), 600),
        ("seven ancestors", extra("SOL transfer, 7 ancestors", "SOL transfer"), 7 * 150),
        (
            "998 more recipients",
            extra("SOL transfer, 1,000 recipients", "SOL transfer, 2 recipients"),
            100,
        ),
        ("a swap of tokens", extra("Swap of tokens", "The exchange alone"), 8_000),
        ("a swap out of SOL", extra("Swap out of SOL", "The exchange alone"), 8_000),
        ("a swap into SOL", extra("Swap into SOL", "The exchange alone"), 8_000),
        ("a swap from level 8", extra("Swap of tokens, 7 ancestors", "The exchange alone"), 8_000),
    ];
    println!("{targets:#?}");
    let missed = targets.iter().any(|(_, units, target)| units > target);
    assert!(!missed, "what, its compute units and its target: {targets:?}");
}

#[test]
fn accounts_are_within_their_size_targets() {
    let world = World::new();
    let listings =
        [presets::SOL, presets::USDC].map(|it| Listing::preset(&it, Cluster::Sandbox).unwrap());
    let (vault, plan) = world.client.create_vault(world.guardian, &listings).unwrap();
    world.execute(&plan).assert_ok();
    let delegate = world.root(usd(100)).per_action(usd(5)).per_day(usd(10)).sign();
    let bytes = |address| world.account(address).unwrap().data.len();

    assert!(bytes(delegate.intent) <= 400, "{}", bytes(delegate.intent));
    assert!(bytes(vault) <= 1_000, "{}", bytes(vault));
}
