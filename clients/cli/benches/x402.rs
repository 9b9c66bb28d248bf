//! What a paid call costs through MCP on the sandbox, as the day's ledger grows.

use std::{
    io::{BufRead, BufReader},
    ops::Range,
    process::Stdio,
};

use fuin_tests::agent::Agent;
use fuin_tests::bench::{median, row, table, time};
use serde_json::{Value, json};

const SAMPLES: usize = 50;

fn main() {
    let mut fuin = fuin_tests::cli!();
    fuin.set_env("FUIN_X402_MAX_PER_DAY", "unlimited");
    let grant = "delegate issue --agent bot --budget 100USD --expires 1d --can pay,transfer";
    for line in ["init", "key new bot", grant] {
        fuin.json(line);
    }
    let mut shop =
        fuin.command("x402 shop --port 0 --json").stdout(Stdio::piped()).spawn().unwrap();
    let opened = BufReader::new(shop.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let opened: Value = serde_json::from_str(&opened).unwrap();
    let url = format!("{}/weather", opened["url"].as_str().unwrap());

    let mut agent = Agent::start(&fuin, "--key bot");
    // The median of the last calls.
    let mut measure = |tool: &str, arguments: &dyn Fn(usize) -> Value, calls: Range<usize>| {
        let times: Vec<_> = calls.map(|call| time(|| agent.ok(tool, arguments(call)))).collect();
        median(times.into_iter().rev().take(SAMPLES))
    };
    let pay = |call| json!({"url": url, "idempotency_key": format!("{call}")});
    let spend = |_| json!({"recipient": "guardian", "amount": "1", "asset": "USDC"});

    table(
        "Payments today | `pay_x402` | Its duplicate | `discover_payment_challenge` | `evaluate_spend`",
    );
    for (before, after) in [(0, 200), (200, 2_000)] {
        let times = [
            measure("pay_x402", &pay, before..after),
            measure("pay_x402", &pay, 0..SAMPLES),
            measure("discover_payment_challenge", &|_| json!({"url": url}), 0..SAMPLES),
            measure("evaluate_spend", &spend, 0..SAMPLES),
        ];
        row(after, times);
    }
    shop.kill().and_then(|()| shop.wait()).unwrap();
}
