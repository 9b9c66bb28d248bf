use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    thread,
    time::Instant,
};

use fuin_sandbox::{SOL, USDC};
use fuin_sdk::Price;

use super::*;

const WEEKLY: &str = "dca fromAsset=USDC toAsset=SOL amountPerRun=$50 cadence=weekly";

/// Both prices are uncertain by 0.5%, which is the most that the strategy's slippage limit allows.
fn unsure(budget: &str) -> Desk {
    let desk = Desk::with_budget(budget);
    for (mint, mid) in [(SOL, 100_000_000), (USDC, 1_000_000)] {
        desk.sandbox()
            .set_price(&mint, Price { mid, confidence: mid / 200, exponent: -6 })
            .unwrap();
    }
    desk
}

#[test]
fn ten_weeks_make_ten_buys() {
    let desk = unsure("1000USD");
    let mut bot = Agent::new(&desk.fuin, "bot");
    let id = desk.create(WEEKLY);

    for _ in 0..10 {
        let run = bot.ok("agent_run", json!({"id": id}));
        assert_eq!(
            (&run["outcome"], &run["params"]["amountPerRun"]),
            (&json!("traded"), &json!("$50"))
        );
        desk.warp("6d");
        assert_eq!(bot.ok("agent_run", json!({"id": id}))["outcome"], "not_due");
        desk.warp("1d");
    }
    assert_eq!(desk.holds("USDC"), "9500");
    assert!(desk.holds("SOL").starts_with("104.997"));
}

#[test]
fn a_budget_of_200_stops_the_fifth_buy_with_the_programs_refusal() {
    let desk = unsure("200USD");
    let id = desk.create(WEEKLY);
    for _ in 0..4 {
        desk.fuin.json("strategy run --due");
        desk.warp("7d");
    }
    let sol = desk.holds("SOL");

    assert!(desk.fuin.refused("strategy run --due", "IntentBudgetExceeded").contains(&id));
    desk.fuin.refused(&format!("strategy run {id} --dry-run"), "IntentBudgetExceeded");
    assert_eq!((desk.holds("USDC"), desk.holds("SOL")), ("9800".into(), sol));
    let shown = desk.fuin.json(&format!("strategy show {id}"));
    assert_eq!(shown["lastTurn"]["error"]["code"], "IntentBudgetExceeded");
}

#[test]
fn dollars_of_an_unsure_asset_take_no_more_of_the_budget_than_they_say() {
    let desk = unsure("100USD");
    let id = desk.create("dca fromAsset=SOL toAsset=USDC amountPerRun=$50");
    for _ in 0..2 {
        assert_eq!(desk.run(&id)["trades"][0]["sold"]["amount"], "0.497512437");
        desk.warp("7d");
    }
}

#[test]
fn missed_weeks_are_not_made_up() {
    let desk = Desk::with_budget("1000USD");
    let id = desk.create(WEEKLY);
    desk.run(&id);
    desk.warp("41d");

    let outcomes = ["1s", "1s", "2d", "5d"].map(|wait| {
        desk.warp(wait);
        desk.run(&id)["outcome"].clone()
    });
    assert_eq!(outcomes, ["traded", "not_due", "not_due", "traded"]);
    assert_eq!(desk.holds("USDC"), "9850");
}

#[test]
fn runners_at_once_buy_once() {
    let desk = Desk::with_budget("1000USD");
    desk.create(WEEKLY);
    let runs: usize = thread::scope(|scope| {
        let run = || desk.fuin.json("strategy run --due")["runs"].as_array().unwrap().len();
        [(); 6].map(|()| scope.spawn(run)).into_iter().map(|runner| runner.join().unwrap()).sum()
    });
    assert_eq!((runs, desk.holds("USDC")), (1, "9950".into()));
}

#[test]
fn a_runner_killed_at_any_point_neither_repeats_nor_skips_a_buy() {
    const WEEKS: u32 = 16;
    let desk = Desk::with_budget("1000USD");
    let id = desk.create(WEEKLY);
    let started = Instant::now();
    desk.run(&id);
    let whole_run = started.elapsed();

    for week in 1..=WEEKS {
        desk.warp("7d");
        let mut runner =
            desk.fuin.command("strategy run --due").stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(whole_run * week / WEEKS);
        runner.kill().unwrap();
        runner.wait().unwrap();

        desk.run(&id);
        assert_eq!(desk.holds("USDC"), (9950 - 50 * week).to_string());
    }
}

#[test]
fn a_swap_that_landed_just_before_a_crash_is_counted_and_not_repeated() {
    use fuin_store::{Kind, Store};

    let desk = Desk::with_budget("1000USD");
    let id = desk.create(WEEKLY);
    // Leave what a runner leaves if it dies between the swap's landing and its next save.
    let swap = json!({"input_mint": "USDC", "output_mint": "SOL", "amount_ui": 50, "idempotency_key": "in-flight"});
    let signature =
        Agent::new(&desk.fuin, "bot").ok("solana_swap_execute", swap)["signature"].clone();
    let mut store = Store::open(&desk.fuin.home()).unwrap();
    let record = store.fetch(Kind::Strategy, &id).unwrap();
    let mut body: Value = serde_json::from_slice(record.content.body()).unwrap();
    let at = desk.sandbox().now().unwrap();
    body["inFlight"] =
        json!({"idempotencyKey": "in-flight", "at": at, "endsTurn": true, "effect": "none"});
    store.update(&record.entry, &record.content.with_body(body.to_string()).unwrap()).unwrap();

    desk.warp("1d");
    let run = desk.run(&id);
    assert_eq!(
        (&run["outcome"], &run["lastTurn"]["trades"][0]["signature"]),
        (&json!("not_due"), &json!(signature))
    );
    assert_eq!(desk.holds("USDC"), "9950");
}

#[test]
fn a_watcher_buys_as_each_week_comes() {
    let desk = Desk::with_budget("100USD");
    desk.create(WEEKLY);
    let mut command = desk.fuin.command("strategy run --watch --every 1s --json");
    let mut watcher = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(watcher.stdout.take().unwrap()).lines().take(3);
    let events: Vec<_> = lines.inspect(|_| desk.warp("7d")).collect();
    watcher.kill().unwrap();
    watcher.wait().unwrap();

    let event =
        |index: usize| serde_json::from_str::<Value>(events[index].as_ref().unwrap()).unwrap();
    assert_eq!(event(1)["runs"][0]["outcome"], "traded");
    assert_eq!(event(2)["failures"][0]["error"]["code"], "IntentBudgetExceeded");
    assert_eq!(desk.holds("USDC"), "9900");
}

#[test]
fn a_buy_over_the_per_action_cap_names_the_parameter_to_lower() {
    let desk = Desk::with_budget("200USD");
    desk.fuin.json("delegate update bot --per-action 40USD");
    let id = desk.create(WEEKLY);

    assert!(desk.fuin.refused("strategy run --due", "PerTxLimitExceeded").contains("amountPerRun"));
    desk.fuin.json(&format!("strategy update {id} amountPerRun=40"));
    desk.run(&id);
    assert_eq!(desk.holds("USDC"), "9960");
}
