use std::process::Stdio;
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Instant;

use fuin_payments::{PayArgs, pay};
use fuin_tests::dice::Dice;
use fuin_tests::server::Reply;
use fuin_tests::world::*;
use serde_json::json;

use crate::scene::Scene;
use crate::seller::{CENT, Seller, with_receipt};

fn goods() -> Reply {
    Reply::text(200, "goods")
}

fn pay_line(seller: &Seller, path: &str) -> String {
    format!("x402 pay {}", seller.url(path))
}

/// Stops a payment dead at the step whose message starts with `step`.
fn crash_at(scene: &Scene, step: &'static str, url: String) {
    let die = move |now: fuin_session::Progress| assert!(!now.message.starts_with(step));
    let session = scene.session(scene.agent).with_progress(die);
    let crashed = thread::spawn(move || pay(&session, PayArgs { url, ..PayArgs::default() }));
    assert!(crashed.join().is_err());
}

/// Fails its first payment without collecting it.
fn failing_once(scene: &Scene) -> Seller {
    Seller::new(scene, |visit| match visit.earlier {
        0 => Reply::text(500, "oops"),
        _ => visit.collect(goods()),
    })
}

#[test]
fn a_receipt_that_names_an_earlier_payment_proves_nothing() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let honest = Seller::honest(&scene);
    let first = scene.fuin.json(&format!("x402 pay {}", honest.url("a")));
    let receipt = json!({"success": true, "transaction": first["payment"]["transaction"]});
    let seller = Seller::new(&scene, move |_| with_receipt(Reply::text(200, ""), receipt.clone()));

    let second = scene.fuin.json(&format!("x402 pay {}", seller.url("a")));

    assert_eq!(second["payment"]["status"], "pending");
    scene.assert_money("0.02", "0.01", "0.01");
}

#[test]
fn after_a_crash_between_draw_and_payment_the_retry_uses_the_draw() {
    let scene = Scene::new();
    let grant = scene.grant(5).uses(1).sign();
    let seller = Seller::honest(&scene);

    crash_at(&scene, "Signing", seller.url("a"));
    scene.assert_money("0.01", "0.01", "0");
    let reply = scene.fuin.json(&pay_line(&seller, "a"));

    assert_eq!(reply["payment"]["reusedDraw"], true);
    assert_eq!(grant.remaining(), usd("4.99"));
    assert_eq!(scene.fuin.field("x402 payer", "spentTodayUsd"), "0.01");
    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn a_draw_that_no_retry_wants_goes_back_and_the_agents_own_money_stays() {
    let scene = Scene::new();
    scene.grant(5).sign();
    scene.world.fund(scene.agent, usdc(3));
    let seller = Seller::honest(&scene);

    crash_at(&scene, "Signing", seller.url("a"));
    assert_eq!(scene.fuin.json("x402 recover")["returned"][0]["amount"], "0.01");
    assert_eq!(scene.fuin.json("x402 recover")["returned"], json!([]));

    scene.assert_money("0", "3", "0");
}

#[test]
fn a_500_before_settlement_is_retried_with_the_same_payment() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = failing_once(&scene);

    let failed = scene.fuin.json(&pay_line(&seller, "a"));
    assert_eq!((&failed["status"], &failed["payment"]["status"]), (&json!(500), &json!("pending")));
    assert_eq!(scene.fuin.json(&pay_line(&seller, "a --max 1USD"))["status"], 200);

    assert_eq!((seller.payments().len(), seller.distinct_payments()), (2, 1));
    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn a_500_or_a_broken_line_after_settlement_is_found_on_chain_and_not_paid_again() {
    for failure in [Reply::text(500, "oops"), Reply::hang_up()] {
        let scene = Scene::new();
        scene.grant(5).sign();
        let seller = Seller::new(&scene, move |visit| {
            let settled = visit.collect(goods());
            if visit.earlier == 0 { failure.clone() } else { settled }
        });
        let line = pay_line(&seller, "a --fail --idempotency-key k");

        let error = scene.fuin.outcome(&line).unwrap_err();
        assert!(error["message"].as_str().unwrap().contains("Paid 0.01 USDC"), "{error}");
        assert!(error["signature"].is_string());
        scene.let_payments_lapse();
        scene.fuin.refused(&line, "PaidButNotServed");
        scene.fuin.json("x402 recover");

        assert_eq!(seller.distinct_payments(), 1);
        scene.assert_money("0.01", "0", "0.01");
    }
}

#[test]
fn money_for_a_pending_settlement_is_neither_reused_nor_returned() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let pending = json!({"success": false, "errorReason": "settlement_pending"});
    let slow = Seller::new(&scene, move |_| with_receipt(Reply::text(402, "{}"), pending.clone()));

    scene.fuin.refused(&pay_line(&slow, "a"), "SettlementPending");
    scene.fuin.refused(&pay_line(&slow, "a"), "SettlementPending");
    assert_eq!(scene.fuin.json("x402 recover")["pending"][0]["status"], "pending");
    scene.fuin.json(&pay_line(&Seller::honest(&scene), "b"));
    scene.assert_money("0.02", "0.01", "0.01");

    assert!(slow.facilitator.settle(&slow.payments()[0], CENT).success);
    scene.let_payments_lapse();
    assert_eq!(scene.fuin.json("x402 recover")["settled"][0]["amount"], "0.01");
    assert_eq!(slow.distinct_payments(), 1);
    scene.assert_money("0.02", "0", "0.02");
}

