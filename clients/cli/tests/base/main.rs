//! The CLI's frame, and vaults, delegates and intents through the binary.

mod allowances;
mod amounts;
mod busy_vault;
mod config;
#[cfg(target_os = "linux")]
mod crashes;
mod demo;
mod exactly_once;
mod fee_money;
mod figures;
mod formats;
mod frame;
mod gaps;
mod guardian;
mod history;
mod intents;
mod keys;
mod lost_journal;
mod payouts;
mod recipients;
mod references;
mod repeats;
mod requests;
mod secrets;
mod selection;
mod statement;
mod swarm;
mod upgrade;
mod upkeep;

use fuin_sandbox::Sandbox;
use fuin_tests::{agent::Agent, cli, cli::Cli};

/// A funded vault and the keys `bot` and `shop`, on a clock that only warps move.
fn vault() -> Cli {
    let fuin = cli!();
    sandbox(&fuin).freeze_clock().unwrap();
    for line in ["init", "key new bot", "key new shop"] {
        fuin.json(line);
    }
    fuin
}

/// The same, with a week's delegate for `bot`.
fn delegate(terms: &str) -> Cli {
    let fuin = vault();
    fuin.json(&format!("delegate issue --agent bot --expires 7d {terms}"));
    fuin
}

/// The same, with a week's root intent for `bot`.
fn root(terms: &str) -> Cli {
    let fuin = vault();
    fuin.json(&format!("intent sign --agent bot --expires 7d {terms}"));
    fuin
}

fn sandbox(fuin: &Cli) -> Sandbox {
    Sandbox::open(fuin.home().join("sandbox.db")).unwrap()
}

fn usdc(fuin: &Cli, owner: &str) -> String {
    fuin.field(&format!("balance {owner} --asset USDC"), "amount")
}

fn remaining(fuin: &Cli, intent: &str) -> String {
    fuin.field(&format!("intent show {intent}"), "remaining")
}
