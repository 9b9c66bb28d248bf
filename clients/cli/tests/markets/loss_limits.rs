//! Granting a loss limit, handing it down, and showing that it is reached.

use fuin_tests::agent::Agent;
use serde_json::json;

use crate::{TRADER, with_bot};

#[test]
fn every_listing_shows_a_trader_at_its_loss_limit_and_a_frozen_vault() {
    let fuin = with_bot(TRADER);
    fuin.json("swap 500USDC --for SOL --key bot");
    let listings = ["intent tree", "delegate list", "delegate list --key bot", "intent show bot"];
    let all_say = |standing: &str| {
        for text in listings.map(|line| fuin.text(line)) {
            assert!(text.contains(standing), "{text}");
            assert_eq!(text.contains("active"), standing == "active", "{text}");
        }
    };
    all_say("active");

    fuin.json("sandbox price SOL 80");
    all_say("at its loss limit");
    let told = Agent::new(&fuin, "bot").ok("list-delegates", json!({}));
    assert_eq!(told["intents"][0]["loss_limit_reached"], true);

    let status = || fuin.json("wallet status --key bot");
    assert_eq!(status()["intents"][0]["lossLimitReached"], true);
    assert_eq!(status()["canSpend"], true);
    fuin.json("swap all SOL --for USDC --key bot");
    assert_eq!(status()["canSpend"], false);

    fuin.json("vault freeze");
    all_say("frozen");
    for text in ["intent tree", "vault show"].map(|line| fuin.text(line)) {
        assert!(text.contains("Unfrozen, they could spend at most $500.00."), "{text}");
    }
}

#[test]
fn an_update_hands_down_no_more_of_a_loss_limit_than_deriving_would() {
    let fuin = with_bot("--budget 1USD");
    fuin.json("key new lead");
    fuin.json(&format!("intent sign --agent lead --expires 1d {TRADER}"));
    fuin.json("intent derive --key lead --agent sub --budget 100USD --max-loss 10USD");
    fuin.json("swap 500USDC --for SOL --key lead");
    let update = |limit: &str| format!("intent update sub --key lead --max-loss {limit}");

    fuin.json("sandbox price SOL 95");
    assert!(fuin.refused(&update("30USD"), "InvalidArgument").contains("would put it at"));
    fuin.json(&update("15USD"));

    fuin.json("sandbox price SOL 80");
    assert!(fuin.refused(&update("16USD"), "InvalidArgument").contains("none of that"));
    let derive = "intent derive --key lead --agent late --budget 9USD --max-loss 1USD";
    fuin.refused(derive, "InvalidArgument");
    assert_eq!(fuin.field("intent show sub", "max_loss"), "15");
    fuin.json(&update("5USD"));
}

#[test]
fn a_refused_child_or_rotation_leaves_no_key_behind() {
    let fuin = with_bot("--budget 1USD");
    fuin.json("key new lead");
    fuin.json(&format!("intent sign --agent lead --expires 1d {TRADER}"));
    let keys = fuin.json("key list");

    let derive = "intent derive --key lead --agent sub --max-loss";
    fuin.refused(&format!("{derive} 5USD --budget 5000USD"), "ChildBudgetTooLarge");
    fuin.refused(&format!("{derive} 500USD --budget 5USD"), "ChildLossTooLarge");
    fuin.refused("intent rotate lead --to sub --key bot", "Unauthorized");

    assert_eq!(fuin.json("key list"), keys);
}

#[test]
fn a_trader_without_a_loss_limit_is_led_to_the_flag() {
    let fuin = with_bot("--budget 1USD");
    fuin.json("key new lead");
    fuin.json(&format!("intent sign --agent lead --expires 1d {TRADER}"));

    for line in [
        "delegate issue --agent bot --expires 1d --budget 9USD --can trade",
        "delegate update bot --can trade",
        "intent derive --key lead --agent sub --budget 9USD",
    ] {
        fuin.refused(line, "NoLossLimit");
        let told = String::from_utf8(fuin.command(line).output().unwrap().stderr).unwrap();
        assert!(told.contains("--max-loss"), "{told}");
    }
}

#[test]
fn a_parent_is_not_stopped_by_the_limit_that_it_hands_down() {
    let fuin = with_bot("--budget 1USD");
    fuin.json("key new lead");
    fuin.json(&format!("intent sign --agent lead --expires 1d {TRADER}"));
    fuin.json("swap 500USDC --for SOL --key lead");
    fuin.json("sandbox price SOL 95");
    let derive = "intent derive --key lead --agent sub --budget 100USD --max-loss";

    fuin.refused(&format!("{derive} 40USD"), "InvalidArgument");
    fuin.json(&format!("{derive} 20USD"));

    assert!(fuin.text("intent show lead").contains("Sub-agents have taken $20.00"));
    assert_eq!(fuin.json("strategy run --due")["stopLosses"], json!([]));
}
