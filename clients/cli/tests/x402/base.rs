//! Payments on Base, against scripted servers. `cargo xtask interop x402` settles real ones.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fuin_tests::server::{Reply, Server};
use fuin_x402::evm::Usdc;
use serde_json::{Value, json};

use crate::scene::Scene;
use crate::seller::{CENT, Seller, demand, payments, with_receipt};

fn offer() -> Value {
    json!({
        "scheme": "exact",
        "network": "eip155:8453",
        "amount": "10000",
        "asset": Usdc::BASE.address,
        "payTo": "0x1111111111111111111111111111111111111111",
        "maxTimeoutSeconds": 600,
    })
}

fn seller(offers: Vec<Value>, paid: Reply) -> Server {
    Server::start(move |request| match request.header("payment-signature") {
        Some(_) => paid.clone(),
        None => demand(json!({"x402Version": 2, "accepts": offers})),
    })
}

fn settled() -> Reply {
    let receipt = json!({"success": true, "transaction": format!("0x{:064}", 7)});
    with_receipt(Reply::text(200, "goods"), receipt)
}

#[test]
fn base_is_paid_only_under_writes_all_from_the_master_keys_payer() {
    let scene = Scene::new();
    let server = seller(vec![offer()], settled());
    let call = json!({"url": server.url()});

    scene.mcp("").refused("pay_x402", call.clone(), "WritesDisabled");
    assert!(payments(&server).is_empty());
    let mut mcp = scene.mcp("--writes all");
    let reply = mcp.ok("pay_x402", call);

    let payer = mcp.ok("x402_payer_info", json!({}))["base"]["address"].take();
    assert_eq!(payments(&server)[0]["payload"]["authorization"]["from"], payer);
    assert_eq!(
        (&reply["payment"]["network"], &reply["signature"]),
        (&json!("base"), &json!(format!("0x{:064}", 7)))
    );
    scene.fuin.json("store rotate");
    assert_eq!(scene.fuin.json("x402 payer")["base"]["address"], payer);
}

#[test]
fn an_authorization_counts_against_the_ceiling_whatever_the_seller_says() {
    let scene = Scene::new();
    scene.configure("max_per_day = \"0.02USD\"");
    let denial = json!({"success": false, "errorReason": "insufficient_funds"});
    let server = seller(vec![offer()], with_receipt(Reply::text(402, "{}"), denial));
    let pay = |path| format!("x402 pay {}/{path} --writes all", server.url());

    for path in ["a", "a", "b"] {
        assert!(scene.fuin.refused(&pay(path), "PaymentRejected").contains("insufficient_funds"));
    }
    scene.world.sandbox.reset().unwrap();
    scene.fuin.refused(&pay("c"), "DailyCeilingExceeded");

    let [first, again, other] = &payments(&server)[..] else { panic!() };
    assert!(first == again && first != other);
}

#[test]
fn a_node_frees_the_ceiling_of_an_authorization_that_lapsed_unused() {
    let mut scene = Scene::new();
    let late = Arc::new(AtomicBool::new(false));
    let is_late = late.clone();
    let node = Server::start(move |request| {
        let time = if is_late.load(Ordering::SeqCst) { "0xffffffff" } else { "0x1" };
        let result = match request.json()["method"].as_str().unwrap() {
            "eth_chainId" => json!("0x2105"),
            "eth_getBlockByNumber" => json!({"number": "0x9", "timestamp": time}),
            _ => json!(format!("0x{:064}", 0)),
        };
        Reply::json(200, json!({"jsonrpc": "2.0", "id": 1, "result": result}))
    });
    scene.fuin.set_env("BASE_RPC_URL", &node.url());
    let server = seller(vec![offer()], Reply::text(500, ""));

    scene.fuin.json(&format!("x402 pay {} --writes all", server.url()));
    assert_eq!(scene.fuin.field("x402 payer", "spentTodayUsd"), "0.01");
    late.store(true, Ordering::SeqCst);
    assert_eq!(scene.fuin.field("x402 payer", "spentTodayUsd"), "0");
}

#[test]
fn a_refusal_by_the_vault_does_not_fall_back_to_base() {
    let scene = Scene::new();
    scene.grant(5).sign().pause_by(scene.world.guardian).assert_ok();
    let on_solana = Seller::honest(&scene).facilitator.terms("/", "", CENT)["accepts"][0].take();
    let server = seller(vec![offer(), on_solana], settled());

    scene.fuin.refused(&format!("x402 pay {} --writes all", server.url()), "DelegateInactive");

    assert!(payments(&server).is_empty());
}

#[test]
fn a_named_intent_or_vault_that_does_not_exist_does_not_fall_back_to_base() {
    let scene = Scene::new();
    let on_solana = Seller::honest(&scene).facilitator.terms("/", "", CENT)["accepts"][0].take();
    let absent = fuin_sdk::Pubkey::new_from_array([7; 32]);

    for offers in [vec![offer(), on_solana], vec![offer()]] {
        let server = seller(offers, settled());
        for flag in ["--intent", "--vault"] {
            let line = format!("x402 pay {} --writes all {flag} {absent}", server.url());
            scene.fuin.refused(&line, "NotFound");
        }
        assert!(payments(&server).is_empty());
    }
    scene.assert_money("0", "0", "0");
}
