//! A module for each noun. To add one, give it a `mod` line, a variant and a match arm.

mod agent;
mod balance;
mod completions;
mod contact;
mod dashboard;
mod delegate;
pub mod demo;
mod deploy;
mod doctor;
mod dtf;
mod grant;
mod history;
mod init;
mod install;
mod intent;
mod journal;
mod key;
mod mcp;
mod panic;
mod proxy;
mod relay;
mod request;
mod sandbox;
mod send;
mod statement;
mod store;
mod strategy;
mod swap;
mod unwind;
mod use_cluster;
mod user;
mod vault;
mod wallet;
mod watch;
mod x402;

use fuin_session::Result;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Take a tour on a throwaway sandbox
    Demo,

    /// Make a first vault. On the sandbox it comes funded
    Init(Box<init::Args>),

    /// Make, import and list keys
    #[command(subcommand)]
    Key(key::Command),

    /// Create, fund, freeze and configure vaults
    Vault(vault::Args),

    /// Give one agent a budget, and manage it
    Delegate(delegate::Args),

    /// Bound a swarm of agents with one signature
    Intent(intent::Args),

    /// Decide what agents have asked for
    Request(request::Args),

    /// See who can spend what, and stop it, in a browser
    Dashboard(dashboard::Args),

    /// Freeze every vault, or revoke all that one key holds
    Panic(panic::Args),

    /// Show what an address holds
    Balance(balance::Args),

    /// Show who did what in a vault
    History(history::Args),

    /// Show a month's opening and closing balances, and who spent what
    Statement(statement::Args),

    /// Name the addresses that you pay
    #[command(subcommand)]
    Contact(contact::Command),

    /// Pay from the vault, as an agent
    Send(send::Args),

    /// Swap one of the vault's assets for another, as an agent
    Swap(swap::Args),

    /// Launch, enter, leave and manage basket funds
    #[command(subcommand)]
    Dtf(dtf::Command),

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

    /// Serve a local endpoint through which any HTTP client pays for APIs
    Proxy(proxy::Args),

    /// Add Fuin's MCP server to a client's config
    Install(install::Args),

    /// Check the cluster, program, keys, fee balances and prices, and say what to mend
    Doctor(doctor::Args),

    /// Print what happens in your vaults as it happens, and post it to a webhook
    Watch(watch::Args),

    /// Pay the transaction fees of some vaults' agents
    Relay(relay::Args),

    /// Deploy or upgrade the programs on a cluster
    Deploy(deploy::Args),

    /// Choose the cluster that later commands use
    Use(use_cluster::Args),

    /// Keep encrypted records, and look after their master key
    #[command(subcommand)]
    Store(store::Command),

    /// Check the record that keeps payments from repeating, or carry on after losing it
    #[command(subcommand)]
    Journal(journal::Command),

    /// Control the sandbox's clock, prices and faucet
    #[command(subcommand)]
    Sandbox(sandbox::Command),
    /// Save trading strategies, and run them within an agent's limits
    Strategy(strategy::Args),

    /// Show what an agent holds, and shield its own tokens
    Wallet(wallet::Args),

    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    /// Whether it answers requests of its own, each of which has its own delivery.
    pub fn is_server(&self) -> bool {
        matches!(self, Self::Mcp(_) | Self::Agent(_) | Self::Dashboard(_) | Self::Relay(_))
    }

    pub fn run(self, cx: &Context) -> Result<()> {
        match self {
            Self::Demo | Self::Use(_) | Self::Completions(_) => {
                unreachable!("these run before the home is opened")
            }
            Self::Init(args) => args.run(cx),
            Self::Key(command) => command.run(cx),
            Self::Vault(args) => args.run(cx),
            Self::Delegate(args) => args.run(cx),
            Self::Intent(args) => args.run(cx),
            Self::Request(args) => args.run(cx),
            Self::Dashboard(args) => args.run(cx),
            Self::Panic(args) => args.run(cx),
            Self::Balance(args) => args.run(cx),
            Self::History(args) => args.run(cx),
            Self::Statement(args) => args.run(cx),
            Self::Contact(command) => command.run(cx),
            Self::Send(args) => args.run(cx),
            Self::Sandbox(command) => command.run(cx),

            Self::Swap(args) => args.run(cx),
            Self::Dtf(command) => command.run(cx),

            Self::Mcp(args) => args.run(cx),
            Self::User(command) => command.run(cx),

            Self::Agent(args) => args.run(cx),
            Self::X402(command) => command.run(cx),
            Self::Proxy(args) => args.run(cx),

            Self::Install(args) => args.run(cx),
            Self::Doctor(args) => args.run(cx),
            Self::Watch(args) => args.run(cx),
            Self::Relay(args) => args.run(cx),
            Self::Deploy(args) => args.run(cx),

            Self::Journal(command) => command.run(cx),
            Self::Store(command) => command.run(cx),
            Self::Strategy(args) => args.run(cx),
            Self::Wallet(args) => args.run(cx),
        }
    }
}
