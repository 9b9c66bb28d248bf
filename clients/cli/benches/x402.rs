//! What a paid call costs through MCP on the sandbox, as the day's ledger grows.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    time::Instant,
};

use fuin_mcp::Client;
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

    let mut agent = Client::spawn(&mut fuin.command("mcp --key bot")).unwrap();
    let mut median =
        |tool: &str, arguments: &dyn Fn(usize) -> Value, calls: std::ops::Range<usize>| {
            let timed = calls.map(|call| {
                let started = Instant::now();
                let outcome = agent.call(tool, arguments(call)).unwrap();
                assert!(!outcome.is_error, "{}", outcome.text);
                started.elapsed()
            });
            let mut times: Vec<_> = timed.collect();
            times.drain(..times.len() - SAMPLES);
            times.sort();
            format!("{:.1?}", times[SAMPLES / 2])
        };
    let pay = |call| json!({"url": url, "idempotency_key": format!("{call}")});
    let spend = |_| json!({"recipient": "guardian", "amount": "1", "asset": "USDC"});

    println!(
        "| Payments today | `pay_x402` | Its duplicate | `discover_payment_challenge` | `evaluate_spend` |"
    );
    println!("|--:|--:|--:|--:|--:|");
    for (before, after) in [(0, 200), (200, 2_000)] {
        let times = [
            median("pay_x402", &pay, before..after),
            median("pay_x402", &pay, 0..SAMPLES),
            median("discover_payment_challenge", &|_| json!({"url": url}), 0..SAMPLES),
            median("evaluate_spend", &spend, 0..SAMPLES),
        ];
        println!("| {after} | {} |", times.join(" | "));
    }
    shop.kill().and_then(|()| shop.wait()).unwrap();
}
