//! A runner trades only in vaults that its user chose, and never on a stranger's grant.

use fuin_tests::cli::Cli;
use serde_json::json;

use crate::{TRADER, held, positions, with_bot};

/// Another home on the same sandbox, with this key and no guardian.
fn home_of(fuin: &Cli, key: &str) -> Cli {
    let other = fuin_tests::cli!();
    fuin.json(&format!("key hand-off {key} '{}'", other.home().display()));
    other
}

#[test]
fn a_runner_pays_for_no_sale_in_a_strangers_vault() {
    let fuin = with_bot(TRADER);
    fuin.json("swap 500USDC --for SOL --key bot");
    let own = fuin.field("vault show", "address");
    fuin.json("key new stranger");
    let guardian = format!("--guardian '{}'", fuin.home().join("keys/stranger.json").display());
    let vault = fuin.field(&format!("vault create {guardian}"), "address");
    let theirs = |line: &str| fuin.json(&format!("{line} --vault {vault} {guardian}"));
    fuin.json(&format!("sandbox fund {vault} 500USDC"));
    theirs("vault program mock-amm");
    fuin.json("key new decoy");
    theirs(&format!("delegate issue --agent decoy --expires 1d {TRADER}"));
    home_of(&fuin, "decoy").json("swap 500USDC --for SOL --key decoy");
    theirs("delegate rotate decoy --to bot");
    fuin.json("sandbox price SOL 80");
    let holds =
        |vault: &str, asset| fuin.field(&format!("balance {vault} --asset {asset}"), "amount");

    fuin.refused("strategy run --due --key bot", "VaultNotChosen");
    assert_eq!([holds(&own, "SOL"), holds(&vault, "USDC")], ["100", "0"]);

    fuin.json(&format!("strategy run --due --key bot --vault {vault}"));
    assert_eq!(holds(&vault, "SOL"), "0");
}

#[test]
fn a_key_whose_only_intent_is_a_strangers_pays_for_no_sale() {
    let stranger = with_bot(TRADER);
    stranger.json("key new victim");
    let victim = home_of(&stranger, "victim");
    stranger.json("swap 500USDC --for SOL --key bot");
    stranger.json("delegate rotate bot --to victim");
    stranger.json("sandbox price SOL 80");
    let fee_money = || stranger.field("balance victim --asset SOL", "amount");
    let before = (fee_money(), held(&stranger, "SOL"));

    victim.refused("strategy run --due --key victim", "VaultNotChosen");
    assert_eq!(victim.json("strategy run --due")["stopLosses"], json!([]));

    assert_eq!((fee_money(), held(&stranger, "SOL")), before);
}

#[test]
fn a_home_that_knows_no_guardian_sells_where_it_has_traded() {
    let fuin = with_bot(TRADER);
    let away = home_of(&fuin, "bot");
    away.json("swap 500USDC --for SOL --key bot");
    fuin.json("delegate update bot --top-up 1USD");
    fuin.json("sandbox price SOL 80");

    away.json("strategy run --due");
    assert_eq!(positions(&fuin), ["USDC"]);
}

#[test]
fn a_runner_sells_what_its_key_bought_from_another_home() {
    let fuin = with_bot(TRADER);
    fuin.json("swap 500USDC --for SOL --key bot");
    fuin.json("sandbox price SOL 80");

    home_of(&fuin, "bot").json("strategy run --due --key bot");
    assert_eq!(positions(&fuin), ["USDC"]);
}

#[test]
fn a_strategy_without_a_vault_does_not_take_a_strangers_grant() {
    let stranger = with_bot("--budget 1USD");
    stranger.json("key new victim");
    let victim = home_of(&stranger, "victim");
    let dca = "strategy create dca fromAsset=USDC toAsset=SOL amountPerRun=5 --key victim";
    let id = victim.field(dca, "id");
    let grant = "delegate issue --agent victim --budget 100USD --expires 1d --can swap";
    let intent = stranger.field(grant, "address");

    victim.refused("strategy run --due", "VaultNotChosen");
    victim.refused(&format!("strategy run {id}"), "VaultNotChosen");
    victim.json(&format!("strategy update {id} amountPerRun=6"));
    victim.refused("strategy run --due", "VaultNotChosen");
    assert_eq!(held(&stranger, "USDC"), "10000");

    victim.json(&format!("strategy update {id} --intent {intent}"));
    victim.json("strategy run --due");
    assert_eq!(held(&stranger, "USDC"), "9994");
}

#[test]
fn a_strategy_that_is_made_after_a_strangers_grant_waits_for_the_users_own() {
    let fuin = with_bot("--budget 1USD");
    fuin.json("key new saver");
    fuin.json("key new stranger");
    let guardian = format!("--guardian '{}'", fuin.home().join("keys/stranger.json").display());
    let theirs = fuin.field(&format!("vault create {guardian}"), "address");
    let grant = "delegate issue --agent saver --budget 100USD --expires 1d --can swap";
    fuin.json(&format!("{grant} --vault {theirs} {guardian}"));

    fuin.json("strategy create dca fromAsset=USDC toAsset=SOL amountPerRun=5 --key saver");
    fuin.refused("strategy run --due", "VaultNotChosen");
    fuin.json(grant);
    fuin.json("strategy run --due");

    assert_eq!(held(&fuin, "USDC"), "9995");
}

#[test]
fn a_strategy_whose_own_grants_died_with_their_parents_does_not_take_a_strangers() {
    let fuin = with_bot("--budget 1USD");
    for key in ["lead", "saver", "stranger"] {
        fuin.json(&format!("key new {key}"));
    }
    let dca = "strategy create dca fromAsset=USDC toAsset=SOL amountPerRun=5 --key saver";
    fuin.json(dca);
    let terms = "--budget 100USD --expires 1d --can swap";
    for vault in [fuin.field("vault show", "address"), fuin.field("vault create", "address")] {
        let root =
            fuin.field(&format!("intent sign --agent lead {terms} --vault {vault}"), "address");
        fuin.json(&format!("intent derive --key lead --parent {root} --agent saver --budget 9USD"));
        fuin.json(&format!("intent revoke {root} --vault {vault}"));
    }
    let guardian = format!("--guardian '{}'", fuin.home().join("keys/stranger.json").display());
    let theirs = fuin.field(&format!("vault create {guardian}"), "address");
    fuin.json(&format!("sandbox fund {theirs} 500USDC"));
    for line in ["vault program mock-amm".into(), format!("delegate issue --agent saver {terms}")] {
        fuin.json(&format!("{line} --vault {theirs} {guardian}"));
    }

    assert_eq!(fuin.json(&format!("{dca} cadence=daily"))["vault"], json!(null));
    fuin.refused("strategy run --due", "VaultNotChosen");
    assert_eq!(fuin.field(&format!("balance {theirs} --asset USDC"), "amount"), "500");
}
