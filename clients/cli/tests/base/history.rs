//! What history and the other listings show. An agent's names and reasons stay text.

use serde_json::json;

use crate::{Agent, root};

#[test]
fn hostile_names_and_reasons_stay_text_in_the_terminal_and_the_csv() {
    let fuin = root("--budget 100USD");
    let mut bot = Agent::new(&fuin, "bot");
    let name = "=cmd()\u{1b}[2J\u{9b}\u{202e}\n<script>";
    bot.ok(
        "derive-child-intent",
        json!({ "child_actor": "scout", "budget": "5 USD", "name": name }),
    );
    let reason = "@SUM(A1),\"x\"\r\n  Asks to: nothing\u{1b}]0;owned\u{7}";
    bot.ok(
        "request-program",
        json!({ "as": "scout", "program_address": "jupiter", "reason": reason }),
    );

    for line in
        ["intent tree", "intent show scout", "delegate list --key scout", "request list", "history"]
    {
        let printed = fuin.text(line);
        assert!(printed.contains(r#""=cmd()[2J<script>""#), "{line}: {printed}");
        assert!(
            !printed.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'),
            "{line}"
        );
        assert!(!printed.contains("\n  Asks to: nothing"), "{line}: {printed}");
    }

    let csv = fuin.text("history --csv");
    let rows: Vec<_> =
        csv::Reader::from_reader(csv.as_bytes()).records().map(Result::unwrap).collect();
    assert_eq!(
        [&rows[0][10], &rows[0][12]],
        ["'=cmd()[2J<script>", "'@SUM(A1),\"x\"    Asks to: nothing]0;owned"]
    );
    assert!(rows.iter().flatten().all(|cell| !cell.starts_with(['=', '+', '-', '@'])));
}

#[test]
fn a_withdrawal_of_tokens_names_the_wallet_that_got_them() {
    let fuin = root("--budget 100USD");
    fuin.json("vault withdraw 5USDC --to shop");

    let entry = &fuin.json("history --limit 1")["entries"][0];

    let shop = entry["counterparty"].as_str().unwrap();
    assert_eq!(entry["counterparty_name"]["untrusted"], "shop");
    assert_eq!(entry["summary"], format!("withdrew 5 USDC to {shop}"));
}

#[test]
fn history_pages_without_gaps_and_names_the_spender() {
    let fuin = root("--budget 100USD");
    fuin.json("intent derive --key bot --agent scout --budget 30USD");
    for (amount, key) in [("1USDC", "bot"), ("0.02SOL", "scout"), ("3USDC", "scout")] {
        fuin.json(&format!("send {amount} --to shop --key {key}"));
    }

    let first = fuin.json("history --spends --limit 2");
    let rest = fuin.json(&format!("history --spends --before {}", first["next"].as_str().unwrap()));
    let entries = [&first, &rest].map(|page| page["entries"].as_array().unwrap().clone()).concat();
    let seen: Vec<_> = entries
        .iter()
        .map(|it| json!([it["intent_name"]["untrusted"], it["amount"], it["charged"]]))
        .collect();
    assert_eq!(
        seen,
        [json!(["scout", "3", "3"]), json!(["scout", "0.02", "2"]), json!(["bot", "1", "1"])]
    );
    assert_eq!(
        fuin.json("history --spends --intent scout")["entries"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn a_name_covers_every_intent_that_bore_it_and_closed_ones_keep_it() {
    let fuin = root("--budget 100USD");
    for (key, name) in [("one", "scout"), ("two", "scout"), ("three", "scout-2")] {
        let derived = fuin
            .json(&format!("intent derive --key bot --agent {key} --name {name} --budget 5USD"));
        fuin.json(&format!("send 1USDC --to shop --key {key}"));
        for step in ["revoke", "close"].into_iter().filter(|_| key == "one") {
            fuin.json(&format!("intent {step} {}", derived["address"].as_str().unwrap()));
        }
    }

    let found = fuin.json("history --spends --intent Scout");

    let names: Vec<_> = found["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["intent_name"]["untrusted"])
        .collect();
    assert_eq!(names, ["scout", "scout"]);
}

#[test]
fn an_update_says_what_changed() {
    let fuin = root("--budget 100USD --per-action 20USD");
    fuin.json("intent update bot --per-action 5USD");

    assert!(fuin.text("history").contains("$20.00 to $5.00"), "{}", fuin.text("history"));
}

#[test]
fn a_refusal_is_recorded_once_with_its_rule() {
    let fuin = root("--budget 10USD");
    fuin.refused("send 11USDC --to shop --key bot", "IntentBudgetExceeded");
    fuin.refused("send 1BONK --to shop --key bot", "AssetNotListed");
    fuin.refused("send 1USDC --to nobody --key bot", "InvalidAddress");

    let found = fuin.json("history --refusals --intent bot");

    let rules: Vec<_> =
        found["refusals"].as_array().unwrap().iter().map(|it| &it["rule"]).collect();
    assert_eq!(rules, ["AssetNotListed", "IntentBudgetExceeded"]);
    assert_eq!(fuin.json("statement")["agents"][0]["refusals"], 2);
}

#[test]
fn an_update_is_compared_with_what_earlier_updates_really_left() {
    let fuin = root("--budget 100USD --to shop");
    fuin.json("intent derive --key bot --agent kid --budget 50USD");
    fuin.json("send 20USDC --to shop --key kid");
    let last_after = |updates: &[&str], limit: usize| {
        updates.iter().for_each(|it| drop(fuin.json(&format!("intent update bot {it}"))));
        let _ = std::fs::remove_dir_all(fuin.home().join("index"));
        fuin.json(&format!("history --limit {limit}"))["entries"][0].to_string()
    };

    let tightened = last_after(&["--budget 5USD", "--top-up 7USD", "--per-action 3USD"], 100);
    assert!(tightened.contains("to $3.00") && !tightened.contains("budget"), "{tightened}");
    let raised = last_after(&["--top-up 1USD", "--budget 40USD"], 100);
    assert!(raised.contains("budget: $28.00 to $40.00"), "{raised}");
    let listed = last_after(&["--to shop,bot"], 100);
    assert!(listed.contains("recipients") && !listed.contains("none to"), "{listed}");

    let in_part = last_after(&["--top-up 2USD", "--budget 60USD"], 2);
    assert!(in_part.contains("budget: now $60.00"), "{in_part}");
}
