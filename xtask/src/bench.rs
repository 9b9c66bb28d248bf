//! `cargo xtask bench`: runs the workspace's bench targets, each of which prints Markdown tables.

use std::process::Command;

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use crate::interop::{Project, Tools};
use crate::{dist, shell};

type Step = fn(&Tools) -> Result<()>;

#[rustfmt::skip]
const STEPS: &[(&str, Step)] = &[
    // Compute units do not depend on how the host was compiled, so this one shares the tests' build.
    ("costs", |_| target("costs", "dev")),
    ("vault", |_| target("vault", "release")),
    ("sandbox", |_| target("sandbox", "release")),
    ("baskets", |_| target("baskets", "release")),
    ("search", |_| target("search", "release")),
    ("strategies", |_| target("strategies", "release")),
    ("shielding", |_| target("shielding", "release")),
    ("x402", |_| target("x402", "release")),
    ("books", |_| target("books", "release")),
    ("validator", validator),
    ("mcp", mcp),
    ("clients", clients),
];

#[derive(clap::Args)]
pub struct Args {
    /// The benchmarks to run [default: all]
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(STEPS.iter().map(|s| s.0)))]
    names: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let tools = Tools::default();
    let chosen = |name: &str| args.names.is_empty() || args.names.iter().any(|it| it == name);
    for (name, step) in STEPS.iter().filter(|(name, _)| chosen(name)) {
        println!("## {name}");
        step(&tools)?;
        println!();
    }
    Ok(())
}

fn validator(tools: &Tools) -> Result<()> {
    shell::run(command("validator", "release").env("FUIN_TEST_SURFPOOL", tools.surfpool()?))
}

/// Measures the MCP server beside a minimal one on the official TypeScript SDK.
fn mcp(tools: &Tools) -> Result<()> {
    let node = tools.node()?;
    let mut bench = command("mcp", "release");
    bench.env("MCP_PEER_NODE", node.command()?.get_program());
    shell::run(bench.env("MCP_PEER", node.root().join("tests/interop/mcp/minimal-server.mjs")))
}

/// Measures what the TypeScript and Python clients add to a call, on `FUIN_BIN` if it is set.
fn clients(tools: &Tools) -> Result<()> {
    let project = match std::env::var_os("FUIN_BIN") {
        Some(_) => Project::install(tools.fuin()?)?,
        None => Project::install(&dist::release_binary()?)?,
    };
    println!(
        "\n| Client | Call | On a bare pipe | Through the client | Added |\n|---|---|--:|--:|--:|"
    );
    shell::run(project.command("node")?.arg("benches/overhead.ts"))?;
    shell::run(project.command("python")?.arg("benches/overhead.py"))
}

fn target(name: &str, profile: &str) -> Result<()> {
    shell::run(&mut command(name, profile))
}

fn command(name: &str, profile: &str) -> Command {
    let mut cargo = shell::cargo(shell::root());
    cargo.args(["bench", "--quiet", "--workspace", "--profile", profile, "--bench", name]);
    cargo
}
