use fuin_sandbox::{JUP, USDC};

use crate::{held, with_bot};

const TRADER: &str = "--budget 200USD --can swap";

#[test]
fn a_swap_gives_the_vault_what_its_preview_and_its_receipt_say() {
    let fuin = with_bot(TRADER);

    let preview = fuin.json("swap 50USDC --for jup --key bot --preview");
    assert_eq!((&preview["allowed"], held(&fuin, "JUP")), (&true.into(), "0".into()));
    let receipt = fuin.json("swap 50USDC --for jup --key bot");

    assert_eq!(receipt["received"], preview["expected"]);
    assert_eq!(receipt["received"]["amount"], held(&fuin, "JUP"));
    assert_eq!((&receipt["floor"]["amount"], &receipt["estimated"]), (&"99".into(), &false.into()));
    assert_eq!([held(&fuin, "USDC"), fuin.field("intent show bot", "remaining")], ["9950", "150"]);
}

#[test]
fn the_same_swap_in_another_spelling_is_a_duplicate_unless_it_is_meant_again() {
    let fuin = with_bot(TRADER);

    let first = fuin.json("swap 0.5SOL --for USDC --key bot");
    let second = fuin.json("swap '0.50 sol' --for usdc --key bot");
    assert_eq!((&second["signature"], &second["duplicate"]), (&first["signature"], &true.into()));
    assert_eq!((&second["received"], held(&fuin, "SOL")), (&first["received"], "99.5".into()));

    fuin.json("swap 0.5SOL --for USDC --key bot --again");
    assert_eq!(held(&fuin, "SOL"), "99");
}

#[test]
fn a_pool_names_the_asset_to_buy() {
    let (fuin, pool) = (with_bot(TRADER), mock_amm::client::house_pool(&USDC, &JUP));

    let receipt = fuin.json(&format!("swap 1USDC --pool {pool} --key bot"));

    assert_eq!(receipt["received"]["symbol"], "JUP");
    fuin.refused(&format!("swap 1SOL --pool {pool} --key bot"), "InvalidPool");
    fuin.refused(&format!("swap 1USDC --for SOL --pool {pool} --key bot"), "InvalidPool");
    fuin.refused("swap 1USDC --pool bot --key bot", "InvalidPool");
    assert_eq!(held(&fuin, "USDC"), "9999");
}

#[test]
fn only_a_swap_that_rounding_defeats_is_told_to_be_larger() {
    let fuin = with_bot("--budget 200USD --can swap");
    for (trade, advice) in [
        ("0.00005USDC --for SOL", "Try a larger one"),
        ("0.000000001SOL --for USDC", "Try a larger one"),
        ("10USDC --for SOL --slippage-bps 1", "Try a smaller amount"),
    ] {
        let message = fuin.refused(&format!("swap {trade} --key bot"), "SwapBelowFloor");
        assert!(message.contains(advice), "{message}");
    }
    assert_eq!(held(&fuin, "USDC"), "10000");
}

#[test]
fn a_preview_names_the_refusal_that_the_swap_then_gets() {
    let fuin = with_bot("--budget 200USD --can swap --approve-above 150USD");
    for (trade, code) in [
        ("201USDC --for SOL", "IntentBudgetExceeded"),
        ("151USDC --for SOL", "RequiresGuardianCosign"),
        ("10USDC --for SOL --slippage-bps 1", "SwapBelowFloor"),
        ("10USDC --for SOL --slippage-bps 101", "SlippageTooHigh"),
    ] {
        let preview = fuin.json(&format!("swap {trade} --key bot --preview"));
        let message = fuin.refused(&format!("swap {trade} --key bot"), code);

        assert_eq!(
            (&preview["allowed"], &preview["refusal"]["code"]),
            (&false.into(), &code.into())
        );
        assert_eq!(preview["refusal"]["message"], message);
    }
    assert_eq!(held(&fuin, "USDC"), "10000");
}

#[test]
fn what_cannot_be_a_swap_is_refused_with_its_cause() {
    let fuin = with_bot(TRADER);
    for (trade, code) in [
        ("10 --for SOL", "InvalidAmount"),
        ("10USD --for SOL", "InvalidAmount"),
        ("0USDC --for SOL", "ZeroAmount"),
        ("10USDC --for usdc", "InvalidInput"),
        ("10USDC --for BONK", "AssetNotListed"),
    ] {
        fuin.refused(&format!("swap {trade} --key bot"), code);
    }
    assert_eq!(held(&fuin, "USDC"), "10000");
}

#[test]
fn an_agent_at_the_eighth_level_swaps() {
    let fuin = with_bot("--budget 1USD");
    fuin.json("key new level1");
    fuin.json("intent sign --agent level1 --budget 100USD --expires 1d --can swap");
    for level in 2..=8 {
        fuin.json(&format!("key new level{level}"));
        let parent = level - 1;
        fuin.json(&format!(
            "intent derive --key level{parent} --agent level{level} --budget 100USD"
        ));
    }

    fuin.json("swap 0.1SOL --for JUP --key level8");
    fuin.json("swap 10JUP --for ETH --key level8");

    assert_eq!(fuin.field("intent show level8", "remaining"), "85");
}

#[test]
fn selling_again_after_buying_back_is_a_new_swap_when_only_the_pool_is_named() {
    let (fuin, pool) = (with_bot(TRADER), mock_amm::client::house_pool(&USDC, &JUP));
    let is_duplicate = |amount: &str| {
        fuin.json(&format!("swap {amount} --pool {pool} --key bot"))["duplicate"].clone()
    };

    let turns = ["10USDC", "10USDC", "5JUP", "10USDC"].map(is_duplicate);

    assert_eq!(turns, [false, true, false, false]);
    assert!(held(&fuin, "USDC").starts_with("9982.4"), "{}", held(&fuin, "USDC"));
}
