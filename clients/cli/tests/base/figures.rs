//! What is printed is what is so.

use super::*;

#[test]
fn a_top_up_after_tightening_adds_to_the_tightened_budget() {
    let fuin = root("--budget 1000USD");
    fuin.json("intent derive --key bot --agent kid --budget 1000USD");
    fuin.json("send 20USDC --to shop --key kid");
    let budget_after = |tightened: &str, top_up: &str| {
        fuin.json(&format!("intent update bot --budget {tightened}"));
        fuin.json(&format!("intent update bot --top-up {top_up}"));
        fuin.field("intent show bot", "budget")
    };

    assert_eq!(budget_after("50USD", "10USD"), "60");
    assert_eq!(budget_after("5USD", "7USD"), "27");
}

#[test]
fn an_unlimited_budget_is_never_printed_as_a_number() {
    let fuin = root("--budget unlimited --can transfer,swap");
    let mut printed = Vec::new();
    for line in [
        "send 5USDC --to shop --key bot",
        "swap 5USDC --for SOL --key bot",
        "intent derive --key bot --agent kid --budget 10USD",
        "intent show bot",
        "intent show kid",
        "intent tree",
        "delegate list",
        "vault show",
        "wallet status --key bot",
    ] {
        printed.extend([fuin.text(line), fuin.json(line).to_string()]);
    }
    assert_eq!(printed.iter().find(|text| text.contains("1844674")), None);
    assert_eq!(remaining(&fuin, "bot"), "unlimited");
    assert_eq!(remaining(&fuin, "kid"), "10");
    assert_eq!(fuin.field("vault show", "exposure_usd"), "unlimited");
}

#[test]
fn a_very_large_budget_is_not_taken_for_an_unlimited_one() {
    let fuin = delegate("--budget 18000000000000USD");
    assert!(fuin.text("vault show").contains("at most $18000000000000.00"));
}

#[test]
fn json_returns_stored_text_exactly_and_prints_no_control() {
    let (fuin, text) = (
        cli!(),
        "\u{645}\u{200c}\u{62e} \u{1f469}\u{200d}\u{1f4bb}\r\n\u{9b}\u{202e}\u{feff}\u{e0067}",
    );
    fuin.write("note", text);
    let id = fuin.field("store put note note", "id");

    assert_eq!(fuin.field(&format!("store get {id}"), "data"), text);
    assert!(!fuin.text(&format!("store get {id} --json")).contains(['\u{9b}', '\u{202e}']));
}

#[test]
fn an_unlimited_child_of_a_parent_that_has_spent_is_refused_without_a_number() {
    let fuin = root("--budget unlimited");
    fuin.json("send 5USDC --to shop --key bot");

    let derive = "intent derive --key bot --agent kid --budget unlimited";
    assert!(fuin.refused(derive, "ChildBudgetTooLarge").contains("a budget with a limit"));
}
