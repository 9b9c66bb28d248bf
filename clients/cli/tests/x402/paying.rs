use fuin_payments::{ToolPurchase, pay_terms};
use fuin_sdk::program::state::{Ask, CAN_TRANSFER};
use fuin_tests::server::{Reply, Server};
use fuin_tests::world::*;
use serde_json::{Value, json};

use crate::scene::Scene;
use crate::seller::{CENT, Seller, demand};

#[test]
fn a_call_is_paid_from_the_vault_and_charged_to_the_budget() {
    let scene = Scene::new();
    let grant = scene.grant(5).sign();
    let seller = Seller::honest(&scene);
    let call = json!({"url": seller.url("a"), "body": {"q": 1}, "headers": {"X-Trace": "7"}});

    let reply = scene.mcp("").ok("pay_x402", call);

    assert_eq!((&reply["status"], &reply["body"]), (&json!(200), &json!({"untrusted": "goods"})));
    assert_eq!(reply["payment"]["status"], "settled");
    let signature = reply["signature"].as_str().unwrap().parse().unwrap();
    assert!(scene.world.client.chain().transaction(&signature).unwrap().is_some());
    let paid = seller.server.requests().pop().unwrap();
    assert_eq!(
        (&*paid.method, paid.json(), paid.header("x-trace")),
        ("POST", json!({"q": 1}), Some("7"))
    );
    assert_eq!(grant.remaining(), usd("4.99"));
    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn a_key_returns_the_first_answer_and_any_other_call_pays_again() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::honest(&scene);
    let mut mcp = scene.mcp("");
    let call = |key: Option<&str>| json!({"url": seller.url("a"), "idempotency_key": key});

    let [first, repeat] = [(); 2].map(|()| mcp.ok("pay_x402", call(Some("one"))));
    assert_eq!((&first["duplicate"], &repeat["duplicate"]), (&json!(false), &json!(true)));
    assert_eq!((&first["signature"], &first["body"]), (&repeat["signature"], &repeat["body"]));
    mcp.ok("pay_x402", call(Some("two")));
    scene.assert_money("0.02", "0", "0.02");

    scene.world.warp(HOUR);
    assert_eq!(mcp.ok("pay_x402", call(Some("one")))["duplicate"], true);
    assert_eq!(mcp.ok("pay_x402", call(None))["duplicate"], false);
    let other = json!({"url": seller.url("b"), "idempotency_key": "one"});
    mcp.refused("pay_x402", other, "IdempotencyKeyReused");
    scene.assert_money("0.03", "0", "0.03");
}

#[test]
fn the_program_refuses_what_the_intent_does_not_allow() {
    let scene = Scene::new();
    let grant = scene.grant(5).per_action(usd("0.02")).sign();
    let seller = Seller::honest(&scene);
    let pay = |price: u64| format!("x402 pay {}", seller.url(format!("?price={price}")));

    scene.fuin.refused(&pay(3 * CENT), "PerTxLimitExceeded");
    grant.update(|it| it.recipients = Some(vec![scene.world.guardian])).assert_ok();
    scene.fuin.refused(&pay(CENT), "AddressNotWhitelisted");
    grant.update(|it| it.permissions = Some(CAN_TRANSFER.into())).assert_ok();
    scene.fuin.refused(&pay(CENT), "PermissionDenied");

    assert!(seller.payments().is_empty());
    assert_eq!(scene.fuin.field("x402 payer", "spentTodayUsd"), "0");
    scene.assert_money("0", "0", "0");
}

