//! x402's `upto` and MPP's `session`, against the sample shop and its stand-in channel program.

use std::sync::atomic::{AtomicBool, Ordering};

use fuin_demo::shop::{Pricing, Scheme, Serving, Shop};
use fuin_io::http::header::{AUTHORIZATION, HeaderMap};
use fuin_tests::server::{Reply, Request, Server};
use fuin_tests::world::*;
use serde_json::{Value, json};

use crate::scene::Scene;

pub fn open_shop(scene: &Scene) -> Serving {
    Serving::start(&scene.session(scene.agent), 0, Pricing::default()).unwrap()
}

pub fn pay(scene: &Scene, shop: &Serving, scheme: &str) -> Value {
    scene.fuin.json(&format!("x402 pay {}/weather?scheme={scheme}", shop.url))["payment"].take()
}

fn earned(scene: &Scene, payment: &Value) -> String {
    scene.world.balance(payment["payTo"].as_str().unwrap().parse().unwrap(), USDC).number()
}

fn statement(scene: &Scene) -> Value {
    scene.fuin.json(&format!("statement --vault {}", scene.world.vault))
}

/// Sells sessions. The first voucher for `/flaky` gets `failure`, and reaches the shop only if `arrives`.
fn flaky_shop(scene: &Scene, failure: fn() -> Reply, arrives: bool) -> Server {
    let (shop, has_failed) = (session_shop(scene), AtomicBool::new(false));
    Server::start(move |request| {
        let fails = request.header("authorization").is_some()
            && request.path == "/flaky"
            && !has_failed.swap(true, Ordering::SeqCst);
        if fails && !arrives {
            return failure();
        }
        let answer = empty_answer(&shop, request);
        if fails { failure() } else { answer }
    })
}

#[test]
fn a_voucher_that_may_not_have_arrived_keeps_its_channel_for_its_retry() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let shop = flaky_shop(&scene, Reply::hang_up, false);
    let line = |path: &str| format!("x402 pay {}/{path}", shop.url());
    let channel = |path: &str| scene.fuin.json(&line(path))["payment"]["channel"].take();

    let first = channel("a");
    scene.fuin.refused(&line("flaky"), "RequestFailed");

    assert_ne!(channel("a"), first);
    assert_eq!(channel("flaky"), first);
    assert_eq!(scene.fuin.field("x402 payer", "spentTodayUsd"), "0.03");
}

#[test]
fn a_voucher_that_a_later_one_has_covered_is_paid_and_does_not_end_the_session() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let shop = flaky_shop(
        &scene,
        || Reply::text(500, "").header("payment-receipt", r#"{"status":"success"}"#),
        true,
    );
    let line = |path: &str| format!("x402 pay {}/{path}", shop.url());
    let channel = |path: &str| scene.fuin.json(&line(path))["payment"]["channel"].take();

    let [first, failed, later] = ["a", "flaky", "a"].map(channel);
    scene.fuin.refused(&line("flaky"), "PaidButNotServed");

    assert_eq!([failed, later, channel("a")], [(); 3].map(|()| first.clone()));
    scene.assert_money("0.1", "0", "0");
}

#[test]
fn a_voucher_that_a_gateway_turned_away_is_not_paid_for_twice_nor_sent_after_a_pause() {
    let scene = Scene::new();
    let grant = scene.grant(5).sign();
    let shop = flaky_shop(&scene, || Reply::text(429, ""), false);
    let line = |path: &str| format!("x402 pay {}/{path}", shop.url());
    let status = |path: &str| scene.fuin.json(&line(path))["status"].take();
    assert_eq!(["a", "flaky", "a", "flaky"].map(status), [200, 429, 200, 200]);

    let seller = failing_seller(&scene, json!({}), json!({}));
    scene.fuin.json(&format!("x402 pay {}", seller.url()));
    grant.pause_by(scene.world.guardian).assert_ok();
    scene.fuin.refused(&format!("x402 pay {}", seller.url()), "DelegateInactive");
}

