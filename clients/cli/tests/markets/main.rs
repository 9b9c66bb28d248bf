//! Swaps, the markets toolset and the dashboard's server, through the binary.

mod dashboard;
mod positions;
mod real_meteora;
mod swaps;
mod tools;

use fuin_tests::cli::Cli;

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
