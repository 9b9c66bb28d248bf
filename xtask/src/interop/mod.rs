//! `cargo xtask interop`: checks Fuin against other people's software, all of it on loopback.
//!
//! To add a step, give it a file with `pub fn run(&Tools) -> Result<()>`, a `mod` line and a row in
//! [`STEPS`]. Its scripts go in `tests/interop/NAME/`, and its npm packages in
//! `tests/interop/package.json`.

mod node;
mod tools;
mod validator;

mod agave;
mod cluster;
mod consumers;
mod dashboard;
mod lint;
mod mcp;
mod packages;
mod x402;

use std::io;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;

pub use node::Node;
pub use packages::Project;
pub use tools::Tools;

type Step = fn(&Tools) -> Result<()>;

#[rustfmt::skip]
const STEPS: &[(&str, Step)] = &[
    ("lint", lint::run),
    ("cluster", cluster::run),
    ("consumers", consumers::run),
    ("dashboard", dashboard::run),
    ("x402", x402::run),
    ("mcp", mcp::run),
    ("packages", packages::run),
    ("agave", agave::run),
];

/// Steps that run only when they are named.
const OPT_IN: &[&str] = &["agave"];

#[derive(clap::Args)]
#[command(
    after_help = "FUIN_BIN names a `fuin` binary to test in place of a fresh build, and FUIN_TEST_SURFPOOL a validator."
)]
pub struct Args {
    /// The steps to run [default: all but agave]
    #[arg(value_name = "STEP", value_parser = PossibleValuesParser::new(STEPS.iter().map(|s| s.0)))]
    steps: Vec<String>,
    /// Run no step: start a validator with the programs on it, until Enter is pressed
    #[arg(long, conflicts_with = "steps")]
    serve: bool,
    /// Run no step: time paid calls beside the official x402 client
    #[arg(long, conflicts_with_all = ["steps", "serve"])]
    bench_x402: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let tools = Tools::default();
    if args.bench_x402 {
        return x402::bench(&tools);
    }
    if args.serve {
        let validator = tools.validator()?;
        println!("export SOLANA_RPC_URL={}", validator.url());
        return Ok(io::stdin().read_line(&mut String::new()).map(drop)?);
    }

    let mut failed = Vec::new();
    for (name, step) in STEPS {
        let by_default = args.steps.is_empty() && !OPT_IN.contains(name);
        if !by_default && !args.steps.iter().any(|chosen| chosen == name) {
            continue;
        }
        eprintln!("== {name}");
        let started = Instant::now();
        match step(&tools) {
            Ok(()) => eprintln!("== {name} passed in {} s", started.elapsed().as_secs()),
            Err(error) => {
                eprintln!("== {name} failed: {error:#}");
                failed.push(*name);
            }
        }
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}
