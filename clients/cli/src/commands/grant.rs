//! What `fuin delegate` and `fuin intent` have in common.

use fuin_core::{
    install::{Client, Server},
    intent::{self, ControlArgs, GetArgs, Granted, ListArgs, SignArgs, UpdateArgs},
};
use fuin_sdk::text::span;
use fuin_session::{Authority, Code, Operator, Result, Session};
use serde::Serialize;

use crate::{
    context::Context,
    flags::{GuardianFlags, TermsFlags},
    output::table,
};

#[derive(clap::Args)]
#[command(mut_arg("expires", |expires| expires.required(true)))]
pub struct Root {
    /// The agent: a key's name, a keypair file or an address
    #[arg(long, value_name = "KEY")]
    agent: String,
    /// The lifetime total: 100USD, or 2SOL to allow only SOL
    #[arg(long, value_name = "AMT")]
    budget: String,
    #[command(flatten)]
    terms: TermsFlags,
}

#[derive(clap::Subcommand)]
pub enum Manage {
    /// List the vault's delegates and root intents
    List {
        /// List what this key holds instead, in any vault
        #[arg(long)]
        key: Option<String>,
        /// Leave out those that are revoked or expired
        #[arg(long)]
        live: bool,
    },
    /// Show its limits, what is left, and the worst case
    Show {
        /// Its address, or the name of the key that holds it
        address: String,
    },
    /// Top up or tighten a root in place
    Update(Box<Update>),
    /// Stop it, and everything under it, until it is resumed
    Pause(Control),
    /// Lift a pause
    Resume(Control),
    /// End it, and everything under it, for good
    Revoke(Control),
    /// Give an expired child's unspent budget back to its parent
    Sweep(Control),
    /// Get a dead one's rent back, sweeping it first if need be
    Close(Control),
}

#[derive(clap::Args)]
#[command(mut_arg("name", |name| name.hide(true)), mut_arg("period", |period| period.hide(true)))]
#[command(after_help = "What is left out stays as it is.

Examples:
  fuin delegate update bot --top-up 50USD
  fuin delegate update bot --per-day 5USD --expires 2d")]
pub struct Update {
    /// Its address, or the name of the key that holds it
    address: String,
    /// Raise what is left by exactly this much
    #[arg(long, value_name = "AMT", conflicts_with = "budget")]
    top_up: Option<String>,
    /// A new lifetime total, which counts what is spent already
    #[arg(long, value_name = "AMT")]
    budget: Option<String>,
    /// How many levels of sub-agents may hang under it, from 0 to 7
    #[arg(long, value_name = "N")]
    levels: Option<u8>,
    #[command(flatten)]
    terms: TermsFlags,
}

#[derive(clap::Args)]
pub struct Control {
    /// Its address, or the name of the key that holds it
    address: String,
    /// Sign as this agent, which holds it or an intent above it [default: as the guardian]
    #[arg(long)]
    key: Option<String>,
}

#[derive(Serialize)]
struct Issued {
    #[serde(flatten)]
    granted: Granted,
    /// How an MCP client starts a server as this agent, if its key is on this machine.
    mcp: Option<Server>,
}

impl Root {
    pub fn sign(self, cx: &Context, guardian: &GuardianFlags, levels: Option<u8>) -> Result<()> {
        let session = guardian.session(cx)?;
        let args = SignArgs {
            agent: self.agent.clone(),
            budget: self.budget.into(),
            terms: self.terms.terms(levels)?,
        };
        let can_pay =
            args.terms.permissions.iter().flatten().any(|it| it.trim().eq_ignore_ascii_case("pay"));
        let mut preview = intent::preview(&session, args.clone())?;
        preview.rules.extend(can_pay.then(|| fuin_payments::ceilings_note(&session)).transpose()?);
        guardian.consent(cx, preview)?;
        let granted = intent::sign(&session, args)?;

        let server = Server::new(&pinned(&session, &granted.preview.vault), Some(&self.agent));
        // The grant is made, so trouble with its config is only something to mention.
        let next = match server.clone().and_then(|server| Client::ClaudeCode.config(&server)) {
            Ok(config) => format!(
                "Paste this into your MCP client's config, or run `fuin install CLIENT --key {}`:\n{config}",
                self.agent.trim()
            ),
            Err(absent) if absent.code == Code::KeyNotFound => {
                "On the agent's machine, set DELEGATE_PRIVATE_KEY and have its MCP client run `fuin mcp`. \
                 A user of a hosted server needs only their token.".into()
            }
            Err(other) => format!("No MCP config is shown. {other}"),
        };
        let fees = if session.capabilities().simulated {
            ""
        } else {
            "\nThe agent pays its own fees: send its key about 0.02 SOL."
        };
        let text = format!("{}{fees}\n\n{next}", granted.done);
        cx.print_as(&Issued { granted, mcp: server.ok() }, text)
    }
}

impl Manage {
    pub fn run(self, cx: &Context, guardian: &GuardianFlags) -> Result<()> {
        let session = &guardian.session(cx)?;
        let control = |act: fn(&dyn Authority, ControlArgs) -> _, it: Control| {
            act(&*as_key(session, it.key)?, ControlArgs { pda: it.address, sub_agent: None })
        };
        cx.print(&match self {
            Self::List { key, live } => return list(cx, as_key(session, key)?.session(), live),
            Self::Show { address } => {
                return cx.print(&intent::get(session, GetArgs { pda: address })?);
            }
            Self::Update(it) => {
                let (budget, top_up) = (it.budget.map(Into::into), it.top_up.map(Into::into));
                let args = UpdateArgs {
                    intent: it.address,
                    budget,
                    top_up,
                    terms: it.terms.terms(it.levels)?,
                };
                guardian.consent(cx, intent::preview_update(session, args.clone())?)?;
                let updated = intent::update(session, args)?;
                return cx.print_as(&updated, &updated.done);
            }
            Self::Pause(it) => control(intent::pause, it),
            Self::Resume(it) => control(intent::resume, it),
            Self::Revoke(it) => control(intent::revoke, it),
            Self::Sweep(it) => control(intent::sweep, it),
            Self::Close(it) => control(intent::close, it),
        }?)
    }
}

/// Anyone can issue a key a delegate of their own, so on a real cluster an MCP config names its vault.
pub fn pinned(session: &Operator, vault: &str) -> Operator {
    session.with_vault((!session.capabilities().trusted_names).then_some(vault))
}

/// Only `--key` makes these commands act as an agent: a variable must not displace the guardian.
pub fn as_key(operator: &Operator, key: Option<String>) -> Result<Box<dyn Authority>> {
    Ok(match key {
        Some(key) => Box::new(operator.with_key(Some(&key))?),
        None => Box::new(operator.clone()),
    })
}

fn list(cx: &Context, session: &Session, live_only: bool) -> Result<()> {
    let list = intent::delegates(session, ListArgs { live_only })?;
    let rows = list.intents.iter().map(|it| {
        let expiry = if it.status.is_dead() { String::new() } else { span(it.expires_in_seconds) };
        [
            it.name.to_string(),
            it.status.to_string(),
            it.left(),
            it.can(),
            expiry,
            it.address.clone(),
        ]
    });
    let header = ["name", "status", "left", "can", "expires in", "address"];
    cx.print_as(&list, table(header, rows, "None yet. `fuin delegate issue` makes one."))
}
