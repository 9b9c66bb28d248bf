//! Rebalancing, and following a yield.

use fuin_strategies::Trade;

use super::*;

/// Each as "25 SOL for USDC".
fn trades(run: &Value) -> Vec<String> {
    let describe = |Trade { sold, bought, .. }| format!("{sold} for {}", bought.symbol);
    serde_json::from_value::<Vec<Trade>>(run["trades"].clone())
        .unwrap()
        .into_iter()
        .map(describe)
        .collect()
}

#[test]
fn a_rebalance_trades_only_outside_its_tolerance() {
    let desk = Desk::with_budget("50000USD");
    let id = desk.create(r#"rebalance targetWeights={"sol":5000,"USDC":5000}"#);
    desk.fuin.json("sandbox price SOL 108");
    assert_eq!(desk.run(&id)["outcome"], "nothing_to_trade");

    desk.fuin.json("sandbox price SOL 200");
    assert_eq!(desk.run(&id)["outcome"], "not_due");
    desk.warp("1d");
    assert_eq!(trades(&desk.run(&id)), ["25 SOL for USDC"]);
    assert_eq!(desk.holds("SOL"), "75");

    desk.warp("1d");
    assert_eq!(desk.run(&id)["outcome"], "nothing_to_trade");
}

#[test]
fn a_rebalance_stopped_halfway_finishes_later_without_undoing_anything() {
    let desk = Desk::with_budget("7000USD");
    let id =
        desk.create(r#"rebalance targetWeights={"SOL":2000,"USDC":3000,"ETH":3000,"JUP":2000}"#);
    let planned = desk.fuin.json(&format!("strategy run {id} --dry-run"));
    assert_eq!(trades(&planned), ["60 SOL for ETH", "4000 USDC for JUP"]);
    assert_eq!(desk.holds("SOL"), "100");

    let refusal = desk.fuin.refused(&format!("strategy run {id}"), "IntentBudgetExceeded");
    assert!(refusal.contains("Before that: Swapped 60 SOL"), "{refusal}");
    assert_eq!((desk.holds("SOL"), desk.holds("USDC")), ("40".into(), "10000".into()));

    desk.fuin.json(&format!("intent update {} --budget 20000USD", desk.intent));
    let rest = desk.run(&id);
    assert!(trades(&rest)[0].ends_with("for JUP"));
    assert_eq!(trades(&rest).len(), 1);
}

#[test]
fn a_rebalance_over_the_per_action_cap_moves_in_steps() {
    let desk = Desk::with_budget("50000USD");
    desk.fuin.json("intent update bot --per-action 1000USD");
    let id = desk.create(r#"rebalance targetWeights={"SOL":3750,"USDC":6250}"#);
    let steps = ["9.8 SOL for USDC", "9.8 SOL for USDC", "5.4 SOL for USDC"];

    assert_eq!(trades(&desk.fuin.json(&format!("strategy run {id} --dry-run"))), steps);
    assert_eq!(trades(&desk.run(&id)), steps);
    assert_eq!(desk.holds("SOL"), "75");
    assert_eq!(desk.run(&id)["outcome"], "not_due");
}

#[test]
fn a_rebalance_is_not_split_to_avoid_an_approval() {
    let desk = Desk::with_budget("50000USD");
    desk.fuin.json("intent update bot --approve-above 1000USD");
    let id = desk.create(r#"rebalance targetWeights={"SOL":3750,"USDC":6250}"#);

    desk.fuin.refused(&format!("strategy run {id}"), "RequiresGuardianCosign");
    assert_eq!(desk.holds("SOL"), "100");
}

#[test]
fn a_rebalance_over_the_daily_cap_goes_on_at_its_next_turns() {
    let desk = Desk::with_budget("50000USD");
    desk.fuin.json("intent update bot --per-day 1000USD");
    let id = desk.create(r#"rebalance targetWeights={"SOL":3750,"USDC":6250}"#);

    for left in ["90.2", "80.4"] {
        let run = desk.run(&id);
        assert!(run["reason"].as_str().unwrap().ends_with("for later turns."), "{run}");
        assert_eq!(desk.holds("SOL"), left);
        desk.warp("1d");
    }
    desk.run(&id);
    desk.warp("1d");
    assert_eq!(desk.run(&id)["outcome"], "nothing_to_trade");
}

#[test]
fn a_rebalance_with_no_room_today_names_the_daily_cap_and_stays_due() {
    let desk = Desk::with_budget("50000USD");
    desk.fuin.json("intent update bot --per-day 100USD --per-action 100USD");
    desk.fuin.json("swap 100USDC --for JUP --key bot");
    let id = desk.create(r#"rebalance targetWeights={"SOL":3750,"USDC":6250}"#);

    desk.fuin.refused(&format!("strategy run {id}"), "DailyLimitExceeded");
    assert_eq!(desk.holds("SOL"), "100");
    desk.fuin.json("intent update bot --per-day 50000USD");
    assert_eq!(trades(&desk.run(&id)).len(), 26);
}

/// JUP stands in for a token that bears yield on USDC.
#[test]
fn a_yield_position_is_held_while_it_grows_and_only_it_is_sold() {
    let desk = Desk::with_budget("5000USD");
    desk.fuin.json(&format!("sandbox fund {} 400JUP", desk.vault));
    let id = desk.create("yield asset=USDC protocol=JUP maxAllocation=1000 minAprBps=500");
    let month_at = |price: &str| {
        desk.warp("30d");
        desk.fuin.json(&format!("sandbox price JUP {price}"));
        desk.run(&id)
    };

    assert_eq!(desk.run(&id)["outcome"], "nothing_to_trade");
    let slow = month_at("0.501");
    assert_eq!(slow["reason"], "Growth is 243 to 243 bps a year, below the minimum.");
    assert_eq!(desk.holds("JUP"), "400");

    // The guardian's 400 JUP are worth $202, and count towards the allocation.
    assert_eq!(trades(&month_at("0.505")), ["798 USDC for JUP"]);
    assert_eq!(month_at("0.509")["outcome"], "nothing_to_trade");
    assert!(trades(&month_at("0.55"))[0].ends_with("for USDC"));
    assert!(desk.holds("JUP").starts_with("1818.18"));

    assert!(trades(&month_at("0.55"))[0].ends_with("for USDC"));
    assert_eq!(desk.holds("JUP"), "400");
}
