//! Swaps, the markets toolset and the dashboard's server, through the binary.

mod dashboard;
mod loss_limits;
mod positions;
mod real_meteora;
mod swaps;
mod tools;
mod unwinding;
mod whose_vault;

use fuin_tests::cli::Cli;
use serde_json::Value;

const TRADER: &str = "--budget 1000USD --can trade --max-loss 50USD";

/// A sandbox vault, and a key `bot` that holds a delegate with these flags.
fn with_bot(flags: &str) -> Cli {
    let fuin = fuin_tests::cli!();
    fuin.json("init");
    fuin.json("key new bot");
    fuin.json(&format!("delegate issue --agent bot --expires 7d {flags}"));
    fuin
}

/// What the vault holds, in whole tokens.
fn held(fuin: &Cli, asset: &str) -> String {
    let vault = fuin.field("vault show", "address");
    fuin.field(&format!("balance {vault} --asset {asset}"), "amount")
}

/// The assets in which `bot` has a position.
fn positions(fuin: &Cli) -> Vec<Value> {
    let shown = fuin.json("intent show bot");
    shown["positions"].as_array().unwrap().iter().map(|it| it["asset"].clone()).collect()
}
