//! Which calls are the same call.

use fuin_tests::server::Reply;
use fuin_tests::wire::{Wire, call};
use fuin_tests::world::{DAY, HOUR};
use serde_json::json;

use crate::scene::Scene;
use crate::seller::Seller;

#[test]
fn a_404_that_the_chain_shows_paid_is_an_answer_without_a_receipt() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::new(&scene, |visit| {
        visit.collect(Reply::text(200, ""));
        Reply::text(404, "")
    });

    for _ in 0..2 {
        assert_eq!(scene.fuin.json(&format!("x402 pay {}", seller.url("a")))["status"], 404);
    }

    scene.assert_money("0.02", "0", "0.02");
}

#[test]
fn polling_pays_each_time_and_never_gets_a_stale_answer() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::new(&scene, |it| it.collect(Reply::text(200, it.earlier.to_string())));
    let poll =
        || scene.fuin.json(&format!("x402 pay {}", seller.url("a")))["body"]["untrusted"].take();

    assert_eq!([poll(), poll(), poll()], ["0", "1", "2"]);
    scene.assert_money("0.03", "0", "0.03");
}

#[test]
fn a_paid_call_that_failed_is_seen_through_however_much_later() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::new(&scene, |visit| match visit.earlier {
        0 => visit.collect(Reply::text(500, "oops")),
        1 => Reply::text(503, "busy"),
        2 => Reply::text(200, "late"),
        _ => visit.collect(Reply::text(200, "new")),
    });
    let pay =
        || scene.fuin.json(&format!("x402 pay {}", seller.url("a")))["body"]["untrusted"].take();

    for expected in ["oops", "busy", "late"] {
        assert_eq!(pay(), expected);
        scene.assert_money("0.01", "0", "0.01");
        scene.world.warp(HOUR);
    }
    assert_eq!(pay(), "new");
    scene.assert_money("0.02", "0", "0.02");
}

#[test]
fn a_charged_404_is_an_answer_even_when_it_is_made_an_error() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::new(&scene, |visit| match visit.earlier {
        0 => visit.collect(Reply::text(404, "not yet")),
        _ => visit.collect(Reply::text(200, "ready")),
    });
    let line = format!("x402 pay {} --fail", seller.url("a"));

    scene.fuin.refused(&line, "HttpError");

    assert_eq!(scene.fuin.json(&line)["body"]["untrusted"], "ready");
}

#[cfg(target_os = "linux")]
#[test]
fn an_answer_that_could_not_be_printed_goes_to_the_next_identical_call() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::honest(&scene);
    let line = format!("x402 pay {}", seller.url("a"));
    let full = std::fs::File::create("/dev/full").unwrap();

    assert!(!scene.fuin.command(&line).stdout(full).output().unwrap().status.success());
    scene.world.warp(HOUR);
    let reply = scene.fuin.json(&line);

    assert!(reply["duplicate"] == true && reply["body"]["untrusted"] == "goods");
    scene.assert_money("0.01", "0", "0.01");
}

#[cfg(target_os = "linux")]
#[test]
fn a_paid_error_that_could_not_be_printed_goes_to_the_next_identical_call() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::new(&scene, |visit| visit.collect(Reply::text(404, "none")));
    let line = format!("x402 pay {} --fail", seller.url("a"));
    let full = std::fs::File::create("/dev/full").unwrap();

    assert!(!scene.fuin.command(&line).stderr(full).output().unwrap().status.success());
    scene.fuin.refused(&line, "HttpError");
    scene.assert_money("0.01", "0", "0.01");

    scene.fuin.refused(&line, "HttpError");
    scene.assert_money("0.02", "0", "0.02");
}

#[test]
fn a_paid_error_whose_cancellation_crossed_it_goes_to_the_next_identical_call() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::new(&scene, |visit| visit.collect(Reply::text(404, "none")));
    let mut wire = Wire::initialized(&mut scene.fuin.command("mcp"), "2025-06-18");
    let pay = |wire: &mut Wire, id| {
        let args = json!({"url": seller.url("a"), "failOnHttpError": true});
        let reply = wire.ask(call(id, "pay_x402", args));
        assert_eq!(reply["result"]["structuredContent"]["error"]["code"], "HttpError", "{reply}");
    };

    pay(&mut wire, 1);
    let method = "notifications/cancelled";
    wire.send(json!({"jsonrpc": "2.0", "method": method, "params": {"requestId": 1}}));
    pay(&mut wire, 2);
    scene.assert_money("0.01", "0", "0.01");

    pay(&mut wire, 3);
    scene.assert_money("0.02", "0", "0.02");
}

#[test]
fn a_key_pays_once_after_its_answer_has_expired() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::honest(&scene);
    let line = format!("x402 pay {} --idempotency-key k", seller.url("a"));
    scene.fuin.json(&line);
    scene.world.warp(2 * DAY);

    (0..2).for_each(|_| drop(scene.fuin.refused(&line, "AlreadyPaid")));
    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn a_lost_or_emptied_ledger_is_noticed_and_pays_nothing_twice() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::honest(&scene);
    let pay = |key: &str| format!("x402 pay {} --idempotency-key {key}", seller.url("a"));
    let ledger = scene.fuin.home().join("x402.db");
    let id = scene.fuin.field(&pay("first"), "savedAs");
    assert_eq!(scene.fuin.json("x402 reset --yes")["reset"], false);

    std::fs::write(&ledger, "").unwrap();
    assert!(scene.fuin.refused(&pay("second"), "Database").contains("emptied"));
    std::fs::remove_file(&ledger).unwrap();
    scene.fuin.refused(&pay("second"), "PaymentLedgerLost");
    let doctor = scene.fuin.command("doctor").output().unwrap();
    assert!(!doctor.status.success());
    assert!(String::from_utf8_lossy(&doctor.stdout).contains("x402.db is missing"));

    assert_eq!(scene.fuin.json("x402 reset --yes")["reset"], true);
    assert!(scene.fuin.refused(&pay("first"), "AlreadyPaid").contains(&id));
    scene.fuin.json(&format!("x402 answer {id} -o out"));
    assert_eq!(std::fs::read(scene.fuin.folder().join("out")).unwrap(), b"goods");
    scene.fuin.json(&pay("second"));

    scene.assert_money("0.02", "0", "0.02");
}
