//! What `fuin delegate` and `fuin intent` have in common.

use fuin_core::{
    intent::{
        self, ControlArgs, GetArgs, Granted, ListArgs, Preview, RotateArgs, SignArgs, UpdateArgs,
    },
    vault,
};
use fuin_install::{Client, Server};
use fuin_sdk::text::span;
use fuin_session::{Authority, Code, Done, Operator, Result, Session};
use serde::Serialize;

use super::unwind::Unwind;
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
    /// Top it up, or change its limits, in place
    Update(Box<Update>),
    /// Give it another key. Its address, totals and sub-agents stay
    Rotate(Rotate),
    /// Stop it, and everything under it, until it is resumed
    Pause(Control),
    /// Lift a pause
    Resume(Control),
    /// End it, and everything under it, for good
    Revoke(Control),
    /// As the guardian, sell its positions, even once it is stopped
    Unwind(Unwind),
    /// Give an expired child's unspent budget back to its parent
    Sweep(Control),
    /// Get a dead one's rent back, sweeping it first if need be
    Close(Control),
}

#[derive(clap::Args)]
#[command(mut_arg("name", |name| name.hide(true)))]
#[command(after_help = "What is left out stays as it is.

Examples:
  fuin delegate update bot --top-up 50USD
  fuin delegate update bot --per-day 5USD --expires 2d
  fuin intent update research --top-up 5USD --key lead")]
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
    /// Sign as this agent, which holds an intent above it [default: as the guardian]
    #[arg(long)]
    key: Option<String>,
    #[command(flatten)]
    terms: TermsFlags,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin key new bot2 && fuin delegate rotate bot --to bot2
  fuin intent rotate research --to research2 --key lead")]
pub struct Rotate {
    /// Its address, or the name of the key that holds it
    address: String,
    /// The new key: a name, a keypair file or an address. With --key, a new name makes one
    #[arg(long, value_name = "KEY")]
    to: String,
    /// Sign as this agent, which holds an intent above it [default: as the guardian]
    #[arg(long)]
    key: Option<String>,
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
        let with_ceilings = ceilings(&session, &args)?;
        if guardian.asks(cx) {
            guardian.consent(cx, with_ceilings(intent::preview(&session, args.clone())?))?;
        }
        let granted = intent::sign(&session, args)?;
        let allowed =
            allowed(guardian.asks(cx), &granted.done, with_ceilings(granted.preview.clone()));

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
        let text = format!("{allowed}{}{fees}\n\n{next}", outcome(&granted));
        cx.print_as(&Issued { granted, mcp: server.ok() }, text)
    }
}

/// Adds the operator's ceilings to the preview of a grant that may pay for API calls.
pub(super) fn ceilings(
    session: &Session,
    args: &SignArgs,
) -> Result<impl Fn(Preview) -> Preview + use<>> {
    let can_pay =
        args.terms.permissions.iter().flatten().any(|it| it.trim().eq_ignore_ascii_case("pay"));
    let ceilings = can_pay.then(|| fuin_payments::ceilings_note(session)).transpose()?;
    Ok(move |mut preview: Preview| {
        preview.rules.extend(ceilings.clone());
        preview
    })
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
            Self::Update(it) => return it.run(cx, guardian, session),
            Self::Rotate(it) => return it.run(cx, guardian, session),
            Self::Unwind(it) => return it.run(cx, session),
            Self::Pause(it) => control(intent::pause, it),
            Self::Resume(it) => control(intent::resume, it),
            Self::Revoke(it) => control(intent::revoke, it),
            Self::Sweep(it) => control(intent::sweep, it),
            Self::Close(it) => control(intent::close, it),
        }?)
    }
}

impl Update {
    fn run(self, cx: &Context, guardian: &GuardianFlags, operator: &Operator) -> Result<()> {
        let args = UpdateArgs {
            intent: self.address,
            budget: self.budget.map(Into::into),
            top_up: self.top_up.map(Into::into),
            terms: self.terms.terms(self.levels)?,
            idempotency_key: operator.idempotency_key().map(Into::into),
        };
        if self.key.is_some() {
            return cx.print(&intent::update(&*as_key(operator, self.key)?, args)?);
        }
        if guardian.asks(cx) {
            guardian.consent(cx, intent::preview_update(operator, args.clone())?)?;
        }
        let updated = intent::update(operator, args)?;
        let allowed = allowed(guardian.asks(cx), &updated.done, updated.preview.clone());
        cx.print_as(&updated, allowed + &outcome(&updated))
    }
}

impl Rotate {
    fn run(self, cx: &Context, guardian: &GuardianFlags, operator: &Operator) -> Result<()> {
        let idempotency_key = operator.idempotency_key().map(Into::into);
        let args = RotateArgs { intent: self.address, to: self.to, idempotency_key };
        if self.key.is_none() {
            match intent::preview_rotation(operator, &args) {
                // After a rotation the old key's name finds nothing, and the journal answers a repeat.
                Err(absent) if absent.code == Code::NotFound => guardian.consent(
                    cx,
                    "That key holds no intent now. Looking for an earlier rotation.",
                )?,
                preview => guardian.consent(cx, preview?)?,
            }
        }
        let rotated = intent::rotate(&*as_key(operator, self.key)?, args)?;

        let (old, vault) = (&rotated.rotation.old_agent, &rotated.rotation.vault);
        let mut text = rotated.to_string();
        if rotated.done.signature.is_some() {
            text += &format!("\nIf it has leaked, ban it with `fuin panic --agent {old}`.");
            let there = operator.with_vault(Some(vault));
            if vault::is_sweepable(&there, operator.address(old)?).unwrap_or(false) {
                text += &super::vault::sweep_offer(old, Some(vault));
            }
        }
        cx.print_as(&rotated, text)
    }
}

/// What the intent allows now, unless the guardian has just been shown that. What is shown before
/// signing does not hold for a duplicate, which changes nothing.
fn allowed(was_asked: bool, done: &Done, preview: Preview) -> String {
    if was_asked && !done.duplicate { String::new() } else { format!("{preview}\n\n") }
}

/// Whoever signs elsewhere gets a long list of recipients one transaction at a time.
fn outcome(Granted { done, preview }: &Granted) -> String {
    if done.unsigned.is_none() || preview.further_transactions == 0 {
        return done.to_string();
    }
    format!(
        "{done}\n\nIts recipients take {} more transaction(s). Once this has landed, get the next \
         from `fuin intent update {} --unsigned` with the same --to list.",
        preview.further_transactions, done.address
    )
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
        [it.name.to_string(), it.standing(), it.left(), it.can(), expiry, it.address.clone()]
    });
    let header = ["name", "status", "left", "can", "expires in", "address"];
    cx.print_as(&list, table(header, rows, "None yet. `fuin delegate issue` makes one."))
}
