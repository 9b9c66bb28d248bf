//! An intent that trades: selling all, judging a swap, and leaving its positions.

use fuin_tests::{agent::Agent, cli::Cli};
use serde_json::{Value, json};

use crate::{held, with_bot};

const TRADER: &str = "--budget 1000USD --can trade --max-loss 50USD";

fn positions(fuin: &Cli) -> Vec<Value> {
    let shown = fuin.json("intent show bot");
    shown["positions"].as_array().unwrap().iter().map(|it| it["asset"].clone()).collect()
}

/// Another home on the same sandbox, with this key and no guardian.
fn home_of(fuin: &Cli, key: &str) -> Cli {
    let other = fuin_tests::cli!();
    fuin.json(&format!("key hand-off {key} '{}'", other.home().display()));
    other
}

#[test]
fn all_is_a_traders_position_and_round_trips_are_charged_once() {
    let fuin = with_bot(TRADER);
    fuin.refused("swap all SOL --for USDC --key bot", "ZeroAmount");
    fuin.json("swap 500USDC --for SOL --key bot");
    let mut bot = Agent::new(&fuin, "bot");

    for _ in 0..3 {
        fuin.json("swap all sol --for USDC --key bot");
        assert_eq!(held(&fuin, "SOL"), "100");
        bot.ok("swap", json!({"input_mint": "USDC", "output_mint": "SOL", "amount_ui": "All"}));
    }
    let first = fuin.json("swap 'all SOL' --for USDC --key bot");
    let repeat = fuin.json("swap allSOL --for USDC --key bot");

    assert_eq!((&repeat["signature"], &repeat["duplicate"]), (&first["signature"], &json!(true)));
    let shown = fuin.json("intent show bot");
    assert_eq!((&shown["remaining"], held(&fuin, "SOL")), (&json!("500"), "100".into()));
    let told = bot.ok("get-intent", json!({"pda": shown["address"]}));
    assert_eq!((&told["pnl"], &told["positions"]), (&shown["pnl"], &shown["positions"]));
    assert!(told["pnl"].as_str().unwrap().starts_with('-'), "{told}");
}

#[test]
fn without_trade_all_is_the_vaults_holding_and_is_charged() {
    let fuin = with_bot("--budget 200USD --can swap");
    fuin.json("swap 50USDC --for JUP --key bot");

    fuin.refused("swap all SOL --for USDC --key bot", "IntentBudgetExceeded");
    fuin.refused("swap all --for USDC --key bot", "InvalidArgument");
    fuin.json("swap all JUP --for USDC --key bot");

    assert_eq!([held(&fuin, "JUP"), held(&fuin, "SOL")], ["0", "100"]);
    assert!(fuin.field("intent show bot", "remaining").starts_with("100."));
}

