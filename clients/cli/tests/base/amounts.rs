//! Amounts as people and models write them, and addresses that are not wallets.

use fuin_sdk::{Pubkey, Token, presets::USDC, token::TOKEN_PROGRAM};
use serde_json::json;

use crate::{Agent, delegate, remaining, usdc, vault};

#[test]
fn json_numbers_become_exact_base_units() {
    let fuin = delegate("--budget 100USD");
    let (mut bot, payee) = (Agent::new(&fuin, "bot"), Pubkey::new_unique().to_string());

    let sol = bot.ok("transfer-sol", json!({ "destination": payee, "amount_sol": 0.29 }));
    let token =
        bot.ok("transfer-spl", json!({ "mint": "usdc", "destination": payee, "amount_ui": 1.005 }));

    assert_eq!([&sol["base_units"], &token["base_units"]], ["290000000", "1005000"]);
    let held = fuin.json(&format!("balance {payee}"));
    assert_eq!(
        [0, 1].map(|row| held["balances"][row]["base_units"].clone()),
        ["290000000", "1005000"]
    );
    assert_eq!(remaining(&fuin, "bot"), "69.995");
}

#[test]
fn a_tool_refuses_an_amount_that_could_be_read_two_ways() {
    let fuin = delegate("--budget 100USD");
    let mut bot = Agent::new(&fuin, "bot");
    for (mut amount, code) in [
        (json!({ "amount": 1.5 }), "InvalidAmount"),
        (json!({ "amount": 5, "amount_ui": 5 }), "InvalidArgument"),
        (json!({ "amount_ui": "5 SOL" }), "InvalidAmount"),
        (json!({ "amount_ui": -5 }), "InvalidAmount"),
        (json!({}), "InvalidArgument"),
    ] {
        (amount["mint"], amount["destination"]) = (json!("USDC"), json!("shop"));
        bot.refused("transfer-spl", amount, code);
    }
    assert_eq!(usdc(&fuin, "shop"), "0");
}

#[test]
fn an_amount_reads_the_same_however_it_is_typed() {
    let fuin = delegate("--budget '$1,000.00'");
    let by_mint = format!("'1.5 {}'", USDC.mint);
    for typed in ["1.5USDC", "' 1.50 usdc '", "01.5Usdc", "'1.5\u{a0}USDC'", &by_mint] {
        let sent = fuin.json(&format!("send {typed} --to shop --key BOT --again"));
        assert_eq!(sent["base_units"], "1500000", "{typed}");
    }
    assert_eq!(remaining(&fuin, "bot"), "992.5");
}

#[test]
fn an_unclear_amount_is_refused_with_the_right_spelling() {
    let fuin = delegate("--budget 5000USD");
    for (typed, spelling) in [
        ("5", "5USDC"),
        ("$5", "5USDC"),
        ("1,500USDC", "1500 or 1.5"),
        ("1.0000001USDC", "6 decimals"),
    ] {
        let message = fuin.refused(&format!("send {typed} --to shop --key bot"), "InvalidAmount");
        assert!(message.contains(spelling), "{message}");
    }
    assert_eq!(usdc(&fuin, "shop"), "0");
}

#[test]
fn a_limit_is_never_guessed_or_dropped() {
    let fuin = vault();
    for (terms, code) in [
        ("--budget 100 --expires 7d", "InvalidAmount"),
        ("--budget 100USD --expires 7", "InvalidDuration"),
        ("--budget 100USD --expires 7d --per-day ''", "InvalidArgument"),
        ("--budget 100USD --expires 7d --per-day 1SOL", "InvalidInput"),
        ("--budget 100USD --expires 7d --to ''", "InvalidAddress"),
        ("--budget 100USD --expires 7d --can steal", "InvalidInput"),
    ] {
        fuin.refused(&format!("delegate issue --agent bot {terms}"), code);
    }
    assert_eq!(fuin.json("delegate list")["intents"], json!([]));
}

#[test]
fn a_token_account_is_credited_and_nothing_is_stranded() {
    let fuin = delegate("--budget 500USD");
    fuin.json("send 1USDC --to shop --key bot");
    let shop = fuin.field("balance shop", "address").parse().unwrap();
    let account = Token { mint: USDC.mint, program: TOKEN_PROGRAM, decimals: 6 }.account_of(&shop);

    fuin.json(&format!("send 2USDC --to {account} --key bot"));
    for (amount, to) in [("3USDC", USDC.mint), ("1SOL", USDC.mint), ("1SOL", account)] {
        let message = fuin.refused(&format!("send {amount} --to {to} --key bot"), "InvalidInput");
        assert!(message.contains("stranded"), "{message}");
    }

    assert_eq!([usdc(&fuin, "shop"), usdc(&fuin, &account.to_string())], ["3", "3"]);
    assert_eq!(remaining(&fuin, "bot"), "497");
}

#[test]
fn a_tools_amount_takes_its_unit_and_is_not_sent_as_dust_for_lack_of_one() {
    let fuin = delegate("--budget 1000USD --can transfer,swap");
    let mut agent = Agent::new(&fuin, "bot");
    let transfer = |amount| json!({"mint": "USDC", "destination": "shop", "amount": amount});
    let swap = |amount| json!({"input_mint": "USDC", "output_mint": "SOL", "amount_in": amount});

    let message = agent.refused("transfer-spl", transfer("250"), "AmbiguousAmount");
    agent.refused("swap", swap("250"), "AmbiguousAmount");
    assert!(message.contains(r#""250 USDC" or "0.00025 USDC""#), "{message}");
    assert_eq!(remaining(&fuin, "bot"), "1000");

    agent.ok("transfer-spl", transfer("250 USDC"));
    agent.ok("transfer-spl", transfer("10000"));
    agent.ok("swap", swap("100 usdc"));
    assert_eq!([usdc(&fuin, "shop"), remaining(&fuin, "bot")], ["250.01", "649.99"]);
}
