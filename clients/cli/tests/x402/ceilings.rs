use std::thread;

use fuin_tests::server::Reply;
use serde_json::json;

use crate::scene::Scene;
use crate::seller::{CENT, Seller};

#[test]
fn a_model_can_lower_the_operators_ceiling_and_never_raise_it() {
    let scene = Scene::new();
    scene.grant(5_000).sign();
    let seller = Seller::honest(&scene);
    let mut mcp = scene.mcp("");
    let call = |cents: u64, max| json!({"url": seller.url(format!("?price={}", cents * CENT)), "maxUsd": max});

    mcp.refused("pay_x402", call(101, json!(1000)), "PerCallCeilingExceeded");
    mcp.refused("pay_x402", call(11, json!(null)), "PriceAboveMax");
    mcp.refused("pay_x402", call(1, json!(0)), "PriceAboveMax");
    mcp.refused("pay_x402", call(1, json!(-1)), "InvalidAmount");
    scene.assert_money("0", "0", "0");
    mcp.ok("pay_x402", call(100, json!(1000)));
    mcp.ok("pay_x402", call(29, json!(0.29)));

    scene.configure("max_per_call = \"$0.05\"");
    mcp.refused("pay_x402", call(6, json!("$1")), "PerCallCeilingExceeded");
    scene.assert_money("1.29", "0", "1.29");
}

#[test]
fn five_hundred_calls_from_four_processes_stop_at_the_daily_ceiling() {
    let scene = Scene::new();
    scene.grant(5_000).sign();
    scene.configure("max_per_day = \"0.255 usd\"\ndraw_ahead = \"0USD\"");
    let seller = Seller::honest(&scene);

    thread::scope(|scope| {
        for process in 0..4 {
            let (mut mcp, seller) = (scene.mcp(""), &seller);
            scope.spawn(move || {
                for call in 0..125 {
                    let arguments =
                        json!({"url": seller.url(process * 1000 + call), "maxUsd": 1000});
                    let outcome = mcp.call("pay_x402", arguments);
                    assert!(
                        matches!(outcome.code(), None | Some("DailyCeilingExceeded")),
                        "{outcome:?}"
                    );
                }
            });
        }
    });

    assert_eq!(seller.payments().len(), 25);
    scene.assert_money("0.25", "0", "0.25");
    let message =
        scene.fuin.refused(&format!("x402 pay {}", seller.url("a")), "DailyCeilingExceeded");
    assert!(message.contains("$0.005 of $0.255 is left until 00:00 UTC"), "{message}");
}

#[test]
fn the_daily_ceiling_is_each_agents_own_with_its_sub_agents_and_follows_the_sandboxs_clock() {
    let scene = Scene::new();
    for line in ["init", "key new a", "key new b"] {
        scene.fuin.json(line);
    }
    scene.configure("max_per_day = \"0.01USD\"");
    let grant = |key| format!("intent sign --agent {key} --budget 5USD --expires 9d --can pay");
    scene.fuin.json(&grant("a"));
    assert!(scene.fuin.text(&grant("b")).contains("up to $1.00 a call and $0.01 a day"));
    let seller = Seller::honest(&scene);
    let pay = |key: &str| format!("x402 pay {} --key {key}", seller.url("a"));

    scene.fuin.json(&pay("a"));
    scene.fuin.refused(&pay("a"), "DailyCeilingExceeded");
    scene.fuin.json("intent derive --key a --agent scout --budget 1USD");
    let as_scout = json!({"url": seller.url("a"), "as": "scout"});
    scene.mcp("--key a").refused("pay_x402", as_scout, "DailyCeilingExceeded");
    scene.fuin.json(&pay("b"));

    scene.world.warp(fuin_tests::world::DAY);
    scene.fuin.json(&pay("a"));
}

#[test]
fn one_call_made_by_many_processes_at_once_pays_once() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::honest(&scene);
    let pay = || scene.fuin.json(&format!("x402 pay {} --idempotency-key k", seller.url("a")));

    let replies =
        thread::scope(|scope| [(); 6].map(|()| scope.spawn(pay)).map(|it| it.join().unwrap()));

    assert_eq!(replies.iter().filter(|reply| reply["duplicate"] == false).count(), 1);
    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn a_seller_that_takes_the_money_and_asks_again_is_not_paid_again() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::new(&scene, |visit| visit.collect(visit.ask_again()));

    for _ in 0..3 {
        scene.fuin.refused(&format!("x402 pay {}", seller.url("a")), "PaidButNotServed");
    }

    assert_eq!(seller.distinct_payments(), 1);
    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn a_redirect_after_payment_to_another_paywall_is_not_paid() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let second = Seller::honest(&scene);
    let onward = Reply::text(307, "").header("location", second.url("more"));
    let first = Seller::new(&scene, move |visit| visit.collect(onward.clone()));

    scene.fuin.refused(&format!("x402 pay {}", first.url("a")), "PaidButNotServed");

    assert_eq!((second.server.requests().len(), second.payments().len()), (1, 0));
    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn a_mistyped_setting_stops_payments() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::honest(&scene);

    for setting in ["max_per_dya = \"1USD\"", "max_per_day = 5", "allow_hosts = [\"http://a.lan\"]"]
    {
        scene.configure(setting);
        scene.fuin.refused(&format!("x402 pay {}", seller.url("a")), "InvalidConfig");
    }
    assert!(seller.server.requests().is_empty());
}
