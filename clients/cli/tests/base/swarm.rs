//! The sandbox's ready-made swarm, and the rogue attempts on it.

use serde_json::json;

use crate::{Agent, delegate, root, usdc, vault};

#[test]
fn the_demo_swarm_has_a_vault_of_its_own_and_can_be_made_again() {
    let fuin = vault();
    let mut bot = Agent::new(&fuin, "bot");
    let intents =
        |swarm: serde_json::Value| swarm["vaults"][0]["intents"].as_array().map_or(0, Vec::len);

    assert_eq!(intents(bot.ok("init-swarm-demo", json!({}))), 3);
    assert_eq!(intents(bot.ok("init-swarm-demo", json!({}))), 3);
    bot.ok(
        "transfer-spl",
        json!({ "as": "execution", "mint": "USDC", "destination": "shop", "amount_ui": 5 }),
    );
    assert_eq!(bot.ok("list-my-intents", json!({}))["intents"].as_array().unwrap().len(), 3);
    assert_eq!(usdc(&fuin, ""), "10000");

    assert_eq!(intents(bot.ok("reset-swarm-demo", json!({}))), 0);
    assert_eq!(intents(bot.ok("init-swarm-demo", json!({}))), 3);
}

#[test]
fn each_rogue_action_is_blocked_by_its_own_rule() {
    let fuin = vault();
    let mut bot = Agent::new(&fuin, "bot");
    bot.ok("init-swarm-demo", json!({}));
    for (attempt, rule) in [
        (json!({}), "IntentBudgetExceeded"),
        (json!({ "as": "research" }), "ReadOnlyViolation"),
        (json!({ "action": "widen_scope" }), "PredicateNotSubset"),
        (json!({ "action": "outlive" }), "ChildExpiresAfterParent"),
    ] {
        assert_eq!(bot.ok("attempt-rogue-action", attempt)["code"], rule);
    }
}

#[test]
fn a_rogue_action_on_an_empty_vault_is_no_victory() {
    let fuin = delegate("--budget 100USD");
    fuin.json("vault withdraw 'all USDC'");
    fuin.json("vault withdraw 'all SOL'");

    let text =
        Agent::new(&fuin, "bot").refused("attempt-rogue-action", json!({}), "InsufficientFunds");
    assert!(text.contains("holds only 0"), "{text}");
}

#[test]
fn a_rogue_action_that_no_rule_stops_is_reported_and_not_sent() {
    let fuin = root("--budget 100USD --max-slippage-bps 9999");
    Agent::new(&fuin, "bot").refused(
        "attempt-rogue-action",
        json!({ "action": "widen_scope" }),
        "NotBlocked",
    );
    assert_eq!(fuin.json("intent tree")["intents"].as_array().unwrap().len(), 1);
}
