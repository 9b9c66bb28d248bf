//! Developer chores, run as `cargo xtask VERB`. Each verb is a module.

mod anchor;
mod bench;
mod dist;
mod docs;
mod fuzz;
mod idl;
mod interop;
mod packages;
mod programs;
mod shell;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask", about = "Developer chores")]
enum Verb {
    /// Build the on-chain programs into the files that the sandbox and the tests embed
    Programs(programs::Args),
    /// Write the IDLs in idl/, or check that they are fresh
    Idl(idl::Args),
    /// Write the list of error codes in docs/
    Docs,
    /// Check Fuin against outside clients and a local validator
    Interop(interop::Args),
    /// Measure compute units, and time each feature through each interface
    Bench(bench::Args),
    /// Fuzz the parsers with libFuzzer
    Fuzz(fuzz::Args),
    /// Build the archive, the npm packages and the wheel for this platform
    Dist(dist::Args),
}

fn main() -> anyhow::Result<()> {
    match Verb::parse() {
        Verb::Programs(args) => programs::run(&args),
        Verb::Idl(args) => idl::run(&args),
        Verb::Docs => docs::run(),
        Verb::Interop(args) => interop::run(&args),
        Verb::Bench(args) => bench::run(&args),
        Verb::Fuzz(args) => fuzz::run(&args),
        Verb::Dist(args) => dist::run(&args),
    }
}
