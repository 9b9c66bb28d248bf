//! What the statement and the dashboard make of a vault's escrows.

use fuin_sdk::{Plan, amount::parse_units};
use fuin_tests::dashboard::Dashboard;
use serde_json::{Value, json};

use crate::Market;

/// A market whose vault lets `bot` use the basket, and that vault.
fn market() -> (Market, String) {
    let market = Market::new();
    market.fuin.json("key new bot");
    market.fuin.json("delegate issue --agent bot --budget 1000USD --expires 1d --can lp");
    market.fuin.json(&format!("vault basket {}", market.basket));
    let vault = market.fuin.field("vault show", "address");
    (market, vault)
}

fn micros(number: &str) -> i64 {
    let size = parse_units(number.trim_start_matches('-'), 6).unwrap().cast_signed();
    if number.starts_with('-') { -size } else { size }
}

fn statement(market: &Market) -> Value {
    market.fuin.json("statement --from 2020-01-01")
}

/// Lets the vault's escrow expire, and has `alice` cancel it and park it `times` times.
fn park(market: &Market, vault: &str, times: usize) {
    market.fuin.json("sandbox warp 2h");
    let (session, alice) = (market.session("alice"), market.address("alice"));
    let client = session.client().unwrap();
    let (basket, vault) = (market.basket.parse().unwrap(), vault.parse().unwrap());
    let mut zap = client.zap(&basket, &vault).unwrap().unwrap();
    session.as_agent(&Plan::new(alice, [client.dtf().cancel(&zap, alice)])).unwrap();
    for _ in 0..times {
        let park = client.dtf().park(&zap, alice);
        let parked = park.accounts[3].pubkey;
        session.as_agent(&Plan::new(alice, [park])).unwrap();
        zap = client.zap_at(parked).unwrap().unwrap();
    }
}

#[test]
fn a_parked_deposits_refund_is_booked_to_that_deposit() {
    let (market, vault) = market();
    let fuin = &market.fuin;
    fuin.json("dtf deposit BLUE 50USDC --open-only --key bot");
    park(&market, &vault, 2);
    fuin.json("key new twin");
    fuin.json("delegate issue --agent twin --budget 1000USD --expires 1d --can lp");
    fuin.json("dtf deposit BLUE 20USDC --open-only --key twin");
    park(&market, &vault, 1);
    fuin.json("dtf deposit BLUE 12USDC --key bot");
    fuin.json("dtf deposit BLUE 5USDC --key twin");
    let spent = || [0, 1].map(|row| statement(&market)["agents"][row]["usd"].take());
    assert_eq!(spent(), ["62", "25"]);

    fuin.json("dtf recall BLUE");

    assert_eq!(market.balance(&vault, "USDC"), "9983");
    assert_eq!(spent(), ["12", "5"]);
}

#[test]
fn an_escrows_rent_is_a_cost_only_until_it_ends() {
    let (market, _) = market();
    let (fuin, rent) = (&market.fuin, || statement(&market)["rent"].clone());
    fuin.json("dtf deposit BLUE 20USDC --key bot");
    let before = rent();

    fuin.json("dtf deposit BLUE 50USDC --open-only --key bot");
    assert_ne!(rent(), before);
    fuin.json("dtf recall BLUE");
    fuin.json("dtf deposit BLUE 12USDC --key bot");
    fuin.json("dtf redeem BLUE 5shares --key bot");

    assert_eq!(rent(), before);
}

#[test]
fn a_recalled_deposit_is_not_spending() {
    let (market, _) = market();
    let fuin = &market.fuin;
    fuin.json("dtf deposit BLUE 20USDC --key bot");
    fuin.json("dtf deposit BLUE 50USDC --open-only --key bot");
    assert_eq!(statement(&market)["agents"][0]["usd"], "70");

    fuin.json("dtf recall BLUE");
    fuin.json("dtf deposit BLUE 12USDC --key bot");

    let statement = statement(&market);
    let bot = &statement["agents"][0];
    for spent in [bot, &bot["subtree"], &statement["days"][0]] {
        let figures = json!([spent["actions"], spent["usd"], spent["amounts"][0]["amount"]]);
        assert_eq!(figures, json!([2, "32", "32"]));
    }
    let usdc = statement["assets"].as_array().unwrap().iter().find(|it| it["asset"] == "USDC");
    assert_eq!([&usdc.unwrap()["out"], &usdc.unwrap()["closing"]], ["82", "9968"]);
    let chart = &Dashboard::start(fuin).call("activity", json!({"period": "all"}))["chart"];
    assert_eq!([&chart["total"], &chart["note"]], ["$32.00", "in 2 actions"]);
}

#[test]
fn a_deposit_that_is_recalled_part_way_counts_as_what_its_legs_bought() {
    let (market, vault) = market();
    let fuin = &market.fuin;
    fuin.json("dtf deposit BLUE 50USDC --open-only --key bot");
    // One leg can no longer meet its floor.
    fuin.json("sandbox price ETH 2060");
    fuin.refused("dtf finish BLUE --key bot", "ZapStalled");

    fuin.json("dtf recall BLUE");

    assert_eq!(market.balance(&vault, "USDC"), "9975");
    assert_eq!(statement(&market)["agents"][0]["usd"], "25");
}

#[test]
fn profit_is_realised_on_shares_that_are_redeemed_for_usdc() {
    let (market, vault) = market();
    let fuin = &market.fuin;
    fuin.json("dtf deposit BLUE 100USDC --key bot");
    assert_eq!(statement(&market)["realised_profit"], "0");
    fuin.json("sandbox price JUP 0.6");

    fuin.json("dtf redeem BLUE all --key bot");

    let gained = micros(&market.balance(&vault, "USDC")) - micros("10000");
    let statement = statement(&market);
    assert!(gained > micros("1"), "{gained}");
    for profit in [&statement["realised_profit"], &statement["agents"][0]["realised_profit"]] {
        assert_eq!(micros(profit.as_str().unwrap()), gained);
    }
}

#[test]
fn history_and_the_statement_name_shares_by_their_basket() {
    let (market, _) = market();
    let fuin = &market.fuin;
    fuin.json("dtf deposit BLUE 40USDC --key bot");
    fuin.json("dtf redeem BLUE 10shares --key bot");
    fuin.json(&format!("vault basket {} --remove", market.basket));

    let (history, statement) = (fuin.text("history"), fuin.text("statement --from 2020-01-01"));

    assert!(history.contains("received 39.999 BLUE shares from a basket"), "{history}");
    assert_eq!(statement.matches("10 BLUE shares, 40 USDC").count(), 2, "{statement}");
    assert!(statement.contains("\nBLUE shares "), "{statement}");
}
