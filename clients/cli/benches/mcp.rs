//! How fast the MCP server starts, and how the hosted one bears many clients at once.
//!
//! `cargo xtask bench mcp` sets `MCP_PEER` to a minimal server on the official TypeScript SDK.

use std::{env, process::Command, sync::Barrier, thread, time::Instant};

use fuin_mcp::Client;
use fuin_tests::bench::{Took, median, peak_memory, table};
use fuin_tests::{cli::Cli, hosted::Hosted};
use serde_json::json;

const STARTS: usize = 15;
const CLIENTS: usize = 100;
const USERS: usize = 10;

fn main() {
    start_up();
    table(format!(
        "{CLIENTS} clients at once | Calls | Paid | Refused at the cap | Errors | p50 | p99 \
         | Calls a second | Peak memory"
    ));
    for calls_each in [4, 40] {
        crowd("get-balance", calls_each);
        crowd("transfer-spl", calls_each);
    }
}

fn sandbox() -> Cli {
    let fuin = fuin_tests::cli!();
    for line in ["init", "key new bot"] {
        fuin.json(line);
    }
    fuin
}

fn start_up() {
    let fuin = sandbox();
    table("Server on stdio | Tools | To the first tool list | Peak memory");
    first_list("Fuin, default toolsets", || fuin.command("mcp --key bot"));
    first_list("Fuin, every toolset", || fuin.command("mcp --key bot --tools all --writes all"));
    if let (Some(node), Some(script)) = (env::var_os("MCP_PEER_NODE"), env::var_os("MCP_PEER")) {
        first_list("Official TypeScript SDK", || {
            let mut command = Command::new(&node);
            command.arg(&script);
            command
        });
    }
}

/// Prints the median of several starts.
fn first_list(name: &str, command: impl Fn() -> Command) {
    let start = |_| {
        let began = Instant::now();
        let mut client = Client::spawn(&mut command()).unwrap();
        let tools = client.tools().unwrap().len();
        (Took(began.elapsed()), tools, peak_memory(client.pid()))
    };
    let (time, tools, memory) = median((0..STARTS).map(start));
    println!("| {name} | {tools} | {time} | {memory} |");
}

/// Each user's budget covers half of the $1 payments that their clients try.
fn crowd(tool: &str, calls_each: usize) {
    let (fuin, calls) = (sandbox(), CLIENTS * calls_each);
    let (shop, allowed) = (fuin.field("key new shop", "address"), calls / 2);
    let enrol = |number| {
        let user = fuin.json(&format!("user add user-{number}"));
        let (key, budget) = (user["address"].as_str().unwrap(), allowed / USERS);
        fuin.json(&format!("delegate issue --agent {key} --budget {budget}USD --expires 1d"));
        user["token"].as_str().unwrap().to_owned()
    };
    let tokens: Vec<_> = (0..USERS).map(enrol).collect();
    let (server, all_ready, pays) =
        (Hosted::start(&fuin, ""), Barrier::new(CLIENTS + 1), tool == "transfer-spl");

    let client = |number: usize| -> Vec<(Took, Option<String>)> {
        let visitor = server.visitor(&tokens[number % USERS]);
        visitor.get("/mcp/health");
        all_ready.wait();
        let call = |turn| {
            let key = format!("{number}-{turn}");
            let payment = json!({"mint": "USDC", "destination": shop, "amount_ui": "1", "idempotency_key": key});
            let began = Instant::now();
            let reply = visitor.call(tool, if pays { payment } else { json!({}) });
            (Took(began.elapsed()), reply["error"]["code"].as_str().map(String::from))
        };
        (0..calls_each).map(call).collect()
    };
    let (mut answers, took) = thread::scope(|scope| {
        let clients: Vec<_> =
            (0..CLIENTS).map(|number| scope.spawn(move || client(number))).collect();
        all_ready.wait();
        let began = Instant::now();
        (
            clients.into_iter().flat_map(|client| client.join().unwrap()).collect::<Vec<_>>(),
            began.elapsed(),
        )
    });

    answers.sort();
    let count =
        |wanted: Option<&str>| answers.iter().filter(|(_, code)| code.as_deref() == wanted).count();
    let (done, refused) = (count(None), count(Some("IntentBudgetExceeded")));
    let (paid, errors) = (if pays { done } else { 0 }, calls - done - refused);
    let (p50, p99, rate) =
        (answers[calls / 2].0, answers[calls * 99 / 100].0, calls as f64 / took.as_secs_f64());
    let memory = peak_memory(server.process.id());
    println!(
        "| `{tool}` | {calls} | {paid} | {refused} | {errors} | {p50} | {p99} | {rate:.0} | {memory} |"
    );

    assert_eq!((errors, paid), (0, if pays { allowed } else { 0 }));
    assert_eq!(fuin.field(&format!("balance {shop} --asset USDC"), "amount"), paid.to_string());
}
