//! Compute units are deterministic, so each target is a cap.

use fuin_tests::costs;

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
        ("a swap of tokens", extra("Swap of tokens", "The exchange alone"), 8_000),
        ("a swap out of SOL", extra("Swap out of SOL", "The exchange alone"), 8_000),
        ("a swap into SOL", extra("Swap into SOL", "The exchange alone"), 8_000),
        ("a swap from level 8", extra("Swap of tokens, 7 ancestors", "The exchange alone"), 8_000),
    ];
    for (what, units, target) in targets {
        assert!(units <= target, "{what} costs {units} compute units, and the target is {target}");
    }
}
