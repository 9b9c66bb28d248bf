use std::{
    collections::BTreeSet,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{Agent, delegate, remaining, usdc};

const PAY: &str = "send 1USDC --to shop --key bot";

#[test]
fn two_intended_payments_under_one_blockhash_are_two_payments() {
    let fuin = delegate("--budget 100USD");
    let mut bot = Agent::new(&fuin, "bot");
    let pay = |key| json!({ "mint": "USDC", "destination": "shop", "amount_ui": 1, "idempotency_key": key });

    let (first, second) = (bot.ok("transfer-spl", pay("a")), bot.ok("transfer-spl", pay("b")));

    assert_ne!(first["signature"], second["signature"]);
    assert_eq!(usdc(&fuin, "shop"), "2");
}

#[test]
fn an_identical_call_is_a_duplicate_for_one_minute() {
    let fuin = delegate("--budget 100USD");
    let first = fuin.json(PAY);
    fuin.json("sandbox warp 59s");

    let again = fuin.json("send '1.00 usdc' --to shop --key bot");
    assert_eq!((&again["signature"], &again["duplicate"]), (&first["signature"], &json!(true)));
    assert!(again["note"].as_str().unwrap().contains("idempotency_key"));
    assert_eq!(usdc(&fuin, "shop"), "1");

    fuin.json("sandbox warp 1s");
    assert_eq!(fuin.json(PAY)["duplicate"], false);
    assert_eq!(fuin.json(&format!("{PAY} --again"))["duplicate"], false);
    assert_eq!(usdc(&fuin, "shop"), "3");
}

#[test]
fn a_key_gives_its_first_receipt_even_after_the_delegate_is_gone() {
    let fuin = delegate("--budget 100USD");
    let keyed = format!("{PAY} --idempotency-key invoice-1");
    let first = fuin.field(&keyed, "signature");
    for line in ["sandbox warp 30d", "delegate close bot"] {
        fuin.json(line);
    }

    assert_eq!(fuin.field(&keyed, "signature"), first);
    fuin.refused(
        "send 2USDC --to shop --key bot --idempotency-key invoice-1",
        "IdempotencyKeyReused",
    );
    assert_eq!(usdc(&fuin, "shop"), "1");
}

#[test]
fn a_refused_call_does_not_use_up_its_key() {
    let fuin = delegate("--budget 100USD");
    let keyed = format!("{PAY} --idempotency-key invoice-1");
    fuin.json("delegate pause bot");
    fuin.refused(&keyed, "DelegateInactive");
    fuin.json("delegate resume bot");

    assert_eq!(fuin.json(&keyed)["duplicate"], false);
    assert_eq!(usdc(&fuin, "shop"), "1");
}

fn at_once(
    fuin: &fuin_tests::cli::Cli,
    line: impl Fn(usize) -> String,
) -> Vec<Result<Value, Value>> {
    thread::scope(|scope| {
        let racers: Vec<_> =
            (0..20).map(line).map(|line| scope.spawn(move || fuin.outcome(&line))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    })
}

fn signatures<'a>(values: impl Iterator<Item = &'a Value>) -> BTreeSet<&'a str> {
    values.map(|value| value["signature"].as_str().unwrap()).collect()
}

#[test]
fn twenty_processes_never_pass_one_cap_and_lose_no_receipt() {
    let fuin = delegate("--budget 100USD --per-day 12USD");
    let line = |n| format!("{PAY} --idempotency-key {n}");

    let outcomes = at_once(&fuin, line);

    let refusals: Vec<_> =
        outcomes.iter().filter_map(|it| it.as_ref().err()).map(|it| &it["code"]).collect();
    assert_eq!(refusals, ["DailyLimitExceeded"; 8]);
    assert_eq!([usdc(&fuin, "shop"), remaining(&fuin, "bot")], ["12", "88"]);
    let (history, repeats) = (fuin.json("history --spends"), at_once(&fuin, line));
    let landed = signatures(history["entries"].as_array().unwrap().iter());
    assert_eq!(signatures(outcomes.iter().flatten()), landed);
    assert_eq!(signatures(repeats.iter().flatten()), landed);
}

#[test]
fn twenty_processes_making_the_same_call_pay_once() {
    // With a budget of one payment, a twin that comes second is refused unless it finds the first.
    let fuin = delegate("--budget 1USD");

    let receipts: Vec<_> = at_once(&fuin, |_| PAY.into()).into_iter().map(Result::unwrap).collect();

    assert_eq!(signatures(receipts.iter()).len(), 1);
    assert_eq!(receipts.iter().filter(|receipt| receipt["duplicate"] == false).count(), 1);
    assert_eq!(usdc(&fuin, "shop"), "1");
}

#[test]
fn a_payment_that_is_killed_at_any_moment_and_repeated_arrives_once() {
    const ROUNDS: u32 = 25;
    let fuin = delegate("--budget 100USD");
    let started = Instant::now();
    fuin.json(PAY);
    let whole: Duration = started.elapsed();

    for round in 1..=ROUNDS {
        let line = format!("{PAY} --idempotency-key {round}");
        let mut doomed = fuin.command(&line).stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(whole * round / ROUNDS);
        doomed.kill().unwrap();
        doomed.wait().unwrap();
        if round % 2 == 0 {
            fuin.json("sandbox warp 5m");
        }
        fuin.json(&line);
    }
    assert_eq!(usdc(&fuin, "shop"), (ROUNDS + 1).to_string());
}