#[test]
fn a_receipt_is_not_believed_and_what_is_never_collected_goes_back() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::new(&scene, |_| with_receipt(goods(), json!({"success": true})));

    assert_eq!(scene.fuin.json(&pay_line(&seller, "a"))["payment"]["status"], "pending");
    scene.let_payments_lapse();
    scene.fuin.json("x402 recover");

    assert!(!seller.facilitator.settle(&seller.payments()[0], CENT).success);
    assert_eq!(scene.fuin.field("x402 payer", "spentTodayUsd"), "0");
    scene.assert_money("0", "0", "0");
}

#[test]
fn a_lapsed_draw_pays_an_equal_price_only_and_goes_back_by_itself_after_an_hour() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let (broken, honest) = (Seller::new(&scene, |_| Reply::text(500, "")), Seller::honest(&scene));
    scene.fuin.json(&pay_line(&broken, "a"));
    scene.fuin.json(&pay_line(&broken, "b"));
    scene.let_payments_lapse();

    assert_eq!(scene.fuin.json(&pay_line(&honest, "?price=20000"))["payment"]["reusedDraw"], false);
    assert_eq!(scene.fuin.json(&pay_line(&honest, "c"))["payment"]["reusedDraw"], true);
    scene.assert_money("0.04", "0.01", "0.03");

    scene.world.warp(2 * HOUR);
    scene.fuin.json(&pay_line(&honest, "?price=20000"));
    scene.assert_money("0.05", "0", "0.05");
}

#[test]
fn a_paused_agent_cannot_pay_from_an_old_draw() {
    let scene = Scene::new();
    let grant = scene.grant(5).sign();
    let seller = failing_once(&scene);
    scene.fuin.json(&pay_line(&seller, "a"));
    grant.pause_by(scene.world.guardian).assert_ok();
    scene.let_payments_lapse();

    scene.fuin.refused(&pay_line(&seller, "a"), "DelegateInactive");

    scene.assert_money("0", "0", "0");
}

#[test]
fn a_process_killed_while_the_seller_holds_its_payment_resumes_it() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let ((arrived, arrival), (killed, kill)) = (mpsc::channel(), mpsc::channel::<()>());
    let kill = Mutex::new(kill);
    let seller = Seller::new(&scene, move |visit| match visit.earlier {
        0 => {
            arrived.send(()).unwrap();
            kill.lock().unwrap().recv().unwrap_err();
            Reply::hang_up()
        }
        _ => visit.collect(goods()),
    });

    let mut first = scene.fuin.command(&pay_line(&seller, "a")).spawn().unwrap();
    arrival.recv().unwrap();
    first.kill().and_then(|()| first.wait()).unwrap();
    drop(killed);
    assert_eq!(scene.fuin.json(&pay_line(&seller, "a"))["status"], 200);

    assert_eq!(seller.distinct_payments(), 1);
    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn calls_killed_at_random_moments_and_repeated_pay_once_each() {
    let scene = Scene::new();
    let grant = scene.grant(5).sign();
    let seller = Seller::honest(&scene);
    scene.configure("draw_ahead = \"0USD\"");
    let line = |call: u32| pay_line(&seller, &format!("a --idempotency-key {call}"));
    let started = Instant::now();
    scene.fuin.json(&line(0));
    let (usual, mut dice) = (started.elapsed(), Dice::new(402));

    for call in 1..20 {
        let mut doomed = scene.fuin.command(&line(call)).stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(usual * dice.within(0..100) as u32 / 100);
        doomed.kill().and_then(|()| doomed.wait()).unwrap();
        if let Err(error) = scene.fuin.outcome(&line(call)) {
            assert_eq!(error["code"], "PaidButNotServed", "{error}");
        }
    }

    assert_eq!(grant.remaining(), usd("4.80"));
    scene.assert_money("0.2", "0", "0.2");
}
