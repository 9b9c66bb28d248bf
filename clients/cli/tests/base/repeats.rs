//! What counts as a repeat, for the guardian and for agents, and what a lost reply leaves behind.

use std::process::Stdio;

use fuin_tests::dashboard::Dashboard;
use serde_json::json;

use crate::{Agent, delegate, remaining, root, usdc, vault};

const PAY: &str = "send 1USDC --to shop --key bot";
const WITHDRAW: &str = "vault withdraw 5USDC --to shop";
const DCA: &str =
    "strategy create dca fromAsset=USDC toAsset=SOL amountPerRun=5 cadence=daily --key bot";

#[test]
fn a_guardians_repeat_is_a_duplicate_for_a_minute_and_with_a_key_for_good() {
    let fuin = vault();
    let keyed = "vault withdraw 1USDC --to shop --idempotency-key rent";
    let first = [WITHDRAW, keyed].map(|line| fuin.field(line, "signature"));
    assert_eq!([WITHDRAW, keyed].map(|line| fuin.field(line, "signature")), first);
    assert_eq!(usdc(&fuin, "shop"), "6");

    assert_eq!(fuin.json(&format!("{WITHDRAW} --again"))["duplicate"], false);
    fuin.json("sandbox warp 30d");
    assert_eq!([WITHDRAW, keyed].map(|line| fuin.json(line)["duplicate"] == true), [false, true]);
    fuin.refused(&format!("{WITHDRAW} --idempotency-key rent"), "IdempotencyKeyReused");
    assert_eq!(usdc(&fuin, "shop"), "16");
}

#[test]
fn a_repeated_issue_or_top_up_grants_nothing_more() {
    let fuin = delegate("--budget 100USD");
    let issue = "delegate issue --agent bot --expires 7d --budget 100USD";
    assert_eq!(fuin.json(issue)["duplicate"], true);
    for duplicate in [false, true] {
        assert_eq!(fuin.json("delegate update bot --top-up 10USD")["duplicate"], duplicate);
    }
    assert_eq!(remaining(&fuin, "bot"), "110");

    fuin.json("sandbox warp 1h");
    assert!(fuin.text(&format!("{issue} --again")).contains("already holds"));
}

#[test]
fn a_call_that_has_been_undone_is_made_again_within_the_minute() {
    let fuin = root("--budget 100USD --can transfer,swap --approve-above 50USD");
    fuin.json("sandbox fund guardian 100USDC");
    let derive = "intent derive --key bot --agent scout --budget 5USD";
    let swap = "swap 10USDC --for SOL --key bot";
    let issue = "delegate issue --agent shop --budget 1USD --expires 1d";
    for (line, undo) in [
        (WITHDRAW, "vault deposit 5USDC"),
        ("vault withdraw 'all USDC'", "sandbox fund VAULT 100USDC"),
        (swap, "swap 0.01SOL --for USDC --key bot"),
        (derive, "intent revoke scout"),
        (issue, "delegate revoke shop"),
    ] {
        let is_duplicate = || fuin.json(line)["duplicate"] == true;
        assert_eq!([is_duplicate(), is_duplicate()], [false, true], "{line}");
        fuin.json(&undo.replace("VAULT", &fuin.field("vault show", "address")));
        assert!(!is_duplicate(), "{line}");
        fuin.json(&format!("sandbox fund {} 100USDC", fuin.field("vault show", "address")));
    }
}

#[test]
fn a_setting_is_repeated_unless_it_has_a_key_and_a_stop_always_is() {
    let fuin = delegate("--budget 100USD");
    let frozen_after = |line| {
        fuin.json(line);
        fuin.json("vault show")["frozen"] == true
    };
    let (freeze, unfreeze) =
        ("vault freeze --idempotency-key a", "vault unfreeze --idempotency-key b");

    let states = [freeze, unfreeze, freeze, unfreeze, "vault unfreeze"].map(frozen_after);
    assert_eq!(states, [true, false, true, true, false]);
}

#[test]
fn an_empty_key_is_refused() {
    let fuin = delegate("--budget 100USD");
    for line in [PAY, WITHDRAW, DCA, "vault unfreeze", "delegate update bot --top-up 1USD"] {
        for key in ["''", "'  '"] {
            let message =
                fuin.refused(&format!("{line} --idempotency-key {key}"), "InvalidArgument");
            assert!(message.contains("is empty"), "{line}: {message}");
        }
    }
    let call =
        json!({"mint": "USDC", "destination": "shop", "amount_ui": 1, "idempotency_key": ""});
    Agent::new(&fuin, "bot").refused("transfer-spl", call, "InvalidArgument");
    assert_eq!([usdc(&fuin, "shop"), remaining(&fuin, "bot")], ["0", "100"]);
}

#[test]
fn a_reply_that_nobody_read_is_given_to_the_next_identical_call() {
    let fuin = delegate("--budget 100USD");
    for line in [PAY, WITHDRAW, &format!("{PAY} --again")] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        fuin.command(line).stdout(writer).status().unwrap();
        fuin.json("sandbox warp 1d");
        assert_eq!(fuin.json(line)["duplicate"], true, "{line}");
        fuin.json("sandbox warp 1m");
    }
    assert_eq!(usdc(&fuin, "shop"), "7");
}

#[test]
fn a_strategy_is_saved_once_and_a_keyed_turn_is_taken_once() {
    let fuin = delegate("--budget 100USD --can swap");
    let id = fuin.field(DCA, "id");
    fuin.json("sandbox warp 1h");
    assert_eq!(fuin.field(DCA, "id"), id);

    let run = |key| fuin.json(&format!("strategy run {id} --idempotency-key {key}"));
    let first = run("monday");
    for key in ["tuesday", "monday"] {
        fuin.json("sandbox warp 1d");
        assert_eq!(run(key)["signature"] == first["signature"], key == "monday");
    }
    assert_eq!(remaining(&fuin, "bot"), "90");

    let keyed = format!("{DCA} --idempotency-key second");
    let second = fuin.field(&keyed, "id");
    assert!(second != id && fuin.field(&keyed, "id") == second);
}

#[test]
fn the_page_makes_one_withdrawal_for_each_key() {
    let fuin = vault();
    let is_duplicate = |key| {
        let args = json!({"action": "withdraw", "amount": "5 USDC", "to": "shop"});
        let page = Dashboard::start(&fuin);
        page.call_with("act", json!({"idempotency_key": key, "args": args}))["duplicate"] == true
    };
    assert_eq!(["a", "b"].map(is_duplicate), [false, false]);
    fuin.json("sandbox warp 1d");
    assert!(is_duplicate("a"));
    assert_eq!(usdc(&fuin, "shop"), "10");
}

#[test]
fn watch_ends_when_its_reader_has_gone() {
    let fuin = vault();
    let mut watch = fuin.command("watch").stdout(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(&mut watch.stdout.take().unwrap(), &mut [0]).unwrap();
    assert!(watch.wait().unwrap().success());
}
