use std::collections::HashSet;
use std::time::{Duration, Instant};

use fuin_payments::proxy::{Options, Proxy};
use fuin_sdk::program::state::CAN_PAY;
use fuin_tests::agent::Agent;
use fuin_tests::world::*;
use serde_json::json;

use crate::scene::Scene;
use crate::seller::Seller;

/// Makes `calls` calls at a cent, and returns how many draws paid for them.
fn draws_for(mcp: &mut Agent, seller: &Seller, calls: usize) -> usize {
    let mut pay = |_| mcp.ok("pay_x402", json!({"url": seller.url("a")}))["payment"]["draw"].take();
    (0..calls).map(&mut pay).collect::<HashSet<_>>().len()
}

#[test]
fn steady_calls_share_draws_and_what_is_left_goes_back_when_idle() {
    let scene = Scene::new();
    scene.grant(100).sign();
    let (seller, mut mcp) = (Seller::honest(&scene), scene.mcp(""));

    assert_eq!(draws_for(&mut mcp, &seller, 5), 5);
    scene.assert_money("0.05", "0", "0.05");
    assert_eq!(draws_for(&mut mcp, &seller, 36), 4);
    scene.assert_money("0.66", "0.25", "0.41");

    scene.world.warp(2 * HOUR);
    mcp.ok("pay_x402", json!({"url": seller.url("?price=300000"), "maxUsd": 1}));
    scene.assert_money("0.71", "0", "0.71");
}

#[test]
fn what_is_drawn_ahead_stays_within_each_limit() {
    type Limit = fn(Draft) -> Draft;
    let cases: [(Limit, &str, &str); 5] = [
        (|grant| grant.per_action(usd("0.03")), "", "0.03"),
        (|grant| grant.approve_above(usd("0.02")), "", "0.02"),
        (|grant| grant.per_day(usd("0.5")), "", "0.04"),
        (|grant| grant.uses(100), "", "0"),
        (|grant| grant, "draw_ahead = \"0USD\"", "0"),
    ];
    for (limit, setting, held) in cases {
        let scene = Scene::new();
        limit(scene.grant(100)).sign();
        scene.configure(setting);

        draws_for(&mut scene.mcp(""), &Seller::honest(&scene), 6);

        assert_eq!(scene.money()[1].number(), held);
    }
}

#[test]
fn a_small_budget_can_be_spent_to_its_last_cent() {
    let scene = Scene::new();
    scene.world.root(usd("0.3")).held_by(scene.agent).can(CAN_PAY).sign();
    let (seller, mut mcp) = (Seller::honest(&scene), scene.mcp(""));

    draws_for(&mut mcp, &seller, 30);

    mcp.refused("pay_x402", json!({"url": seller.url("a")}), "IntentBudgetExceeded");
    scene.assert_money("0.3", "0", "0.3");
}

#[test]
fn money_drawn_ahead_obeys_the_guardian_at_once() {
    let scene = Scene::new();
    let grant = scene.grant(100).sign();
    let (seller, mut mcp) = (Seller::honest(&scene), scene.mcp(""));
    let call = json!({"url": seller.url("a")});
    draws_for(&mut mcp, &seller, 6);

    grant.update(|it| it.max_uses = Some(7)).assert_ok();
    mcp.refused("pay_x402", call.clone(), "MaxUsesExceeded");
    scene.assert_money("0.11", "0.05", "0.06");
    grant.pause_by(scene.world.guardian).assert_ok();
    mcp.refused("pay_x402", call, "DelegateInactive");
    scene.assert_money("0.06", "0", "0.06");
}

#[test]
fn a_statement_counts_only_what_the_seller_got_and_does_without_the_ledger() {
    let scene = Scene::new();
    scene.grant(100).sign();
    let (seller, mut mcp) = (Seller::honest(&scene), scene.mcp(""));
    let statement = || scene.fuin.json(&format!("statement --vault {}", scene.world.vault));
    draws_for(&mut mcp, &seller, 7);
    drop(mcp);
    assert_eq!(statement()["payees"][0]["usd"], "0.07");
    assert_eq!(statement()["payees"][0]["actions"], 7);
    assert_eq!(statement()["drawn_unpaid"][0]["amount"], "0.04");

    scene.fuin.json("x402 recover");
    assert_eq!(statement()["payees"][0]["usd"], "0.07");

    fuin_io::sqlite::remove(&scene.fuin.home().join("x402.db")).unwrap();
    assert_eq!(statement()["payees"][0]["usd"], "0.07");
}

#[test]
fn a_restarted_server_returns_idle_money_without_being_called() {
    for is_proxy in [false, true] {
        let scene = Scene::new();
        scene.grant(100).sign();
        draws_for(&mut scene.mcp(""), &Seller::honest(&scene), 6);
        scene.assert_money("0.11", "0.05", "0.06");
        scene.world.warp(2 * HOUR);

        let start = || Proxy::start(&scene.session(scene.agent), Options::default()).unwrap();
        let _server = (is_proxy.then(start), (!is_proxy).then(|| scene.mcp("")));

        let deadline = Instant::now() + Duration::from_secs(30);
        while scene.money()[1].units > 0 && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
        }
        scene.assert_money("0.06", "0", "0.06");
    }
}
