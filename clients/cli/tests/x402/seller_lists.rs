use fuin_sdk::{SellerId, program::state::Ask};
use fuin_tests::world::*;
use serde_json::json;

use crate::scene::Scene;
use crate::seller::{CENT, Seller};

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
