//! A driver that dies, or is called twice, makes one zap.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    process::Stdio,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::Duration,
};

use fuin_sdk::chain::Page;
use fuin_session::Session;
use serde_json::json;

use crate::Market;

/// Runs `drive`, which dies just before its step number `step`: the opening is 0, then each leg,
/// then the closing.
pub fn die_before<T>(market: &Market, step: usize, drive: impl FnOnce(&Session) -> T) {
    let seen = AtomicUsize::new(0);
    let session = market.session("alice").with_progress(move |_| {
        if seen.fetch_add(1, Ordering::Relaxed) == step {
            resume_unwind(Box::new("killed"));
        }
    });
    assert!(catch_unwind(AssertUnwindSafe(|| drive(&session))).is_err());
}

#[test]
fn dying_after_each_step_and_calling_again_finishes_once() {
    for step in 0..4 {
        let market = Market::new();
        let mut tools = market.server("--key alice --writes all");

        let deposit = json!({"vault": market.basket, "usdcAmount": "12000000"});
        let args = serde_json::from_value(deposit.clone()).unwrap();
        die_before(&market, step, |session| fuin_baskets::deposit(session, args));
        // Past the minute in which the journal knows the opening.
        market.fuin.json("sandbox warp 2m");
        assert_eq!(tools.ok("deposit", deposit.clone())["resumed"], step > 0);
        // As if that call had died after its last step.
        let repeated = tools.ok("deposit", deposit);
        assert_eq!(
            (&repeated["duplicate"], &repeated["sharesOut"]),
            (&json!(true), &json!("11999000"))
        );
        assert_eq!(
            (market.shares("alice"), &*market.balance("alice", "USDC")),
            (11_999_000, "988")
        );

        let redeem = json!({"vault": market.basket, "shares": "5000000"});
        let args = serde_json::from_value(redeem.clone()).unwrap();
        die_before(&market, step, |session| fuin_baskets::redeem(session, args));
        assert_eq!(tools.ok("redeem", redeem.clone())["resumed"], step > 0);
        assert_eq!(tools.ok("redeem", redeem)["duplicate"], true);
        assert_eq!(market.shares("alice"), 6_999_000);
    }
}

#[test]
fn a_process_that_is_killed_again_and_again_still_deposits_once() {
    let market = Market::new();
    let client = market.session("alice").client().unwrap();
    let zap = client.dtf().zap_address(&market.basket.parse().unwrap(), &market.address("alice"));
    let landed = || client.chain().transactions(&zap, &Page::newest(10)).unwrap().len();
    let line = "dtf deposit BLUE 12USDC --key alice";

    while landed() < 4 {
        let before = landed();
        let mut driver = market.fuin.command(line).stdout(Stdio::null()).spawn().unwrap();
        while landed() == before && driver.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(2));
        }
        driver.kill().unwrap();
        driver.wait().unwrap();
        assert!(landed() > before, "the driver stopped without taking a step");
    }
    assert_eq!(market.fuin.json(line)["duplicate"], true);
    assert_eq!((landed(), market.shares("alice")), (4, 11_999_000));
}

#[test]
fn drivers_and_keepers_that_race_make_one_deposit() {
    let market = Market::new();
    market.fuin.json("key new keeper");
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| market.fuin.json("dtf deposit BLUE 12USDC --key alice"));
            scope.spawn(|| market.fuin.json("dtf crank --once --key keeper"));
        }
    });
    assert_eq!((market.shares("alice"), &*market.balance("alice", "USDC")), (11_999_000, "988"));
}

