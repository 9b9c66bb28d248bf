//! Leaving positions: the guardian's unwinding, and a runner's sales at the loss limit.

use serde_json::{Value, json};

use crate::{TRADER, held, positions, with_bot};

#[test]
fn the_guardian_unwinds_a_revoked_intent_and_sells_nothing_else() {
    let fuin = with_bot(TRADER);
    fuin.json("swap 300USDC --for SOL --key bot");
    fuin.json("swap 200USDC --for JUP --key bot");
    fuin.json("swap 100USDC --for ETH --key bot");
    fuin.json("delegate revoke bot");
    fuin.json("vault freeze");

    let unsigned = fuin.json("delegate unwind bot --asset jup --unsigned");
    assert!(unsigned["sales"][0]["unsigned"].is_object(), "{unsigned}");
    fuin.json("delegate unwind bot --asset jup");
    assert_eq!(held(&fuin, "JUP"), "0");
    assert_eq!(fuin.json("intent unwind bot")["sales"].as_array().unwrap().len(), 2);

    fuin.refused("intent unwind bot", "NotAPosition");
    assert_eq!([held(&fuin, "SOL"), held(&fuin, "ETH")], ["100", "0"]);
    assert_eq!(positions(&fuin), ["USDC"]);
}

#[test]
fn an_unwinding_that_is_repeated_with_its_key_sells_nothing_bought_since() {
    let fuin = with_bot(TRADER);
    fuin.json("swap 300USDC --for SOL --key bot");
    fuin.json("swap 200USDC --for JUP --key bot");
    let unwind = "intent unwind bot --idempotency-key friday";
    let each = |reply: &Value, field: &str| -> Vec<Value> {
        reply["sales"].as_array().unwrap().iter().map(|it| it[field].clone()).collect()
    };

    let first = fuin.json(unwind);
    assert_eq!(each(&fuin.json(unwind), "duplicate"), [true, true]);
    fuin.json("swap 100USDC --for JUP --key bot");

    assert_eq!(each(&fuin.json(unwind), "signature"), each(&first, "signature"));
    fuin.refused(&format!("{unwind} --asset JUP"), "IdempotencyKeyReused");
    assert!(positions(&fuin).contains(&json!("JUP")));
}

#[test]
fn a_keyed_unwinding_gets_past_a_position_that_will_not_sell_and_returns_to_it() {
    let fuin = with_bot(TRADER);
    fuin.json("swap 300USDC --for SOL --key bot");
    fuin.json("swap 200USDC --for JUP --key bot");
    let unwind = "intent unwind bot --idempotency-key friday";
    fuin.json("sandbox price SOL 100 --confidence 5");

    fuin.refused(unwind, "UncertainPrice");
    assert_eq!(held(&fuin, "JUP"), "0");
    fuin.json("sandbox price SOL 100");
    fuin.json(unwind);

    assert_eq!(positions(&fuin), ["USDC"]);
}

#[test]
fn a_runner_sells_at_the_loss_limit_in_parts_under_the_cap() {
    let fuin = with_bot(&format!("{TRADER} --per-action 200USD"));
    for _ in 0..3 {
        fuin.json("swap 200USDC --for SOL --key bot --again");
    }
    fuin.json("sandbox price SOL 95");
    assert_eq!(fuin.json("strategy run --due")["stopLosses"], json!([]));
    assert_eq!(fuin.json("intent show bot")["loss_limit_reached"], false);

    fuin.json("sandbox price SOL 90");
    assert_eq!(fuin.json("intent show bot")["loss_limit_reached"], true);
    let planned = fuin.json("strategy run --due --dry-run");
    assert_eq!(planned["stopLosses"].as_array().unwrap().len(), 3);
    assert_eq!(positions(&fuin), ["SOL"]);
    fuin.json("strategy run --due");

    assert_eq!((positions(&fuin), held(&fuin, "SOL")), (vec![json!("USDC")], "100".into()));
    assert_eq!(fuin.json("strategy run --due")["stopLosses"], json!([]));
}

#[test]
fn unwinding_a_root_sells_what_its_revoked_children_hold() {
    let fuin = with_bot("--budget 1USD");
    fuin.json("key new lead");
    fuin.json(&format!("intent sign --agent lead --expires 1d {TRADER}"));
    for child in ["one", "two"] {
        let terms = "--budget 200USD --can trade --max-loss 10USD";
        fuin.json(&format!("intent derive --key lead --agent {child} {terms}"));
        fuin.json(&format!("swap 200USDC --for SOL --key {child}"));
    }
    let revoked = fuin.field("intent revoke one --key lead", "action");
    assert!(revoked.contains("SOL in the vault for the guardian to unwind"), "{revoked}");

    assert_eq!(fuin.json("intent unwind lead")["sales"].as_array().unwrap().len(), 2);
    assert_eq!(held(&fuin, "SOL"), "100");
}

#[test]
fn a_runner_sells_in_parts_that_need_no_approval() {
    let fuin = with_bot(&format!("{TRADER} --approve-above 100USD"));
    for _ in 0..3 {
        fuin.json("swap 90USDC --for SOL --key bot --again");
    }
    fuin.json("sandbox price SOL 80");

    assert_eq!(fuin.json("strategy run --due")["stopLosses"].as_array().unwrap().len(), 3);
    assert_eq!(positions(&fuin), ["USDC"]);
}

#[test]
fn a_position_that_cannot_be_sold_is_reported_and_holds_up_no_other() {
    let fuin = with_bot(TRADER);
    fuin.json("swap 500USDC --for SOL --key bot");
    fuin.json("swap 100USDC --for JUP --key bot");
    fuin.json("vault asset JUP --disable");
    fuin.json("sandbox price SOL 80");

    let said = fuin.refused("strategy run --due", "AssetNotListed");
    assert!(said.contains("The guardian has disabled JUP"), "{said}");
    assert_eq!(held(&fuin, "SOL"), "100");
}
