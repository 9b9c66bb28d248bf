use fuin_sdk::{SellerId, program::state::Ask};
use fuin_tests::server::{Reply, Server};
use fuin_tests::world::*;
use serde_json::json;

use crate::scene::Scene;
use crate::seller::{CENT, Seller, demand, payments};

fn host(seller: &Seller) -> SellerId {
    SellerId::Host(seller.server.url().replace("http://", ""))
}

fn pay(seller: &Seller) -> String {
    format!("x402 pay {}", seller.url("a"))
}

#[test]
fn only_a_listed_host_or_payee_is_paid() {
    let scene = Scene::new();
    let (listed, other) = (Seller::honest(&scene), Seller::honest(&scene));
    let grant = scene.grant(5).with(|it| it.sellers = Some(vec![host(&listed)])).sign();

    scene.fuin.refused(&pay(&other), "SellerNotAllowed");
    let quote = scene.fuin.json(&format!("x402 quote {}", other.url("a")));
    assert_eq!(quote["accepts"][0]["obstacle"]["code"], "SellerNotAllowed");
    scene.assert_money("0", "0", "0");

    scene.fuin.json(&pay(&listed));
    grant.update(|it| it.sellers = Some(vec![SellerId::Payee(scene.world.shop())])).assert_ok();
    scene.fuin.json(&pay(&other));
    scene.assert_money("0.02", "0", "0.02");
}

#[test]
fn a_new_seller_list_binds_money_that_was_drawn_ahead() {
    let scene = Scene::new();
    let (grant, seller) = (scene.grant(100).sign(), Seller::honest(&scene));
    (0..6).for_each(|_| drop(scene.fuin.json(&pay(&seller))));

    grant.update(|it| it.sellers = Some(vec![SellerId::Host("api.example".into())])).assert_ok();

    scene.fuin.refused(&pay(&seller), "SellerNotAllowed");
    scene.assert_money("0.11", "0.05", "0.06");
}

#[test]
fn an_approval_pays_only_the_seller_that_it_names() {
    let scene = Scene::new();
    let grant = scene.grant(5).approve_above(usd("0.005")).sign();
    let (named, other) = (Seller::honest(&scene), Seller::honest(&scene));
    let ask = Ask::PaymentTo { mint: USDC.mint, amount: CENT, seller: host(&named) };
    scene.world.approve(grant.ask(ask)).assert_ok();

    scene.fuin.refused(&pay(&other), "RequiresGuardianCosign");
    scene.fuin.json(&pay(&named));

    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn spendguard_judges_the_seller_too() {
    let scene = Scene::new();
    scene.grant(5).with(|it| it.sellers = Some(vec![SellerId::Host("api.example".into())])).sign();
    let (mut mcp, payee) = (scene.mcp(""), Seller::honest(&scene));
    let mut decision = |url: &str| {
        let shop = scene.world.shop().to_string();
        let spend =
            json!({"kind": "x402", "recipient": shop, "amount": "1", "asset": "USDC", "url": url});
        mcp.ok("evaluate_spend", spend)["decision"].take()
    };

    assert_eq!(
        [decision("https://API.example/v1"), decision(&payee.url(""))],
        ["APPROVE", "BLOCK"]
    );
}

#[test]
fn an_unlisted_offer_leaves_a_listed_one_to_be_paid_but_not_one_on_base() {
    let scene = Scene::new();
    let terms = Seller::honest(&scene).facilitator.terms("/", "", CENT);
    let (listed, stranger) = (terms["accepts"][0].clone(), scene.world.key());
    scene.world.open(stranger, USDC);
    scene.grant(5).with(|it| it.sellers = Some(vec![SellerId::Payee(scene.world.shop())])).sign();
    let mut unlisted = listed.clone();
    (unlisted["payTo"], unlisted["amount"]) = (json!(stranger.to_string()), json!("1"));
    let on_base = json!({
        "scheme": "exact",
        "network": "eip155:84532",
        "amount": "1",
        "asset": "0x036CbD53842c5426634e7929541eC2318f3dCF7e",
        "payTo": "0x1111111111111111111111111111111111111111",
        "maxTimeoutSeconds": 60,
        "extra": {"name": "USDC", "version": "2"},
    });
    let offering = |accepts| {
        let mut terms = terms.clone();
        terms["accepts"] = accepts;
        Server::start(move |request| match request.header("payment-signature") {
            Some(_) => Reply::text(200, "goods"),
            None => demand(terms.clone()),
        })
    };
    let pay = |seller: &Server| format!("x402 pay {} --writes all", seller.url());

    let seller = offering(json!([unlisted, on_base]));
    scene.fuin.refused(&pay(&seller), "SellerNotAllowed");
    assert!(payments(&seller).is_empty());
    scene.assert_money("0", "0", "0");

    let paid = scene.fuin.json(&pay(&offering(json!([unlisted, on_base, listed]))));
    assert_eq!(paid["payment"]["payTo"], listed["payTo"]);
    assert_eq!(scene.fuin.json(&pay(&offering(json!([on_base]))))["status"], 200);
}