#[test]
fn a_call_never_adopts_another_calls_escrow() {
    let market = Market::new();
    let deposit = |flags: &str| format!("dtf deposit BLUE {flags} --key alice");
    market.fuin.json(&deposit("12USDC --idempotency-key A --open-only"));

    for other in ["500USDC --idempotency-key B", "12USDC --idempotency-key C", "12USDC --again"] {
        market.fuin.refused(&deposit(other), "ZapInProgress");
    }
    assert_eq!(market.balance("alice", "USDC"), "988");
    assert_eq!(market.fuin.json(&deposit("12USDC --idempotency-key A"))["resumed"], true);

    // Nor does a repeat of a finished call finish a later one's.
    market.fuin.json(&deposit("12USDC --idempotency-key C --open-only"));
    assert_eq!(market.fuin.json(&deposit("12USDC --idempotency-key A"))["duplicate"], true);
    assert_eq!(market.fuin.json("dtf status BLUE --key alice")["legsFilled"], 0);
    market.fuin.json("dtf finish BLUE --key alice");
    market.fuin.json(&deposit("500USDC --idempotency-key B"));
    assert_eq!(market.balance("alice", "USDC"), "476");
}

/// Returns a deposit of 12 USDC that has died after its opening.
fn abandoned(market: &Market) -> &'static str {
    let deposit = json!({"vault": market.basket, "usdcAmount": "12000000"});
    let args = serde_json::from_value(deposit).unwrap();
    die_before(market, 1, |session| fuin_baskets::deposit(session, args));
    "dtf deposit BLUE 12USDC --key alice"
}

#[test]
fn a_call_that_died_gets_its_outcome_however_late_and_only_once() {
    let market = Market::new();
    let line = abandoned(&market);
    market.fuin.json("sandbox warp 3m");
    market.fuin.json("dtf crank --once --key guardian");
    market.fuin.json("sandbox warp 30d");

    assert_eq!(market.fuin.json(line)["sharesOut"], "11999000");
    assert_eq!(market.balance("alice", "USDC"), "988");
    market.fuin.json("sandbox warp 2m");
    assert_eq!(market.fuin.json(line)["duplicate"], false);
}

#[test]
fn finishing_or_cancelling_answers_the_call_that_died() {
    for (verb, left) in [("finish", "976"), ("cancel", "988")] {
        let market = Market::new();
        let line = abandoned(&market);
        market.fuin.json(&format!("dtf {verb} BLUE --key alice"));
        market.fuin.json("sandbox warp 2m");

        assert_eq!(market.fuin.json(line)["duplicate"], false);
        assert_eq!(market.balance("alice", "USDC"), left);
    }
}

#[test]
fn depositing_again_after_a_redemption_is_no_duplicate() {
    let market = Market::new();
    for line in ["deposit BLUE 12USDC", "redeem BLUE all"].repeat(2) {
        assert_eq!(market.fuin.json(&format!("dtf {line} --key alice"))["duplicate"], false);
    }
}

#[test]
fn a_key_keeps_a_cancel_or_a_loosening_from_acting_twice() {
    let market = Market::new();
    let run = |line: &str| market.fuin.json(&format!("dtf {line} --key alice"));
    run("deposit BLUE 12USDC --open-only");
    let loosen = || run("loosen BLUE --by 1% --idempotency-key L")["slippageBps"].clone();
    assert_eq!([loosen(), loosen()], [199, 199]);

    run("cancel BLUE --idempotency-key C");
    run("deposit BLUE 13USDC --open-only");
    run("cancel BLUE --idempotency-key C");
    assert_eq!(run("status BLUE")["isStopped"], false);
}

#[test]
fn an_idempotency_key_outlasts_a_keeper_and_later_zaps() {
    let market = Market::new();
    let keyed = "dtf deposit BLUE 12USDC --key alice --idempotency-key first";
    market.fuin.json(&format!("{keyed} --open-only"));
    market.fuin.json("dtf crank --once --key guardian");
    market.fuin.json("dtf deposit BLUE 12USDC --key alice --again");
    market.fuin.json("sandbox warp 1h");

    let again = market.fuin.json(keyed);
    assert_eq!((&again["duplicate"], &again["sharesOut"]), (&json!(true), &json!("11999000")));
    assert_eq!(market.balance("alice", "USDC"), "976");
    market.fuin.refused(&keyed.replace("12USDC", "13USDC"), "IdempotencyKeyReused");
}
