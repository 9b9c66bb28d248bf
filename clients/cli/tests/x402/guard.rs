use fuin_sdk::program::state::Ask;
use fuin_tests::agent::Agent;
use fuin_tests::server::{Reply, Server};
use fuin_tests::world::*;
use serde_json::{Value, json};

use crate::scene::Scene;
use crate::seller::Seller;

const PAYEE: &str = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";

#[track_caller]
fn verdict(mcp: &mut Agent, arguments: Value) -> String {
    let reply = mcp.ok("evaluate_spend", arguments);
    assert_eq!((&reply["advisory"], &reply["executionAuthorized"]), (&json!(true), &json!(false)));
    let codes = reply["reasonCodes"].as_array().unwrap().iter();
    [&reply["decision"]]
        .into_iter()
        .chain(codes)
        .map(|it| it.as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn the_vaults_reasons_accumulate_and_block_wins() {
    let scene = Scene::new();
    let grant = scene.grant(100).per_action(usd(5)).approve_above(usd(2)).sign();
    let (mut mcp, shop) = (scene.mcp("--writes none"), scene.world.shop());
    let spend = |amount| json!({"recipient": shop.to_string(), "amount": amount, "asset": "usdc", "policy": {}});

    assert_eq!(verdict(&mut mcp, spend(json!("2 USDC"))), "APPROVE");
    assert_eq!(verdict(&mut mcp, spend(json!(3))), "HUMAN_APPROVAL HUMAN_THRESHOLD");
    assert_eq!(verdict(&mut mcp, spend(json!("6"))), "BLOCK PER_TRANSACTION_LIMIT HUMAN_THRESHOLD");
    mcp.refused("evaluate_spend", spend(json!("2 SOL")), "InvalidAmount");

    let ask = Ask::Transfer { mint: USDC.mint, amount: usdc(3).units, recipient: shop };
    scene.world.approve(grant.ask(ask)).assert_ok();
    assert_eq!(verdict(&mut mcp, spend(json!(3))), "APPROVE");
    scene.world.freeze().assert_ok();
    assert_eq!(verdict(&mut mcp, spend(json!(3))), "BLOCK VAULT_FROZEN");
    scene.assert_money("0", "0", "0");
}

#[test]
fn a_transfer_that_the_runtime_would_fail_is_not_approved() {
    let scene = Scene::new();
    let (grant, empty) = (scene.grant(100).sign(), fuin_sdk::Pubkey::new_unique());
    let dust = json!({"recipient": empty.to_string(), "amount": "0.000001", "asset": "SOL"});

    assert_eq!(verdict(&mut scene.mcp(""), dust), "BLOCK INSUFFICIENT_FUNDS_FOR_RENT");
    assert!(grant.send(sol("0.000001"), empty).name().starts_with("InsufficientFundsForRent"));
}

#[test]
fn a_rule_is_listed_once_for_each_intent_that_it_fails_at() {
    let scene = Scene::new();
    let root = scene.world.root(usd(100)).per_day(usd(10)).sign();
    let child = root.child(usd(5)).held_by(scene.agent).derive();
    let spend = json!({"recipient": scene.world.shop().to_string(), "amount": 11, "asset": "USDC"});

    let reply = scene.mcp("").ok("evaluate_spend", spend);

    let findings = reply["findings"].as_array().unwrap().iter();
    let found: Vec<_> = findings.map(|it| json!([it["error"], it["intent"]])).collect();
    let (root, child) = (root.intent.to_string(), child.intent.to_string());
    let expected = [
        ("IntentBudgetExceeded", &child),
        ("DailyLimitExceeded", &child),
        ("DailyLimitExceeded", &root),
    ];
    assert_eq!(json!(found), json!(expected));
    assert_eq!(reply["reasonCodes"], json!(["INTENT_BUDGET_EXCEEDED", "DAILY_BUDGET"]));
}

#[test]
fn an_inline_policy_needs_no_key_and_no_vault() {
    let fuin = fuin_tests::cli!();
    let mut mcp = Agent::start(&fuin, "");
    let policy = json!({
        "maxPerTransaction": "5.00",
        "remainingDailyBudget": "20.00",
        "requireHumanAbove": "2.00",
        "maxRepeats": 1,
        "allowedRecipients": [PAYEE.to_lowercase()],
        "blockUnknownRecipients": true,
    });
    let spend = |amount: &str, to: &str, repeats: u32| {
        let context = json!({"repeatCount": repeats});
        json!({"recipient": to, "amount": amount, "asset": "USDC", "chain": "base", "policy": policy, "context": context})
    };
    let stranger = format!("0x{:040}", 1);

    assert_eq!(verdict(&mut mcp, spend("2", PAYEE, 0)), "APPROVE");
    assert_eq!(verdict(&mut mcp, spend("2.000001", PAYEE, 0)), "HUMAN_APPROVAL HUMAN_THRESHOLD");
    assert_eq!(
        verdict(&mut mcp, spend("6", PAYEE, 0)),
        "BLOCK PER_TRANSACTION_LIMIT HUMAN_THRESHOLD"
    );
    assert_eq!(
        verdict(&mut mcp, spend("21", &stranger, 1)),
        "BLOCK PER_TRANSACTION_LIMIT DAILY_BUDGET UNKNOWN_RECIPIENT REPEAT_LIMIT HUMAN_THRESHOLD"
    );
    mcp.refused("evaluate_spend", spend("-1", PAYEE, 0), "InvalidAmount");
    mcp.refused("evaluate_spend", spend("1", "0x12", 0), "InvalidAddress");
    let mut misspelt = spend("6", PAYEE, 0);
    misspelt["policy"] = json!({"maxPerTx": "5"});
    assert!(mcp.call("evaluate_spend", misspelt).text.contains("maxPerTx"));
}

#[test]
fn discovering_a_challenge_signs_nothing() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::honest(&scene);
    let mut mcp = scene.mcp("");

    let cheap = mcp.ok("discover_payment_challenge", json!({"url": seller.url("a")}));
    let dear = mcp.ok("discover_payment_challenge", json!({"url": seller.url("?price=2000000")}));

    assert_eq!(
        (&cheap["accepts"][0]["usd"], &cheap["accepts"][0]["obstacle"]),
        (&json!("0.01"), &Value::Null)
    );
    assert_eq!(cheap["description"], json!({"untrusted": "Goods"}));
    assert_eq!(dear["accepts"][0]["obstacle"]["code"], "PerCallCeilingExceeded");
    assert!(seller.payments().is_empty() && !scene.fuin.home().join("x402.db").exists());
    scene.assert_money("0", "0", "0");
}

#[test]
fn off_the_sandbox_loopback_is_refused_until_the_operator_lists_it() {
    let (fuin, node) = (fuin_tests::cli!(), Server::script([]));
    let server = Server::start(|_| Reply::text(200, "free"));
    let quote = format!("x402 quote {} --url {}", server.url(), node.url());

    fuin.refused(&quote, "AddressRefused");
    assert!(server.requests().is_empty());
    fuin.write("fuin/config.toml", "[x402]\nallow_hosts = [\"127.0.0.1\"]");
    assert_eq!(fuin.json(&quote)["paymentRequired"], false);
}

#[test]
fn a_token_preview_covers_both_chains_and_flags_stale_data() {
    let pair = |address: &str, trades: u32| {
        let token = json!({"address": address, "name": "Coin", "symbol": "C\u{1b}[2J"});
        let activity = json!({"h1": {"buys": trades, "sells": 0}});
        Reply::json(
            200,
            json!([{"baseToken": token, "priceUsd": "1.5", "volume": {"h24": 7}, "txns": activity}]),
        )
    };
    let mint = JUP.mint.to_string();
    let dex = Server::script([pair(PAYEE, 3), pair(&mint, 0), Reply::json(200, json!([]))]);
    let mut scene = Scene::new();
    scene.fuin.set_env("DEXSCREENER_API_URL", &dex.url());
    let mut mcp = scene.mcp("");

    let [fresh, idle, unknown] =
        [PAYEE, &mint, &mint].map(|it| mcp.ok("preview_token", json!({"address": it})));
    mcp.refused("preview_token", json!({"address": PAYEE, "chain": "Solana"}), "InvalidAddress");

    assert_eq!(
        (&fresh["market"]["priceUsd"], &fresh["market"]["volume24hUsd"]),
        (&json!("1.5"), &json!("7"))
    );
    assert_eq!(fresh["token"]["symbol"], json!({"untrusted": "C[2J"}));
    assert_eq!(
        [&fresh, &idle, &unknown].map(|it| it["source"]["stale"] == true),
        [false, true, true]
    );
    let paths: Vec<_> = dex.requests().into_iter().map(|request| request.path).collect();
    assert_eq!(
        paths[..2],
        [format!("/token-pairs/v1/base/{PAYEE}"), format!("/token-pairs/v1/solana/{mint}")]
    );
}
