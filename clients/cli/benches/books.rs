//! Times a statement over 100,000 entries.

use std::sync::Arc;

use fuin_sandbox::Sandbox;
use fuin_sdk::{Client, Keypair, Plan, Signer};
use fuin_tests::bench::{median_time, row, table, time};

const ENTRIES: usize = 100_000;
const PER_TRANSACTION: usize = 10;

fn main() {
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

    table(format!("{ENTRIES} entries | "));
    row("The first statement, which indexes them", [time(|| fuin.text("statement"))]);
    for line in ["statement", "history"] {
        row(format!("`fuin {line}`"), [median_time(11, || fuin.text(line))]);
    }
}
