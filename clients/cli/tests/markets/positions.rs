//! An intent that trades: selling all, judging a swap, and how its positions are shown.

use fuin_tests::agent::Agent;
use serde_json::json;

use crate::{TRADER, held, with_bot};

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
fn a_position_that_was_withdrawn_is_shown_as_gone() {
    let fuin = with_bot(TRADER);
    fuin.json("swap 500USDC --for ETH --key bot");
    fuin.json("vault withdraw 'all ETH'");

    assert!(fuin.text("intent show bot").contains("The vault holds only 0 ETH"));
    fuin.refused("intent unwind bot", "NotAPosition");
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
