//! Launch, deposit, read and redeem over MCP, against a calculation that shares no code with them.

use fuin_sdk::{Pubkey, presets, token::units_in};
use serde_json::{Value, json};

use crate::{Market, units};

const DEPOSIT: u128 = 12_000_000;

/// A constant-product pool with a fee of 0.05%.
struct Pool {
    usdc: u128,
    asset: u128,
}

impl Pool {
    fn read(market: &Market, mint: Pubkey) -> Self {
        let client = market.session("alice").client().unwrap();
        let pool = mock_amm::client::house_pool(&mint, &presets::USDC.mint);
        let [usdc, asset] = [presets::USDC.mint, mint].map(|mint| {
            let reserve = client.token(mint).unwrap().account_of(&pool);
            units_in(client.snapshot([reserve]).unwrap().get(&reserve)).into()
        });
        Self { usdc, asset }
    }

    fn swap(amount: u128, from: &mut u128, to: &mut u128) -> u128 {
        let net = amount * 9_995 / 10_000;
        let out = net * *to / (*from + net);
        (*from, *to) = (*from + amount, *to - out);
        out
    }
}

/// What the first depositor gets for all their shares a year later, with both fees at 1%.
fn payout(pools: Vec<(Pool, u128)>) -> u128 {
    let shares = DEPOSIT - 1_000;
    let (after_exit_fee, all_shares) = (shares * 99 / 100, DEPOSIT * 101 / 100);
    let leg = |(mut pool, weight_bps): (Pool, u128)| {
        let held = Pool::swap(DEPOSIT * weight_bps / 10_000, &mut pool.usdc, &mut pool.asset);
        Pool::swap(held * after_exit_fee / all_shares, &mut pool.asset, &mut pool.usdc)
    };
    pools.into_iter().map(leg).sum()
}

/// Returns the payout.
fn cycle(market: &Market, assets: Vec<Value>) -> u128 {
    let pool = |asset: &Value| {
        let pool = Pool::read(market, asset["mint"].as_str().unwrap().parse().unwrap());
        (pool, asset["allocationBps"].as_u64().unwrap().into())
    };
    let expected = payout(assets.iter().map(pool).collect());
    let mut tools = market.server("--key alice --writes all");

    let terms = json!({
        "name": "Mixed", "symbol": "MIX", "assets": assets, "managementFeeBps": 100, "exitFeeBps": 100,
    });
    let vault = tools.ok("launch_vault", terms)["address"].clone();
    let deposit = tools.ok("deposit", json!({"vault": vault, "usdcAmount": "12000000"}));
    assert_eq!((&deposit["sharesOut"], &deposit["returned"]), (&json!("11999000"), &json!([])));
    assert!(tools.0.progress.len() > assets.len(), "each leg reports progress");

    let position = tools.ok("get_portfolio", json!({}))["positions"][0].clone();
    assert_eq!((&position["vault"], &position["shares"]), (&vault, &json!("11999000")));
    assert!(position["valueUsd"].as_str().unwrap().starts_with("11.99"), "{position}");

    market.fuin.json("sandbox warp 365d");
    let redeemed = tools.ok("redeem", json!({"vault": vault, "shares": position["shares"]}));
    assert_eq!(units(&redeemed["usdcOut"]), expected);
    let balance = fuin_sdk::amount::parse_units(&market.balance("alice", "USDC"), 6).unwrap();
    assert_eq!(u128::from(balance), 1_000_000_000 - DEPOSIT + expected);
    let portfolio = tools.ok("get_portfolio", json!({}));
    assert_eq!((&portfolio["positions"], &portfolio["openZaps"]), (&json!([]), &json!([])));
    expected
}

#[test]
fn two_assets_pay_out_what_an_independent_calculation_says() {
    let half = |it: presets::Preset| json!({"mint": it.mint.to_string(), "symbol": it.symbol, "allocationBps": 5_000});
    let paid = cycle(&Market::new(), vec![half(presets::ETH), half(presets::JUP)]);
    // 11.999 × 0.99 ÷ 1.01 × 0.9995²
    assert_eq!(paid / 1_000, 11_749);
}

#[test]
fn so_do_fifteen() {
    let market = Market::new();
    let registry = market.fuin.json("dtf tokens --add-samples");
    let asset = |(index, token): (usize, &Value)| json!({"mint": token["mint"], "allocationBps": if index == 0 { 676 } else { 666 }});
    let assets: Vec<_> =
        registry["tokens"].as_array().unwrap()[1..].iter().enumerate().map(asset).collect();

    assert_eq!(assets.len(), 15);
    assert_eq!(cycle(&market, assets) / 10_000, 1_174);
}
