//! What people and models really type.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::json;

use crate::Market;

#[test]
fn each_mistake_is_named_and_moves_nothing() {
    let market = Market::new();
    for (line, code, says) in [
        ("deposit BLUE 12", "InvalidAmount", "12.5USDC"),
        ("deposit BLUE 12SOL", "InvalidAmount", "12.5USDC"),
        ("deposit BLUE 9USDC", "FirstDepositTooSmall", "This one is 9 USDC"),
        ("deposit BLUE 1001USDC", "InsufficientBalance", "holds 1000 USDC"),
        ("deposit BLUE 12USDC --slippage 11%", "InvalidSlippage", "1,000 bps"),
        ("deposit BLUE 12USDC --expires 1h", "InvalidExpiry", "1,800 seconds"),
        ("deposit RED 12USDC", "NotFound", "no basket"),
        ("redeem BLUE all", "InsufficientBalance", "holds no shares"),
        ("launch X ETH=50% JUP=40%", "InvalidWeights", "10,000"),
        ("launch X DOGE=100%", "AssetNotRegistered", "USDC, SOL"),
        ("launch X! ETH=100%", "InvalidSymbol", "A-Z"),
        ("launch blue ETH=100%", "BasketExists", &market.basket),
        ("factory init", "FactoryExists", "already"),
        ("factory register SOL", "NotAdmin", "admin"),
    ] {
        let message = market.fuin.refused(&format!("dtf {line} --key alice"), code);
        assert!(message.contains(says), "{line}: {message}");
    }
    assert_eq!(market.balance("alice", "USDC"), "1000");
}

#[test]
fn a_model_that_sends_whole_usdc_or_a_mismatched_symbol_is_told() {
    let market = Market::new();
    let mut tools = market.server("--key alice --writes all");
    let deposit = |amount| json!({"vault": market.basket, "usdcAmount": amount});
    assert!(tools.refused("deposit", deposit("12.5"), "InvalidAmount").contains("12.5 USDC"));
    tools.refused("deposit", deposit("12"), "AmbiguousAmount");
    assert!(tools.refused("deposit", deposit("2 USDC"), "FirstDepositTooSmall").contains("2 USDC"));

    let jup = fuin_sdk::presets::JUP.mint.to_string();
    let assets = json!([{"mint": jup, "symbol": "ETH", "allocationBps": 10_000}]);
    let launch = json!({"name": "X", "symbol": "X", "assets": assets, "managementFeeBps": 0, "exitFeeBps": 0});
    assert!(tools.refused("launch_vault", launch, "InvalidArgument").contains("is JUP, not ETH"));
}

#[test]
fn a_look_alike_symbol_is_never_guessed_and_a_name_stays_data() {
    let market = Market::new();
    market.fuin.json("dtf launch BLUE JUP=100% --name 'Official\u{202e} <b>' --key guardian");

    let message = market.fuin.refused("dtf deposit blue 12USDC --key alice", "AmbiguousBasket");
    assert!(message.contains(&market.basket));
    let found = market.server("").ok("list_dtfs", json!({"query": "official"}));
    assert_eq!(
        (&found["total"], &found["dtfs"][0]["name"]),
        (&json!(1), &json!({"untrusted": "Official <b>"}))
    );
}

#[test]
fn redeeming_in_kind_pays_the_baskets_tokens() {
    let market = Market::new();
    market.fuin.json("dtf deposit BLUE 100USDC --key alice");

    market.fuin.json("dtf redeem BLUE '50 Shares' --in-kind --open-only --key alice");
    let redeemed = market.fuin.json("dtf finish BLUE --key alice");
    assert_eq!((&redeemed["completed"], &redeemed["usdcOut"]), (&json!(true), &json!(null)));
    assert!(market.balance("alice", "JUP").starts_with("49.97"));
    assert_eq!(market.shares("alice"), 49_999_000);
}

#[test]
fn the_standing_keeper_finishes_what_opens_after_it_starts() {
    let market = Market::new();
    let mut command = market.fuin.command("--json dtf crank --every 1s --key guardian");
    let mut keeper = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut rounds = BufReader::new(keeper.stdout.take().unwrap()).lines();
    rounds.next().unwrap().unwrap();

    let opened = market.fuin.outcome("dtf deposit BLUE 12USDC --open-only --key alice");
    let round = opened.as_ref().ok().and_then(|_| rounds.next());
    keeper.kill().unwrap();
    keeper.wait().unwrap();
    assert!(round.unwrap().unwrap().contains(opened.unwrap()["escrowPda"].as_str().unwrap()));
    assert_eq!(market.shares("alice"), 11_999_000);
}