#[test]
fn a_minimum_deposit_is_not_locked_again_and_again() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = failing_seller(&scene, json!({}), json!({"minimumDeposit": "200000"}));
    let line = |rest: &str| format!("x402 pay {}/{rest}", seller.url());

    scene.fuin.json(&line("a"));
    scene.fuin.refused(&line("b"), "PriceAboveMax");
    scene.fuin.refused(&line("b --max 1USD"), "UnsupportedPaymentTerms");

    scene.assert_money("0.2", "0.2", "0");
}

#[test]
fn an_approval_for_one_payee_does_not_pay_a_split_to_another() {
    let scene = Scene::new();
    let (grant, other) = (scene.grant(5).approve_above(usd("0.005")).sign(), scene.world.key());
    scene.world.open(other, USDC);
    let splits =
        json!({"distributionSplits": [{"recipient": other.to_string(), "shareBps": 9_999}]});
    let seller = failing_seller(&scene, splits, json!({}));
    let payee = fuin_sdk::SellerId::Payee(scene.world.shop());
    let ask =
        fuin_sdk::program::state::Ask::PaymentTo { mint: USDC.mint, amount: 10_000, seller: payee };
    scene.world.approve(grant.ask(ask)).assert_ok();

    scene.fuin.refused(&format!("x402 pay {}", seller.url()), "RequiresGuardianCosign");

    scene.assert_money("0", "0", "0");
}

#[test]
fn different_upto_calls_at_once_are_each_paid() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let shop = open_shop(&scene);

    let line = |call| format!("x402 pay {}/weather?scheme=upto&call={call}", shop.url);
    let start =
        |call| scene.fuin.command(&line(call)).stdout(std::process::Stdio::null()).spawn().unwrap();
    for mut call in [0, 1, 2, 3].map(start) {
        assert!(call.wait().unwrap().success());
    }

    assert_eq!(scene.fuin.field("x402 payer", "spentTodayUsd"), "0.02");
}