#[test]
fn a_price_above_the_threshold_is_paid_once_the_guardian_approves() {
    let scene = Scene::new();
    let grant = scene.grant(5).approve_above(usd("0.005")).sign();
    let seller = Seller::honest(&scene);
    let pay = format!("x402 pay {}", seller.url("a"));

    scene.fuin.refused(&pay, "RequiresGuardianCosign");
    scene.world.approve(grant.ask(Ask::Payment { mint: USDC.mint, amount: CENT })).assert_ok();
    scene.fuin.json(&pay);

    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn terms_are_checked_before_anything_is_drawn() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let sound = Seller::honest(&scene).facilitator.terms("/", "Goods", CENT);
    let stranger = scene.world.key().to_string();
    let with_fee = scene.world.token_with_fee(100).mint.to_string();

    for (field, value, code) in [
        ("scheme", json!("barter"), "UnsupportedPaymentTerms"),
        ("network", json!("eip155:1"), "UnsupportedPaymentTerms"),
        ("asset", json!(stranger), "AssetNotListed"),
        ("asset", json!(SOL.mint.to_string()), "UnsupportedPaymentTerms"),
        ("asset", json!(with_fee), "UnsupportedPaymentTerms"),
        ("payTo", json!(stranger), "UnsupportedPaymentTerms"),
        ("extra", json!({"feePayer": scene.agent.to_string()}), "UnsupportedPaymentTerms"),
        ("amount", json!("0.01"), "InvalidPaymentTerms"),
        ("amount", json!(u64::MAX.to_string()), "PerCallCeilingExceeded"),
    ] {
        let mut terms = sound.clone();
        terms["accepts"][0][field] = value;
        let server = Server::start(move |_| demand(terms.clone()));
        scene.fuin.refused(&format!("x402 pay {}", server.url()), code);
        assert_eq!(server.requests().len(), 1);
    }
    scene.assert_money("0", "0", "0");
}

#[test]
fn a_free_url_costs_nothing_and_its_content_stays_data() {
    let scene = Scene::new();
    let image = Reply::text(200, [0xff, 0]).header("content-type", "image/png");
    let missing = || Reply::text(404, "gone");
    let server = Server::script([Reply::text(200, "a\u{1b}[2Jb"), image, missing(), missing()]);
    let mut mcp = scene.mcp("");
    let call = json!({"url": server.url()});

    let text = mcp.ok("pay_x402", call.clone());
    assert_eq!((&text["body"]["untrusted"], &text["payment"]), (&json!("a[2Jb"), &Value::Null));
    assert_eq!(mcp.ok("pay_x402", call.clone())["bodyBase64"], "/wA=");
    assert_eq!(mcp.ok("pay_x402", call)["status"], 404);
    mcp.refused("pay_x402", json!({"url": server.url(), "failOnHttpError": true}), "HttpError");
}

#[test]
fn terms_from_an_mcp_tool_are_paid_once_under_the_same_limits() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let (facilitator, session) = (Seller::honest(&scene).facilitator, scene.session(scene.agent));
    let url = "https://tools.example/".parse().unwrap();
    let buy = |terms: Value| {
        let idempotency_key = (terms["accepts"][0]["amount"] == "10000").then_some("k");
        let request = json!(["search", terms["accepts"][0]["amount"]]);
        let purchase =
            ToolPurchase { terms, request, url: Some(&url), max_usd: None, idempotency_key };
        pay_terms(&session, purchase, |payment| {
            Ok(
                json!({"content": [], "_meta": {"x402/payment-response": facilitator.settle(payment, CENT)}}),
            )
        })
    };
    let terms = |price| facilitator.terms("mcp://tool/search", "Search", price);
    let mut on_mainnet = terms(2 * CENT);
    on_mainnet["accepts"][0]["network"] = json!("solana");

    assert!(!buy(terms(CENT)).unwrap().duplicate);
    assert!(buy(terms(CENT)).unwrap().duplicate);
    assert_eq!(buy(terms(11 * CENT)).err().unwrap().code.as_str(), "PriceAboveMax");
    assert!(
        buy(on_mainnet)
            .err()
            .unwrap()
            .message
            .contains("on solana, and the vault is on solana:sandbox")
    );
    scene.assert_money("0.01", "0", "0.01");
}
