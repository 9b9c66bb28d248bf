//! Payments straight from the vault, to a facilitator that allows Fuin as a smart wallet.

use fuin_sdk::SellerId;
use fuin_sdk::program::state::{Ask, CAN_PAY, CAN_TRANSFER};
use fuin_tests::server::Reply;
use fuin_tests::world::*;
use serde_json::json;

use crate::scene::Scene;
use crate::seller::{CENT, Seller};

fn pay(seller: &Seller) -> String {
    format!("x402 pay {}", seller.url("a"))
}

fn only_to_the_shop(scene: &Scene) -> Draft<'_> {
    scene.grant(5).with(|it| it.recipients = Some(vec![scene.world.shop()]))
}

#[test]
fn a_listed_recipient_is_paid_by_the_vault_itself_at_no_fee_to_the_agent() {
    let scene = Scene::new();
    let (grant, seller) = (only_to_the_shop(&scene).sign(), Seller::honest(&scene));
    let fee_money = scene.world.balance(scene.agent, SOL);

    for _ in 0..7 {
        let payment = scene.fuin.json(&pay(&seller))["payment"].take();
        assert_eq!((&payment["status"], &payment["draw"]), (&json!("settled"), &json!(null)));
        assert_eq!(payment["payer"], scene.world.vault.to_string());
    }

    scene.assert_money("0.07", "0", "0.07");
    assert_eq!(grant.remaining(), usd("4.93"));
    assert_eq!(scene.world.balance(scene.agent, SOL), fee_money);
}

#[test]
fn the_rules_of_a_payment_and_of_a_transfer_both_apply() {
    let scene = Scene::new();
    let (grant, seller) = (only_to_the_shop(&scene).sign(), Seller::honest(&scene));

    grant.update(|it| it.permissions = Some(CAN_PAY.into())).assert_ok();
    scene.fuin.refused(&pay(&seller), "AddressNotWhitelisted");
    grant.update(|it| it.permissions = Some(CAN_TRANSFER.into())).assert_ok();
    scene.fuin.refused(&pay(&seller), "PermissionDenied");
    grant.update(|it| it.permissions = Some((CAN_PAY | CAN_TRANSFER).into())).assert_ok();
    grant.update(|it| it.sellers = Some(vec![SellerId::Host("api.example".into())])).assert_ok();
    scene.fuin.refused(&pay(&seller), "SellerNotAllowed");

    assert!(seller.payments().is_empty());
    scene.assert_money("0", "0", "0");
}

#[test]
fn above_the_threshold_it_needs_the_approval_of_a_transfer() {
    let scene = Scene::new();
    let grant = only_to_the_shop(&scene).approve_above(usd("0.005")).sign();
    let seller = Seller::honest(&scene);
    scene.fuin.refused(&pay(&seller), "RequiresGuardianCosign");

    let ask = Ask::Transfer { mint: USDC.mint, amount: CENT, recipient: scene.world.shop() };
    scene.world.approve(grant.ask(ask)).assert_ok();
    scene.fuin.json(&pay(&seller));

    scene.fuin.refused(&pay(&seller), "RequiresGuardianCosign");
    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn a_host_that_the_operator_names_is_paid_so_while_the_intent_can_transfer() {
    let scene = Scene::new();
    let (grant, seller) = (scene.grant(5).sign(), Seller::honest(&scene));
    let is_drawn = || scene.fuin.json(&pay(&seller))["payment"]["draw"].is_string();
    assert!(is_drawn());

    scene.configure(r#"smart_wallet_hosts = ["127.0.0.1"]"#);
    assert!(!is_drawn());

    grant.update(|it| it.permissions = Some(CAN_PAY.into())).assert_ok();
    assert!(is_drawn());
    scene.assert_money("0.03", "0", "0.03");
}

#[test]
fn a_facilitator_that_refuses_it_costs_nothing() {
    let scene = Scene::new();
    let grant = only_to_the_shop(&scene).sign();
    let seller = Seller::new(&scene, |visit| visit.ask_again());

    let message = scene.fuin.refused(&pay(&seller), "PaymentRejected");
    scene.let_payments_lapse();
    scene.fuin.json("x402 recover");

    assert!(message.contains("smart wallet"), "{message}");
    assert_eq!(scene.fuin.field("x402 payer", "spentTodayUsd"), "0");
    assert_eq!(grant.remaining(), usd(5));
    scene.assert_money("0", "0", "0");
}

#[test]
fn a_payment_that_settled_without_an_answer_is_found_on_chain() {
    let scene = Scene::new();
    only_to_the_shop(&scene).sign();
    let seller = Seller::new(&scene, |visit| match visit.earlier {
        0 => visit.collect(Reply::hang_up()),
        _ => Reply::text(200, "goods"),
    });

    let message = scene.fuin.refused(&pay(&seller), "RequestFailed");
    scene.let_payments_lapse();

    assert!(message.contains("Paid 0.01 USDC"), "{message}");
    assert_eq!(scene.fuin.json(&pay(&seller))["body"]["untrusted"], "goods");
    scene.assert_money("0.01", "0", "0.01");
}
