use std::{
    env, io,
    net::{Ipv4Addr, SocketAddr},
};

use fuin_mcp::{Admission, HttpServer, Toolbox};
use fuin_session::{Error, Result, Writes};
use tracing_subscriber::EnvFilter;

use crate::context::Context;

const EXAMPLES: &str = "\
Examples:
  fuin mcp --key bot                       Serve one agent over stdio
  fuin mcp --key bot --tools default,data  With encrypted records too
  fuin mcp --http 8402 --tools all         Serve everyone in `fuin user list`
  FUIN_TOKEN=... fuin mcp --connect https://fuin.example.com/mcp

FUIN_LOG sets how much is logged to stderr: warn, info or debug.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The agent's key: a name or a keypair file [default: DELEGATE_PRIVATE_KEY, or else read only]
    #[arg(long)]
    key: Option<String>,

    /// Toolsets to load, or all [default: vault, intents, guard, x402 and any mounts]
    #[arg(long, value_name = "LIST", env = "FUIN_TOOLSETS")]
    tools: Option<String>,

    /// none, vault (only what the chain polices) or all [default: vault]
    #[arg(long, value_name = "MODE")]
    writes: Option<Writes>,

    /// Serve over HTTP, on a loopback port or on an address and port
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "8402", value_parser = address)]
    http: Option<SocketAddr>,

    /// Let any local process act as --key. Only for the sandbox, on loopback
    #[arg(long, requires = "http")]
    no_auth: bool,

    /// Hand stdio to a hosted server, signing in with the token in FUIN_TOKEN
    #[arg(long, value_name = "URL", conflicts_with_all = ["key", "writes", "http"])]
    connect: Option<String>,

    /// Print every built-in tool as Markdown, and exit
    #[arg(long)]
    reference: bool,

    /// Print every built-in tool with its whole schemas as JSON, and exit
    #[arg(long, conflicts_with = "reference")]
    schemas: bool,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        if self.reference {
            return cx.output.raw(&fuin_mcp::reference());
        }
        if self.schemas {
            return cx.output.raw(&format!("{}\n", fuin_mcp::schemas()));
        }
        start_log(self.http.is_some());
        if let Some(url) = &self.connect {
            let token = env::var("FUIN_TOKEN").ok().map(|token| token.trim().into());
            return fuin_mcp::serve_bridge(url, token, self.tools.as_deref());
        }
        let has_users = self.http.is_some() && !self.no_auth;
        if has_users && self.key.is_some() {
            return Err(Error::invalid(
                "Over HTTP each user has a key of their own: see `fuin user add`. To try one key on the sandbox, add --no-auth.",
            ));
        }
        let session = cx.session.with_writes(self.writes.unwrap_or_default());
        let session =
            if has_users { session.confined() } else { session.with_key(self.key.as_deref())? };
        let toolbox = Toolbox::open(session.clone(), self.tools.as_deref())?;
        if !has_users {
            fuin_payments::resume_recovery(&session);
        }
        let Some(address) = self.http else { return fuin_mcp::serve_stdio(toolbox) };

        let server = HttpServer::bind(
            toolbox,
            address,
            if has_users { Admission::Users } else { Admission::Anyone },
        )?;
        cx.print_as(
            &serde_json::json!({ "url": server.url(), "address": server.address() }),
            format!("Serving MCP at {}", server.url()),
        )?;
        server.serve()
    }
}

/// Only Fuin's own events are logged: the libraries' may quote messages, tokens and RPC URLs.
fn start_log(hosted: bool) {
    let level =
        env::var("FUIN_LOG").unwrap_or_else(|_| if hosted { "info" } else { "warn" }.into());
    let filter = EnvFilter::new(format!("fuin={}", level.trim()));
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(io::stderr)
        .with_target(false);
    if hosted { log.json().flatten_event(true).init() } else { log.with_ansi(false).init() }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.trim().to_lowercase();
    let port = text.trim_start_matches("localhost").trim_start_matches(':').parse::<u16>();
    let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    address
        .map_err(|_| "give a port, such as 8402, or an address and a port, such as 127.0.0.1:8402")
}
