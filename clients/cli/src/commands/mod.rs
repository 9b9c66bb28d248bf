//! A module for each noun. To add one, give it a `mod` line, a variant and a match arm.

mod agent;
mod completions;
mod install;
mod key;
mod mcp;
mod store;
mod swap;
mod use_cluster;
mod user;
mod x402;

use fuin_core::Result;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make, import and list keys
    #[command(subcommand)]
    Key(key::Command),

    /// Swap one of the vault's assets for another, as an agent
    Swap(swap::Args),

    /// Run the MCP server that agents spend through
    Mcp(mcp::Args),

    /// Manage who may use the hosted MCP server
    #[command(subcommand)]
    User(user::Command),

    /// Give a model a goal, and an agent's tools to reach it with
    Agent(agent::Args),

    /// Pay for APIs that answer 402
    #[command(subcommand)]
    X402(x402::Command),

    /// Add Fuin's MCP server to a client's config
    Install(install::Args),

    /// Choose the cluster that later commands use
    Use(use_cluster::Args),

    /// Keep encrypted records, and look after their master key
    #[command(subcommand)]
    Store(store::Command),

    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        match self {
            Self::Key(command) => command.run(cx),

            Self::Swap(args) => args.run(cx),

            Self::Mcp(args) => args.run(cx),
            Self::User(command) => command.run(cx),

            Self::Agent(args) => args.run(cx),
            Self::X402(command) => command.run(cx),

            Self::Install(args) => args.run(cx),
            Self::Use(args) => args.run(None, &cx.output),

            Self::Store(command) => command.run(cx),

            Self::Completions(args) => args.run(&cx.output),
        }
    }
}