#[test]
fn evaluate_spend_gives_a_swap_the_verdict_that_it_then_gets() {
    let fuin = with_bot(&format!("{TRADER} --approve-above 600USD"));
    fuin.json("swap 500USDC --for SOL --key bot");
    let mut bot = Agent::new(&fuin, "bot");
    let mut judge = |amount: &str, asset: &str, output: &str| {
        let swap = json!({"kind": "swap", "amount": amount, "asset": asset, "outputAsset": output});
        let verdict = bot.ok("evaluate_spend", swap);
        json!([verdict["decision"], verdict["findings"][0]["error"]])
    };

    assert_eq!(judge("10", "USDC", "JUP"), json!(["APPROVE", null]));
    assert_eq!(judge("7", "SOL", "JUP"), json!(["HUMAN_APPROVAL", "RequiresGuardianCosign"]));
    assert_eq!(judge("501", "USDC", "JUP"), json!(["BLOCK", "IntentBudgetExceeded"]));
    assert_eq!(judge("10", "USDC", "BONK"), json!(["BLOCK", "AssetNotListed"]));
    fuin.json("sandbox price SOL 80");
    assert_eq!(judge("10", "USDC", "JUP"), json!(["BLOCK", "LossLimitReached"]));
    assert_eq!(judge("all", "SOL", "USDC"), json!(["APPROVE", null]));

    fuin.refused("swap 10USDC --for JUP --key bot", "LossLimitReached");
    bot.refused("evaluate_spend", json!({"amount": "1", "asset": "SOL"}), "InvalidArgument");
    assert_eq!(held(&fuin, "USDC"), "9500");
}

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
fn a_position_that_was_withdrawn_is_shown_as_gone() {
    let fuin = with_bot(TRADER);
    fuin.json("swap 500USDC --for ETH --key bot");
    fuin.json("vault withdraw 'all ETH'");

    assert!(fuin.text("intent show bot").contains("The vault holds only 0 ETH"));
    fuin.refused("intent unwind bot", "NotAPosition");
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

#[test]
fn every_listing_shows_a_trader_at_its_loss_limit_and_a_frozen_vault() {
    let fuin = with_bot(TRADER);
    fuin.json("swap 500USDC --for SOL --key bot");
    let listings = ["intent tree", "delegate list", "delegate list --key bot", "intent show bot"];
    let all_say = |standing: &str| {
        for text in listings.map(|line| fuin.text(line)) {
            assert!(text.contains(standing), "{text}");
            assert_eq!(text.contains("active"), standing == "active", "{text}");
        }
    };
    all_say("active");

    fuin.json("sandbox price SOL 80");
    all_say("at its loss limit");
    let told = Agent::new(&fuin, "bot").ok("list-delegates", json!({}));
    assert_eq!(told["intents"][0]["loss_limit_reached"], true);

    let status = || fuin.json("wallet status --key bot");
    assert_eq!(status()["intents"][0]["lossLimitReached"], true);
    assert_eq!(status()["canSpend"], true);
    fuin.json("swap all SOL --for USDC --key bot");
    assert_eq!(status()["canSpend"], false);

    fuin.json("vault freeze");
    all_say("frozen");
    for text in ["intent tree", "vault show"].map(|line| fuin.text(line)) {
        assert!(text.contains("Unfrozen, they could spend at most $500.00."), "{text}");
    }
}

#[test]
fn an_update_hands_down_no_more_of_a_loss_limit_than_deriving_would() {
    let fuin = with_bot("--budget 1USD");
    fuin.json("key new lead");
    fuin.json(&format!("intent sign --agent lead --expires 1d {TRADER}"));
    fuin.json("intent derive --key lead --agent sub --budget 100USD --max-loss 10USD");
    fuin.json("swap 500USDC --for SOL --key lead");
    let update = |limit: &str| format!("intent update sub --key lead --max-loss {limit}");

    fuin.json("sandbox price SOL 95");
    assert!(fuin.refused(&update("30USD"), "InvalidArgument").contains("would put it at"));
    fuin.json(&update("15USD"));

    fuin.json("sandbox price SOL 80");
    assert!(fuin.refused(&update("16USD"), "InvalidArgument").contains("none of that"));
    let derive = "intent derive --key lead --agent late --budget 9USD --max-loss 1USD";
    fuin.refused(derive, "InvalidArgument");
    assert_eq!(fuin.field("intent show sub", "max_loss"), "15");
    fuin.json(&update("5USD"));
}

#[test]
fn a_refused_child_or_rotation_leaves_no_key_behind() {
    let fuin = with_bot("--budget 1USD");
    fuin.json("key new lead");
    fuin.json(&format!("intent sign --agent lead --expires 1d {TRADER}"));
    let keys = fuin.json("key list");

    let derive = "intent derive --key lead --agent sub --max-loss";
    fuin.refused(&format!("{derive} 5USD --budget 5000USD"), "ChildBudgetTooLarge");
    fuin.refused(&format!("{derive} 500USD --budget 5USD"), "ChildLossTooLarge");
    fuin.refused("intent rotate lead --to sub --key bot", "Unauthorized");

    assert_eq!(fuin.json("key list"), keys);
}

#[test]
fn a_trader_without_a_loss_limit_is_led_to_the_flag() {
    let fuin = with_bot("--budget 1USD");
    fuin.json("key new lead");
    fuin.json(&format!("intent sign --agent lead --expires 1d {TRADER}"));

    for line in [
        "delegate issue --agent bot --expires 1d --budget 9USD --can trade",
        "delegate update bot --can trade",
        "intent derive --key lead --agent sub --budget 9USD",
    ] {
        fuin.refused(line, "NoLossLimit");
        let told = String::from_utf8(fuin.command(line).output().unwrap().stderr).unwrap();
        assert!(told.contains("--max-loss"), "{told}");
    }
}

#[test]
fn a_parent_is_not_stopped_by_the_limit_that_it_hands_down() {
    let fuin = with_bot("--budget 1USD");
    fuin.json("key new lead");
    fuin.json(&format!("intent sign --agent lead --expires 1d {TRADER}"));
    fuin.json("swap 500USDC --for SOL --key lead");
    fuin.json("sandbox price SOL 95");
    let derive = "intent derive --key lead --agent sub --budget 100USD --max-loss";

    fuin.refused(&format!("{derive} 40USD"), "InvalidArgument");
    fuin.json(&format!("{derive} 20USD"));

    assert!(fuin.text("intent show lead").contains("Sub-agents have taken $20.00"));
    assert_eq!(fuin.json("strategy run --due")["stopLosses"], json!([]));
}

#[test]
fn a_statement_values_the_whole_of_a_swap_from_one_position_to_another() {
    let fuin = with_bot(TRADER);
    fuin.json("swap 100USDC --for SOL --key bot");
    fuin.json("swap 0.5SOL --for JUP --key bot");
    fuin.json("swap 2SOL --for JUP --key bot");
    fuin.json("sandbox warp 1m");
    fuin.json("sandbox price SOL 150");

    let bot = &fuin.json("statement --from 2020-01-01")["agents"][0];
    assert_eq!((&bot["usd"], &bot["unvalued"]), (&json!("350"), &json!(0)));
}
