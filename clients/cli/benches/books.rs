//! Times a statement over 100,000 entries. With `cluster`, it instead counts what `history` fetches and
//! times a spreadsheet of payments, on a validator.

use std::sync::Arc;
use std::time::{Duration, Instant};

use fuin_sandbox::Sandbox;
use fuin_sdk::{Client, Grant, Keypair, Listing, Plan, Pubkey, Signer, Token, presets};
use fuin_tests::cli::Cli;
use fuin_tests::server::{Reply, Server};
use fuin_tests::validator::Validator;

const ENTRIES: usize = 100_000;
const PER_TRANSACTION: usize = 10;
const ROWS: u32 = 1_000;
/// Single payments all take about as long, so this many stand for `ROWS`.
const SINGLES: u32 = 20;

fn main() {
    if std::env::args().any(|arg| arg == "cluster") { cluster() } else { statement() }
}

fn statement() {
    let (fuin, agent) = (fuin_tests::cli!(), Keypair::new());
    fuin.json("init");
    fuin.json(&format!(
        "delegate issue --agent {} --budget 1000000USD --expires 7d",
        agent.pubkey()
    ));
    fuin.json(&format!("sandbox fund {} 100SOL", agent.pubkey()));
    let client = Client::new(Arc::new(Sandbox::open(fuin.home().join("sandbox.db")).unwrap()));
    let context = client.select(agent.pubkey()).unwrap();
    let cent = context.vault.token("USDC").unwrap().units(10_000);
    let payees = [(); 200].map(|()| Keypair::new().pubkey());
    for payee in payees.iter().cycle().take(ENTRIES / PER_TRANSACTION) {
        let mut instructions = client.transfer(&context, cent, *payee).unwrap().plan.instructions;
        instructions.extend(vec![instructions.last().unwrap().clone(); PER_TRANSACTION - 1]);
        client.execute(&Plan::unique(agent.pubkey(), instructions), &[&agent]).unwrap();
    }

    println!("| {ENTRIES} entries | |\n|---|--:|");
    println!("| The first statement, which indexes them | {:.0?} |", time(&fuin, "statement"));
    for line in ["statement", "history"] {
        let mut times = [(); 11].map(|()| time(&fuin, line));
        times.sort();
        println!("| `fuin {line}` | {:.0?} |", times[5]);
    }
}

fn cluster() {
    let (validator, guardian, agent) =
        (Arc::new(Validator::start()), Keypair::new(), Keypair::new());
    let (client, node) = (Client::new(Arc::new(validator.chain())), validator.clone());
    let counter = Server::start(move |request| Reply::json(200, node.post(&request.json())));
    let fund = |owner: &Pubkey| validator.set_balance(owner, &Token::SOL.mint, 1_000_000_000_000);
    [guardian.pubkey(), agent.pubkey()].iter().for_each(fund);
    let listing = Listing::new(presets::SOL.mint);
    let (vault, plan) = client.create_vault(guardian.pubkey(), &[listing]).unwrap();
    client.execute(&plan, &[&guardian]).unwrap();
    client
        .execute(
            &client.deposit(guardian.pubkey(), vault, Token::SOL.units(100_000_000_000)),
            &[&guardian],
        )
        .unwrap();
    let grant = Grant::new("payroll", "100SOL".parse().unwrap(), Duration::from_secs(86_400));
    let (_, plan) =
        client.issue_delegate(&client.vault(vault).unwrap(), agent.pubkey(), &grant).unwrap();
    client.execute(&plan, &[&guardian]).unwrap();

    let mut fuin = fuin_tests::cli!();
    fuin.set_env("SOLANA_RPC_URL", &validator.url);
    fuin.write("agent.json", format!("{:?}", agent.to_bytes()));
    let rows: String =
        (0..ROWS).map(|n| format!("{},0.01,SOL,INV-{n}\n", Keypair::new().pubkey())).collect();
    fuin.write("rows.csv", format!("recipient,amount,asset,reference\n{rows}"));
    let single =
        |_| time(&fuin, &format!("send 0.01SOL --to {} --key agent.json", Keypair::new().pubkey()));
    let singly = (0..SINGLES).map(single).sum::<Duration>() * ROWS / SINGLES;
    println!("| {ROWS} payments | |\n|---|--:|\n| One at a time, from {SINGLES} | {singly:.1?} |");
    println!("| `fuin send --csv` | {:.1?} |", time(&fuin, "send --csv rows.csv --key agent.json"));

    for run in ["first", "second"] {
        let before = counter.requests().len();
        fuin.text(&format!("history --csv --vault {vault} --url {}", counter.url()));
        let fetched = counter.requests()[before..]
            .iter()
            .filter(|it| it.json()["method"] == "getTransaction")
            .count();
        println!("| Transactions that the {run} `fuin history --csv` fetches | {fetched} |");
    }
}

fn time(fuin: &Cli, line: &str) -> Duration {
    let began = Instant::now();
    fuin.text(line);
    began.elapsed()
}