#[test]
fn deposits_with_several_sellers_stay_within_what_may_be_drawn_ahead() {
    let scene = Scene::new();
    scene.grant(5).sign();
    scene.configure(r#"draw_ahead = "0.12USD""#);

    (0..3).for_each(|_| drop(pay(&scene, &open_shop(&scene), "session")));

    scene.assert_money("0.14", "0", "0");
}

#[test]
fn upto_pays_what_was_used_and_the_refund_goes_towards_the_next_call() {
    let scene = Scene::new();
    let (grant, shop) = (scene.grant(5).sign(), open_shop(&scene));

    let [_, payment] = [(); 2].map(|()| pay(&scene, &shop, "upto"));

    assert_eq!((&payment["status"], &payment["amount"]), (&json!("settled"), &json!("0.005")));
    assert_eq!((earned(&scene, &payment), grant.remaining()), ("0.01".into(), usd("4.985")));
    assert_eq!(scene.fuin.field("x402 payer", "spentTodayUsd"), "0.01");
    assert_eq!(scene.fuin.json("x402 recover")["returned"][0]["amount"], "0.005");
    assert_eq!(statement(&scene)["payees"][0]["usd"], "0.01");
    scene.assert_money("0.01", "0", "0");
}

#[test]
fn a_session_pays_many_calls_from_one_draw_and_the_rest_returns_to_the_vault() {
    let scene = Scene::new();
    let (grant, shop) = (scene.grant(5).sign(), open_shop(&scene));

    let payments = [(); 3].map(|()| pay(&scene, &shop, "session"));

    assert!(
        payments.iter().all(|it| it["status"] == "settled" && it["draw"] == payments[0]["draw"])
    );
    scene.assert_money("0.1", "0", "0");
    assert_eq!(scene.fuin.json("x402 payer")["unfinished"][0]["amount"], "0.07");
    let books = statement(&scene);
    assert_eq!([&books["payees"][0]["usd"], &books["drawn_unpaid"][0]["amount"]], ["0.03", "0.07"]);
    assert_eq!(books["payees"][0]["actions"], 3);
    grant.pause_by(scene.world.guardian).assert_ok();
    scene
        .fuin
        .refused(&format!("x402 pay {}/weather?scheme=session", shop.url), "DelegateInactive");

    scene.fuin.json("x402 recover");
    shop.collect();
    scene.fuin.json("x402 recover");
    assert_eq!(earned(&scene, &payments[0]), "0.03");
    scene.assert_money("0.03", "0", "0");
}

#[test]
fn a_full_session_is_followed_by_a_new_one() {
    let scene = Scene::new();
    scene.grant(5).per_action(usd("0.02")).sign();
    let shop = open_shop(&scene);

    let [first, second, third] = [(); 3].map(|()| pay(&scene, &shop, "session")["channel"].take());

    assert!(first == second && second != third);
    scene.assert_money("0.04", "0", "0");
}

/// Offers a session with these details, and fails every credential.
pub fn failing_seller(scene: &Scene, details: Value, more: Value) -> Server {
    scene.world.open(scene.world.shop(), USDC);
    let mut request = json!({
        "amount": "10000",
        "currency": "USDC",
        "recipient": scene.world.shop().to_string(),
        "methodDetails": {"network": "localnet", "gracePeriodSeconds": 60},
    });
    request["methodDetails"].as_object_mut().unwrap().extend(details.as_object().unwrap().clone());
    request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let request =
        base64::Engine::encode(&base64::prelude::BASE64_URL_SAFE_NO_PAD, request.to_string());
    let challenge = format!(
        r#"Payment id="c", realm="r", method="solana", intent="session", request="{request}""#
    );
    Server::start(move |request| match request.header("authorization") {
        Some(_) => Reply::text(500, ""),
        None => Reply::text(402, "").header("www-authenticate", &challenge),
    })
}

#[test]
fn an_opening_that_fails_is_sent_again_and_its_deposit_returns_once_it_has_lapsed() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = failing_seller(&scene, json!({}), json!({}));

    (0..2).for_each(|_| {
        assert_eq!(scene.fuin.json(&format!("x402 pay {}", seller.url()))["status"], 500)
    });
    let sent: Vec<_> = seller
        .requests()
        .iter()
        .filter_map(|it| it.header("authorization").map(str::to_owned))
        .collect();
    assert!(sent.len() == 2 && sent[0] == sent[1]);
    assert_eq!(scene.fuin.json("x402 recover")["returned"], json!([]));
    scene.let_payments_lapse();
    scene.fuin.json("x402 recover");

    assert_eq!(scene.fuin.field("x402 payer", "spentTodayUsd"), "0");
    scene.assert_money("0", "0", "0");
}

#[test]
fn a_session_that_could_cost_more_than_its_price_is_refused() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let other = scene.world.key().to_string();
    let seller_signs = json!({"voucherSigner": "operator", "operator": other});
    let pay = |seller: &Server| format!("x402 pay {}", seller.url());

    for (details, more, code) in [
        (seller_signs.clone(), json!({}), "UnsupportedPaymentTerms"),
        (json!({"channelProgram": other}), json!({}), "UnsupportedPaymentTerms"),
        (json!({"gracePeriodSeconds": 99_999_999}), json!({}), "UnsupportedPaymentTerms"),
        (json!({}), json!({"unitType": "token"}), "UnsupportedPaymentTerms"),
        (json!({}), json!({"minimumDeposit": "900000"}), "PriceAboveMax"),
    ] {
        scene.fuin.refused(&pay(&failing_seller(&scene, details, more)), code);
    }
    scene.assert_money("0", "0", "0");

    scene.configure("seller_signed_vouchers = true");
    assert_eq!(
        scene.fuin.json(&pay(&failing_seller(&scene, seller_signs, json!({}))))["status"],
        500
    );
}

