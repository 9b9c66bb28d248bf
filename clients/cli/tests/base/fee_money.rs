//! An agent that runs low on SOL takes some from its grant. SOL costs $100.

use fuin_sdk::{Keypair, Pubkey, Signer, chain::Account};
use fuin_tests::cli::Cli;

use crate::{delegate, remaining, sandbox, usdc};

/// Leaves `bot` with this much, which is enough for fees and for no new token account.
const LITTLE: u64 = 2_000_000;

fn low_on_sol(terms: &str) -> Cli {
    let fuin = delegate(terms);
    let bot: Pubkey = fuin.field("balance bot", "address").parse().unwrap();
    sandbox(&fuin).set_account(&bot, &Account { lamports: LITTLE, ..Account::default() }).unwrap();
    fuin
}

fn sol(fuin: &Cli) -> String {
    fuin.field("balance bot --asset SOL", "amount")
}

#[test]
fn it_is_taken_after_a_payment_and_charged_like_any_spend() {
    let fuin = low_on_sol("--budget 100USD");

    let reply = fuin.json("send 0.1SOL --to shop --key bot");

    assert!(reply["note"].as_str().unwrap().contains("took 0.01 SOL from its grant"), "{reply}");
    assert_eq!([remaining(&fuin, "bot"), sol(&fuin)], ["89", "0.01199"]);
    let newest = &fuin.json("history --spends")["entries"][0];
    assert_eq!([&newest["amount"], &newest["memo"]["untrusted"]], ["0.01", "fee money"]);

    assert_eq!(fuin.json("send 0.1SOL --to shop --key bot")["duplicate"], true);
    assert!(fuin.json("send 0.2SOL --to shop --key bot")["note"].is_null());
    assert_eq!(remaining(&fuin, "bot"), "69");
}

#[test]
fn it_is_taken_first_when_the_payment_cannot_go_without() {
    let (fuin, newcomer) = (low_on_sol("--budget 100USD"), Keypair::new().pubkey());

    fuin.json(&format!("send 5USDC --to {newcomer} --key bot"));

    assert_eq!([usdc(&fuin, &newcomer.to_string()), remaining(&fuin, "bot")], ["5", "94"]);
}

#[test]
fn the_payment_has_the_first_claim_on_a_cap_and_fee_money_fits_in_the_rest() {
    let fuin = low_on_sol("--budget 100USD --per-day 10USD");

    fuin.json("send 0.097SOL --to shop --key bot");

    assert_eq!([remaining(&fuin, "bot"), sol(&fuin)], ["90.05", "0.00449"]);
}

#[test]
fn none_is_taken_where_the_grant_or_the_config_says_no() {
    for (terms, config) in [
        ("--to shop", ""),
        ("--uses 5", ""),
        ("--per-day 10USD", ""),
        ("", "[rpc]\ntake_fee_money = false"),
    ] {
        let fuin = low_on_sol(&format!("--budget 100USD {terms}"));
        fuin.write("fuin/config.toml", config);

        assert!(fuin.json("send 0.1SOL --to shop --key bot")["note"].is_null(), "{terms}{config}");

        assert_eq!([remaining(&fuin, "bot"), sol(&fuin)], ["90", "0.001995"]);
    }
}

#[test]
fn a_refused_payment_takes_none() {
    let fuin = low_on_sol("--budget 100000USD --per-action 20000USD");

    fuin.refused("send 150SOL --to shop --key bot", "InsufficientFunds");
    fuin.refused("send 250SOL --to shop --key bot", "PerTxLimitExceeded");

    assert_eq!([remaining(&fuin, "bot"), sol(&fuin)], ["100000", "0.002"]);
}

#[test]
fn what_is_taken_first_leaves_room_for_the_payment() {
    let (fuin, newcomer) = (low_on_sol("--budget 100USD --per-day 10USD"), Keypair::new().pubkey());

    fuin.json(&format!("send 9.5USDC --to {newcomer} --key bot"));

    assert_eq!([usdc(&fuin, &newcomer.to_string()), remaining(&fuin, "bot")], ["9.5", "90"]);
}

#[test]
fn an_agent_that_can_take_none_is_told_why_and_so_is_the_doctor() {
    for (terms, first, why) in [
        ("", "vault withdraw 100SOL", "the vault has no SOL to give"),
        ("--uses 5", "vault show", "its grant counts uses"),
        ("--assets USDC", "vault show", "its grant's limits do not let it send itself SOL"),
    ] {
        let fuin = low_on_sol(&format!("--budget 100USD {terms}"));
        fuin.json(first);

        let payment = format!("send 5USDC --to {} --key bot", Keypair::new().pubkey());
        let said = fuin.refused(&payment, "InsufficientFunds");

        assert!(
            said.contains(why) && said.contains(&fuin.field("balance bot", "address")),
            "{said}"
        );
        assert_eq!([remaining(&fuin, "bot"), sol(&fuin)], ["100", "0.002"]);
        assert!(fuin.text("doctor --key bot").contains(why));
    }
}
