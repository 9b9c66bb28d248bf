use fuin_mcp::{Client, ProtocolVersion};
use serde_json::{Value, json};

use crate::{Agent, Market};

fn asking(market: &Market, consent: Option<bool>) -> Agent {
    let mut command = market.fuin.command("mcp --tools dtf --key alice --writes all");
    Agent(Client::spawn_with(&mut command, &ProtocolVersion::V_2026_07_28, consent).unwrap())
}

fn eth_and_sol(market: &Market) -> Value {
    let half = |symbol| json!({"symbol": symbol, "allocationBps": 5_000});
    json!({"vault": market.basket, "assets": [half("ETH"), half("SOL")]})
}

#[test]
fn new_assets_and_a_new_admin_need_the_humans_yes() {
    let market = Market::new();
    let heir = market.address("guardian").to_string();
    let offer = json!({"vault": market.basket, "newAdmin": heir});
    for (consent, code) in [(None, "ConfirmationRequired"), (Some(false), "NotConfirmed")] {
        let mut tools = asking(&market, consent);
        tools.refused("update_vault_assets", eth_and_sol(&market), code);
        tools.refused("transfer_admin", offer.clone(), code);
    }
    let basket = market.fuin.json("dtf show BLUE");
    assert_eq!([&basket["pendingAssets"], &basket["pendingAdmin"]], [&Value::Null; 2]);

    let mut tools = asking(&market, Some(true));
    tools.ok("transfer_admin", offer);
    assert!(format!("{:?}", tools.0.questions).contains(&heir));
    let mut theirs = market.server("--key guardian --writes all");
    theirs.ok("accept_admin", json!({"vault": market.basket}));
    assert_eq!(theirs.ok("get_vault", json!({"address": market.basket}))["admin"], heir);
    tools.refused("init_rebalancer", json!({"vault": market.basket}), "NotAdmin");
}

#[test]
fn a_manager_replaces_an_asset_and_sells_the_old_one() {
    let market = Market::new();
    market.fuin.json("dtf deposit BLUE 1000USDC --key alice");
    let (mut tools, vault) = (asking(&market, Some(true)), &market.basket);
    let sell = json!({"vault": vault, "inputMint": "JUP", "outputMint": "SOL", "amountIn": "all"});

    tools.ok("update_vault_assets", eth_and_sol(&market));
    tools.refused("rebalance", sell.clone(), "NotRebalancer");
    tools.ok("init_rebalancer", json!({"vault": vault}));
    market.fuin.json("sandbox warp 23h");
    tools.refused("rebalance", sell.clone(), "InvalidRebalance");
    assert_eq!(tools.ok("update_vault_assets", eth_and_sol(&market))["signature"], Value::Null);

    market.fuin.json("sandbox warp 1h");
    tools.ok("rebalance", sell.clone());
    assert_eq!(tools.ok("rebalance", sell)["duplicate"], true);
    let basket = tools.ok("get_vault", json!({"address": vault}));
    let held: Vec<_> =
        basket["assets"].as_array().unwrap().iter().map(|it| &it["symbol"]).collect();
    assert_eq!(
        (held, &basket["rebalancer"]["navLossBps"]),
        (vec![&json!("ETH"), &json!("SOL")], &json!(3))
    );
    assert!(market.fuin.field("dtf redeem BLUE all --key alice", "usdcOut").starts_with("998"));
}

#[test]
fn a_fee_changes_only_if_launched_so_and_is_collected_as_shares() {
    let mut market = Market::new();
    let mut tools = market.server("--key alice --writes all");
    let fee = |vault: &str| json!({"vault": vault, "managementFeeBps": 1_000});
    tools.refused("update_management_fee", fee(&market.basket), "FeesImmutable");

    market.basket =
        market.fuin.field("dtf launch FLEX SOL=100% --mutable-fee --key alice", "address");
    market.fuin.json("dtf deposit FLEX 100USDC --key alice");
    tools.ok("update_management_fee", fee(&market.basket));
    market.fuin.json("sandbox warp 365d");
    tools.ok("collect_fees", json!({"vault": market.basket}));
    assert_eq!(market.shares("alice"), 99_999_000 + 10_000_000);
}

#[test]
fn a_repeated_key_does_not_undo_a_later_change() {
    let Market { fuin, .. } = &Market::new();
    fuin.json("dtf launch FLEX SOL=100% --mutable-fee --key alice");
    let first = "dtf fee FLEX 5% --idempotency-key first --key alice";
    fuin.json(first);
    fuin.json("dtf fee FLEX 1% --key alice");

    assert_eq!(fuin.json(first)["duplicate"], true);
    assert_eq!(fuin.json("dtf show FLEX")["managementFeeBps"], 100);
}

#[test]
fn a_frozen_holding_is_auctioned_and_its_buyer_collects_it_after_the_thaw() {
    let market = Market::new();
    let (fuin, jup) = (&market.fuin, fuin_sdk::presets::JUP.mint);
    fuin.json("dtf deposit BLUE 100USDC --key alice");
    fuin.refused("dtf auction BLUE JUP --key alice", "NotStranded");
    market.set_frozen(jup, true);
    market
        .server("--key alice --writes all")
        .ok("auction_holding", json!({"vault": market.basket, "asset": "JUP"}));

    fuin.json("sandbox warp 114h");
    assert!(fuin.text("dtf show BLUE").contains("for sale, for 67.108863 USDC"));
    fuin.refused("dtf bid BLUE 67USDC --key alice", "BidTooLow");
    fuin.json("dtf bid BLUE 68USDC --key alice");
    assert_eq!(market.balance("alice", "USDC"), "832.891137");
    assert!(fuin.field("dtf redeem BLUE all --key alice", "usdcOut").starts_with("117"));

    market.set_frozen(jup, false);
    fuin.json("dtf finish BLUE --key alice");
    assert!(market.balance("alice", "JUP").starts_with("99.94"));
}

#[test]
fn a_keeper_lowers_a_frozen_holdings_floor_and_ends_the_auction_after_the_thaw() {
    let market = Market::new();
    let (fuin, jup) = (&market.fuin, fuin_sdk::presets::JUP.mint);
    fuin.json("dtf deposit BLUE 100USDC --key alice");
    market.set_frozen(jup, true);
    fuin.json("dtf auction BLUE JUP --key alice");
    fuin.json("sandbox warp 8d");

    assert!(fuin.text("dtf show BLUE").contains("for sale, for 49.9"));
    fuin.refused("dtf bid BLUE 49USDC --key alice", "BidTooLow");
    assert_eq!(fuin.json("dtf crank --once --key alice")["transactions"], 1);
    assert_eq!(fuin.json("dtf crank --once --key alice")["transactions"], 0);
    assert!(fuin.text("dtf show BLUE").contains("for sale, for 49.6"));

    market.set_frozen(jup, false);
    assert!(!fuin.text("dtf show BLUE").contains("for sale"));
    assert_eq!(fuin.json("dtf crank --once --key alice")["auctions_ended"], json!([market.basket]));
    fuin.refused("dtf bid BLUE 50USDC --key alice", "NotFound");
    assert_eq!(market.balance("alice", "USDC"), "900");
}
