use fuin_sdk::{Plan, dtf::ZapParams};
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
fn a_stall_names_tools_to_a_model_and_commands_to_a_person() {
    let market = Market::new();
    let told =
        stalled(&market).refused("zap_finish", json!({"vault": market.basket}), "ZapStalled");
    let said = market.fuin.refused("dtf finish BLUE --key alice", "ZapStalled");

    assert!(told.contains("zap_v2_cancel") && said.contains("`fuin dtf cancel`"), "{told} {said}");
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
fn a_keeper_closes_a_zap_in_the_transaction_that_fills_its_last_leg() {
    let market = Market::new();
    market.fuin.json(&format!("dtf deposit {} 12USDC --open-only --key alice", market.basket));

    let round = market.fuin.json("dtf crank --once --key alice");

    assert_eq!((&round["transactions"], market.shares("alice")), (&json!(2), 11_999_000));
}

#[test]
fn a_keeper_leaves_a_zap_to_its_opener_for_the_first_half_of_its_life() {
    let market = Market::new();
    crate::resuming::die_before(&market, 1, |session| {
        let deposit = json!({"vault": market.basket, "usdcAmount": "12000000"});
        fuin_baskets::deposit(session, serde_json::from_value(deposit).unwrap())
    });
    let round = market.fuin.json("dtf crank --once --key guardian");
    assert_eq!((&round["transactions"], &round["stuck"]), (&json!(0), &json!([])));

    market.fuin.json("sandbox warp 150s");
    market.fuin.json("dtf crank --once --key guardian");
    assert_eq!(market.shares("alice"), 11_999_000);
}

#[test]
fn a_stated_minimum_is_met_or_nothing_moves() {
    let Market { fuin, .. } = &Market::new();
    fuin.json("dtf deposit BLUE 100USDC --key alice");

    fuin.refused("dtf deposit BLUE 12USDC --min-out 12.1shares --key alice", "BelowMinimumOut");
    fuin.refused("dtf redeem BLUE 50shares --min-out 50USDC --key alice", "BelowMinimumOut");
    fuin.refused("dtf redeem BLUE 50shares --min-out 49shares --key alice", "InvalidAmount");
    let paid = fuin.json("dtf redeem BLUE 50shares --min-out 49.9USDC --key alice");
    assert_eq!(units(&paid["usdcOut"]) / 10_000, 4_994);
}

#[test]
fn a_frozen_refund_does_not_hold_up_the_next_zap() {
    let market = Market::new();
    market.fuin.json("dtf deposit BLUE 100USDC --key alice");
    market.set_frozen(fuin_sdk::presets::ETH.mint, true);
    market.fuin.refused("dtf redeem BLUE 10shares --in-kind --key alice", "ZapStalled");
    market.fuin.refused("dtf redeem BLUE 20shares --in-kind --key alice", "ZapStalled");
    assert!(market.balance("alice", "JUP").starts_with("29.98"));

    market.set_frozen(fuin_sdk::presets::ETH.mint, false);
    (0..2).for_each(|_| _ = market.fuin.json("dtf finish BLUE --key alice"));
    assert!(market.balance("alice", "ETH").starts_with("0.00749"));
    market.fuin.refused("dtf finish BLUE --key alice", "NoZap");
}

#[test]
fn a_frozen_holding_opens_no_zap_that_would_trade_it() {
    let market = Market::new();
    market.fuin.json("dtf deposit BLUE 100USDC --key alice");
    market.set_frozen(fuin_sdk::presets::ETH.mint, true);

    market.fuin.refused("dtf deposit BLUE 20USDC --key alice", "TokenImmobile");
    market.fuin.refused("dtf redeem BLUE 10shares --key alice", "TokenImmobile");
    assert_eq!(
        (market.balance("alice", "USDC"), market.shares("alice")),
        ("900".into(), 99_999_000)
    );
}

#[test]
fn a_keeper_refunds_a_filled_deposit_that_has_expired_and_cannot_close() {
    let market = Market::new();
    let fuin = &market.fuin;
    fuin.json("dtf deposit BLUE 500USDC --key alice");
    crate::resuming::die_before(&market, 3, |session| {
        let deposit = json!({"vault": market.basket, "usdcAmount": "100 USDC"});
        fuin_baskets::deposit(session, serde_json::from_value(deposit).unwrap())
    });
    fuin.json("dtf init-rebalancer BLUE --key alice");
    fuin.json("dtf rebalance BLUE 80JUP --for ETH --key alice");
    fuin.refused("dtf finish BLUE --key alice", "SharesBelowMinimum");

    fuin.json("sandbox warp 5m");
    assert_eq!(fuin.json("dtf crank --once --key guardian")["stuck"], json!([]));

    assert_eq!(market.shares("alice"), 499_999_000);
    assert!(market.balance("alice", "JUP").starts_with("99.9"));
    fuin.refused("dtf finish BLUE --key alice", "NoZap");
}

#[test]
fn the_first_format_of_the_failure_log_opens() {
    let market = Market::new();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/../../migrations/fixtures/zaps-1.sqlite");
    std::fs::copy(fixture, market.fuin.home().join("zaps.sqlite")).unwrap();

    let status = stalled(&market).ok("zap_status", json!({"vault": market.basket}));
    assert_eq!(status["legFailures"][0]["count"], 1);
}

#[test]
fn frozen_dust_that_a_redemption_leaves_behind_does_not_stop_it() {
    let market = Market::new();
    market.fuin.json("dtf deposit BLUE 100USDC --key alice");
    market.fuin.json("sandbox price ETH 0.01");
    market.set_frozen(fuin_sdk::presets::ETH.mint, true);

    let paid = market.fuin.json("dtf redeem BLUE 50shares --key alice");

    assert_eq!((units(&paid["usdcOut"]) / 100_000, market.shares("alice")), (249, 49_999_000));
}

/// Opens a deposit from alice's wallet that names an intent, as a program other than Fuin's might.
fn open_supervised(market: &Market) {
    let (session, alice) = (market.session("alice"), market.address("alice"));
    let client = session.client().unwrap();
    let basket = client.basket(market.basket.parse().unwrap()).unwrap();
    let params = ZapParams { first_turn: false, ..ZapParams::default() };
    let mut open = basket.open_deposit(alice, 12_000_000, params);
    // The envelope ends with its optional intent.
    assert_eq!(open.data.pop(), Some(0));
    open.data.extend([1; 33]);
    let setup = client.open_accounts(alice, &[(basket.factory.usdc(), basket.address)]).unwrap();
    session.as_agent(&Plan::new(alice, setup.into_iter().chain([open]))).unwrap();
    assert!(client.zap(&basket.address, &alice).unwrap().unwrap().state.is_supervised());
}

#[test]
fn a_wallets_zap_that_names_an_intent_is_ended_by_its_owner_and_costs_a_keeper_nothing() {
    let market = Market::new();
    open_supervised(&market);
    let round = market.fuin.json("dtf crank --once --key guardian");
    assert_eq!((&round["transactions"], &round["stuck"]), (&json!(0), &json!([])));

    market.fuin.json("dtf cancel BLUE --key alice");
    assert_eq!(market.balance("alice", "USDC"), "1000");

    open_supervised(&market);
    market.fuin.json("dtf finish BLUE --key alice");
    assert_eq!(market.shares("alice"), 11_999_000);
}
