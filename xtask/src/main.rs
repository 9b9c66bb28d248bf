//! Developer chores, run as `cargo xtask VERB`. Each verb is a module.

mod programs;
mod shell;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask", about = "Developer chores")]
enum Verb {
    /// Build the on-chain programs into the files that the sandbox and the tests embed
    Programs(programs::Args),
}

fn main() -> anyhow::Result<()> {
    match Verb::parse() {
        Verb::Programs(args) => programs::run(&args),
    }
}
