use serde_json::json;

use crate::{Agent, Market, units};

/// A deposit of 100 USDC whose ETH leg cannot meet its floor, and whose JUP leg is filled.
fn stalled(market: &Market) -> Agent {
    let mut tools = market.server("--key alice --writes all");
    let vault = &market.basket;
    tools.ok("deposit", json!({"vault": vault, "usdcAmount": 100_000_000, "openOnly": true}));
    market.fuin.json("sandbox price ETH 2060");
    let message = tools.refused("zap_finish", json!({"vault": vault}), "ZapStalled");
    assert!(message.contains("ETH: 50 USDC must buy at least 0.02475 ETH"), "{message}");
    tools
}

#[test]
fn a_stalled_leg_is_reported_and_freed_by_loosening() {
    let market = Market::new();
    let (mut tools, zap) = (stalled(&market), json!({"vault": market.basket}));

    let status = tools.ok("zap_status", zap.clone());
    assert_eq!([&status["legsFilled"], &status["legsTotal"]], [1, 2]);
    assert_eq!([0, 1].map(|leg| &status["legFailures"][leg]["count"]), [1, 0]);
    assert_eq!(status["minOuts"], json!(["2475000", "99000000"]));

    assert_eq!(tools.ok("zap_v2_update_envelope", zap.clone())["minOuts"][0], "2351250");
    assert_eq!(tools.ok("zap_finish", zap.clone())["sharesOut"], "99999000");
    assert_eq!(tools.ok("zap_status", zap.clone())["open"], false);
    tools.refused("zap_finish", zap, "NoZap");
}

#[test]
fn a_stalled_leg_is_freed_by_cancelling() {
    let market = Market::new();
    let cancelled = stalled(&market).ok("zap_v2_cancel", json!({"vault": market.basket}));

    assert_eq!([0, 1].map(|at| &cancelled["returned"][at]["symbol"]), ["USDC", "JUP"]);
    assert_eq!(market.balance("alice", "USDC"), "950");
    assert!(market.balance("alice", "JUP").starts_with("99.94"));
    assert_eq!(market.shares("alice"), 0);
}

#[test]
fn loosening_again_and_again_stops_ten_percent_under_the_prices_at_open() {
    let market = Market::new();
    let mut tools = stalled(&market);
    let by = |pct: u8| json!({"vault": market.basket, "loosenPct": pct});

    tools.refused("zap_v2_update_envelope", by(51), "InvalidArgument");
    assert_eq!(tools.ok("zap_v2_update_envelope", by(0))["slippageBps"], 100);
    let floors =
        [4, 4, 50].map(|pct| units(&tools.ok("zap_v2_update_envelope", by(pct))["minOuts"][0]));
    assert_eq!(floors, [2_376_000, 2_281_000, 2_250_000]);
    tools.refused("zap_v2_update_envelope", by(1), "SlippageTooHigh");
}

#[test]
fn calling_again_after_expiry_returns_the_holdings_and_opens_nothing() {
    let market = Market::new();
    let mut tools = stalled(&market);
    market.fuin.json("sandbox warp 5m");

    let deposit = json!({"vault": market.basket, "usdcAmount": "100000000"});
    let message = tools.refused("deposit", deposit, "ZapCancelled");
    assert!(message.contains("returned 50 USDC, 99.94"), "{message}");
    assert_eq!(market.balance("alice", "USDC"), "950");
}

#[test]
fn a_stranger_cancels_only_after_expiry_and_a_keeper_gets_past_a_stall() {
    let market = Market::new();
    let (fuin, _tools) = (&market.fuin, stalled(&market));
    fuin.json("key new bob");
    fuin.json("sandbox fund bob 20USDC");
    fuin.json("dtf deposit BLUE 20USDC --open-only --key bob");
    fuin.refused("dtf cancel BLUE --user alice --key bob", "NotZapOwner");

    let round = fuin.json("dtf crank --once --key guardian");
    assert_eq!(["finished", "stuck"].map(|list| round[list].as_array().unwrap().len()), [1, 1]);
    assert_eq!(market.shares("bob"), 19_999_000);

    fuin.json("sandbox warp 5m");
    fuin.json("dtf cancel BLUE --user alice --key bob");
    assert_eq!([market.balance("alice", "USDC"), market.balance("bob", "USDC")], ["950", "0"]);
}

#[test]
fn the_first_format_of_the_failure_log_opens() {
    let market = Market::new();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/../../migrations/fixtures/zaps-1.sqlite");
    std::fs::copy(fixture, market.fuin.home().join("zaps.sqlite")).unwrap();

    let status = stalled(&market).ok("zap_status", json!({"vault": market.basket}));
    assert_eq!(status["legFailures"][0]["count"], 1);
}
