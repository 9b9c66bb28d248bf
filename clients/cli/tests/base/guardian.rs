use fuin_common::pyth::{PUSH_ORACLES, push_account};
use fuin_sdk::presets::{Preset, RAY, SOL};
use fuin_sdk::{
    Keypair, Prepared, Signer,
    chain::{Chain, rpc::decode},
};
use fuin_tests::cli;
use serde_json::json;

use crate::{delegate, remaining, sandbox, usdc, vault};

#[test]
fn init_makes_one_funded_vault_and_never_refills_it() {
    let fuin = cli!();
    let first = fuin.json("init");
    let address = first["vault"].as_str().unwrap();
    assert_eq!(fuin.field(&format!("balance {address} --asset sol"), "amount"), "100");

    fuin.json("vault withdraw 400USDC");
    assert_eq!(fuin.field("init", "vault"), address);
    assert_eq!([usdc(&fuin, address), usdc(&fuin, "guardian")], ["9600", "400"]);

    fuin.json("sandbox reset");
    fuin.refused("vault show", "NoVault");
    assert_eq!(fuin.json("init")["guardian"], first["guardian"]);
    assert_eq!(usdc(&fuin, address), "10000");
}

#[test]
fn init_on_the_sandbox_refuses_what_was_meant_for_a_cluster() {
    let (fuin, multisig) = (cli!(), Keypair::new().pubkey());
    for flags in ["--unsigned".into(), format!("--guardian {multisig}"), "--fund 1SOL".into()] {
        fuin.refused(&format!("init {flags}"), "InvalidArgument");
    }
    fuin.refused("vault show", "NoVault");
    assert_eq!(fuin.json("init --guardian guardian")["created"], true);
}

#[test]
fn inits_grant_shows_the_ceilings_on_api_payments() {
    let said = cli!().text("init --agent bot --budget 5USD --can pay");
    assert!(said.contains("max_per_day"), "{said}");
}

#[test]
fn the_worst_case_is_the_tightest_of_budget_days_and_uses() {
    let fuin = vault();
    for (terms, words) in [
        ("--budget 100USD --expires 30d --per-day 20USD", "take up to $100.00"),
        // Two days from now touch three UTC days.
        ("--budget 100USD --expires 2d --per-day 20USD", "take up to $60.00"),
        ("--budget 9SOL --expires 2d --per-action 2SOL --uses 3", "take up to 6 SOL"),
        ("--budget 1000USD --expires 1d --can swap", "keep up to $10.00"),
        ("--budget unlimited --expires 1d", "take every listed asset"),
        ("--budget 100USD --expires 1d --read-only", "move nothing"),
    ] {
        let printed = fuin.text(&format!("delegate issue --agent bot {terms}"));
        assert!(printed.contains(words) && printed.contains("mcpServers"), "{printed}");
    }
}

#[test]
fn a_top_up_gives_exactly_that_much_more() {
    let fuin = delegate("--budget 10USD");
    fuin.json("send 10USDC --to shop --key bot");
    fuin.json("delegate update bot --budget 4USD");
    fuin.json("delegate update bot --top-up 5USD");

    assert_eq!(remaining(&fuin, "bot"), "5");
    fuin.refused("send 5.000001USDC --to shop --key bot", "IntentBudgetExceeded");
    fuin.json("send 5USDC --to shop --key bot");
}

#[test]
fn changing_one_setting_of_an_asset_keeps_the_others() {
    let fuin = delegate("--budget 1000USD");
    fuin.json("vault asset sol --daily-cap 1SOL");
    fuin.json("vault asset SOL --max-age 5m");
    fuin.refused("send 1.1SOL --to shop --key bot", "AssetDailyCapExceeded");

    fuin.json("vault asset SOL --disable");
    fuin.refused("send 1SOL --to shop --key bot", "AssetNotListed");
    fuin.json("vault asset SOL");
    fuin.json("sandbox price SOL $150 --confidence 1");
    assert_eq!(fuin.field("send 1SOL --to shop --key bot", "charged"), "151");
}

#[test]
fn the_guardian_withdraws_an_unlisted_token_from_a_frozen_vault() {
    let fuin = vault();
    let address = fuin.field("vault freeze", "address");
    fuin.json("sandbox price BONK 0.00002");
    fuin.json(&format!("sandbox fund {address} 7BONK"));
    assert!(fuin.text("balance").contains("BONK"));

    fuin.json("vault withdraw 'all bonk' --to shop");
    assert_eq!(fuin.field("balance shop --asset BONK", "amount"), "7");
}