fn session_shop(scene: &Scene) -> Shop {
    let pricing = Pricing { scheme: Scheme::Session, ..Pricing::default() };
    Shop::open(&scene.session(scene.agent), "", pricing).unwrap()
}

fn credential(request: &Request) -> HeaderMap {
    let given = request.header("authorization");
    HeaderMap::from_iter(given.map(|it| (AUTHORIZATION, it.parse().unwrap())))
}

/// The shop's answer for `/weather`, with no body.
fn empty_answer(shop: &Shop, request: &Request) -> Reply {
    let sale = shop.answer(&"/weather".parse().unwrap(), &credential(request));
    let (name, value) = sale.header.unwrap();
    Reply::text(sale.status, "").header(name, value)
}

#[test]
fn a_post_that_starts_a_session_is_sent_with_a_credential_only_once() {
    for takes_head in [true, false] {
        let scene = Scene::new();
        scene.grant(5).sign();
        let shop = session_shop(&scene);
        let seller = Server::start(move |request| match &*request.method {
            "HEAD" if !takes_head => Reply::text(405, ""),
            _ => empty_answer(&shop, request),
        });
        let post = || scene.fuin.json(&format!("x402 pay {} --body order", seller.url()));

        let (first, second) = (post(), post());

        let is_paid_post = |it: &&Request| it.method == "POST" && !credential(it).is_empty();
        assert_eq!(seller.requests().iter().filter(is_paid_post).count(), 2);
        assert_eq!(first["status"], if takes_head { 200 } else { 204 });
        assert_eq!(first["note"].is_null(), takes_head, "a doubtful answer says so");
        assert_eq!(second["status"], 200);
        assert_eq!(second["payment"]["channel"], first["payment"]["channel"]);
    }
}

#[test]
fn the_shop_takes_its_last_voucher_again_only_for_the_same_purchase() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let shop = std::sync::Arc::new(session_shop(&scene));
    let serving = shop.clone();
    let seller = Server::start(move |request| empty_answer(&serving, request));
    scene.fuin.json(&format!("x402 pay {}", seller.url()));

    let voucher = credential(&seller.requests().pop().unwrap());
    let status = |path: &str| shop.answer(&path.parse().unwrap(), &voucher).status;

    let paths = ["/weather", "/forecast?price=0.01", "/weather?price=0.005"];
    assert_eq!(paths.map(status), [200, 402, 402]);
}

#[test]
fn a_voucher_whose_answer_was_saved_just_before_a_crash_is_settled_by_its_retry() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let shop = open_shop(&scene);
    pay(&scene, &shop, "session");
    let line = format!("x402 pay {}/weather?scheme=session --idempotency-key k", shop.url);
    let ledger = rusqlite::Connection::open(scene.fuin.home().join("x402.db")).unwrap();

    let crash = "CREATE TRIGGER crash BEFORE UPDATE ON payments BEGIN SELECT RAISE(ABORT, ''); END";
    ledger.execute_batch(crash).unwrap();
    assert_eq!(scene.fuin.json(&line)["payment"]["status"], "pending");
    ledger.execute_batch("DROP TRIGGER crash").unwrap();

    assert_eq!(scene.fuin.json(&line)["payment"]["status"], "settled");
    assert_eq!(scene.fuin.json("x402 payer")["unfinished"].as_array().unwrap().len(), 1);
}

#[test]
fn an_intent_with_a_recipient_list_is_told_which_scheme_it_can_pay() {
    let scene = Scene::new();
    let shop = open_shop(&scene);
    scene.grant(5).with(|it| it.recipients = Some(vec![scene.world.shop()])).sign();

    let line = format!("x402 pay {}/weather?scheme=session --json", shop.url);
    let refusal = scene.fuin.command(&line).output().unwrap().stdout;

    let error = serde_json::from_slice::<Value>(&refusal).unwrap()["error"].take();
    assert_eq!(error["code"], "AddressNotWhitelisted");
    assert!(error["message"].as_str().unwrap().contains("`exact` straight from the vault"));
    scene.assert_money("0", "0", "0");
}