#[test]
fn an_unsigned_transaction_changes_nothing_until_the_guardian_signs_it() {
    let (fuin, guardian) = (cli!(), Keypair::new());
    let address = guardian.pubkey();
    fuin.json(&format!("sandbox fund {address} 1SOL"));
    fuin.refused(&format!("vault create --guardian {address}"), "NoGuardian");

    let reply = fuin.json(&format!("vault create --guardian {address} --unsigned"));
    let list = format!("vault list --guardian {address}");
    assert_eq!(fuin.json(&list)["vaults"], json!([]));

    let chain = sandbox(&fuin);
    let transaction = decode(reply["unsigned"]["transaction"].as_str().unwrap()).unwrap();
    let signed = Prepared { transaction, recent: chain.recent_blockhash().unwrap() }
        .sign(&[&guardian])
        .unwrap();
    chain.send(&signed.transaction, &signed.recent).unwrap();
    assert_eq!(fuin.json(&list)["vaults"][0]["address"], reply["address"]);
}

#[test]
fn the_freeze_key_can_freeze_and_do_nothing_else() {
    let fuin = delegate("--budget 10USD");
    fuin.json("vault freezer shop");
    fuin.json("panic --guardian shop");

    fuin.refused("send 1USDC --to shop --key bot", "VaultFrozen");
    for line in ["vault unfreeze", "vault withdraw 1USDC --to shop", "delegate revoke bot"] {
        fuin.refused(&format!("{line} --guardian shop"), "NotGuardian");
    }
    assert_eq!(usdc(&fuin, "shop"), "0");
}

#[test]
fn panic_freezes_every_vault_and_lists_what_it_cannot_reach() {
    let fuin = delegate("--budget 10USD");
    fuin.json("vault create");
    fuin.json("send 3USDC --to bot --key bot");

    let report = fuin.json("panic");

    let vaults = &fuin.json("vault list")["vaults"];
    assert_eq!([&vaults[0]["frozen"], &vaults[1]["frozen"]], [true, true]);
    assert!(report["exposed"][0].as_str().unwrap().contains("3 USDC"), "{report}");
}

#[test]
fn panic_on_one_key_revokes_all_that_it_holds_and_no_more() {
    let fuin = delegate("--budget 10USD");
    fuin.json("intent sign --agent bot --budget 10USD --expires 1d --name lead");
    fuin.json("intent derive --key bot --parent lead --agent helper --budget 5USD");
    fuin.json("delegate issue --agent shop --budget 10USD --expires 1d");

    let done = fuin.json("panic --agent bot")["done"].as_array().unwrap().clone();
    let verbs = done.iter().map(|it| it["action"].as_str().unwrap().split(' ').next().unwrap());
    assert_eq!(verbs.collect::<Vec<_>>(), ["ban", "revoke", "revoke"]);

    for key in ["bot", "helper"] {
        fuin.refused(&format!("send 1USDC --to shop --key {key}"), "IntentRevoked");
    }
    fuin.json("send 1USDC --to bot --key shop");
}

#[test]
fn a_panic_that_could_not_stop_something_fails_and_says_so() {
    let fuin = vault();
    let address = fuin.field("init", "vault");
    let message = fuin.refused(&format!("panic --guardian bot --vault {address}"), "NotGuardian");
    assert!(message.contains("NOT frozen"), "{message}");
}

#[test]
fn a_feed_that_nobody_updates_is_not_listed_and_doctor_says_so() {
    let fuin = delegate("--budget 1000USD");
    fuin.json("sandbox price RAY $2");
    let chain = sandbox(&fuin);
    // An account that is set by hand stops following the clock.
    let pushed = |preset: Preset| PUSH_ORACLES.map(|oracle| push_account(&oracle, &preset.feed_id));
    for address in [RAY, SOL].into_iter().flat_map(pushed) {
        let account = chain.accounts(&[address]).unwrap().remove(0).unwrap();
        chain.set_account(&address, &account).unwrap();
    }
    fuin.json("sandbox warp 8d");

    assert!(
        fuin.refused("vault asset RAY", "InvalidArgument").contains("Nobody has updated RAY's")
    );
    fuin.json("vault asset RAY --feed none");
    let report = String::from_utf8(fuin.command("doctor").output().unwrap().stdout).unwrap();
    assert!(
        report.contains("Nobody has updated SOL's") && !report.contains("--max-age"),
        "{report}"
    );
}
