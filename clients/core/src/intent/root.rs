//! The guardian's one signature: issuing and updating a root.

use std::fmt;

use bytemuck::Zeroable;
use fuin_sdk::{
    Grant, IntentContext, Pubkey, VaultView,
    program::state::{Intent, Limits, MAX_LEVELS},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Terms, describe, terms::amount};
use fuin_session::{Decimal, Done, Error, Result, Session, keys, text::given};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SignArgs {
    /// The agent's address or key name.
    pub agent: String,
    /// The lifetime total, with its unit: "100 USD", or "2 SOL" for a tree that spends only SOL.
    pub budget: Decimal,
    /// `levels_below` is 7 by default. With 0 it is a delegate.
    #[serde(flatten)]
    pub terms: Terms,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct UpdateArgs {
    pub intent: String,
    /// A new lifetime total, which counts what is spent already.
    pub budget: Option<Decimal>,
    /// Raises what is left by exactly this much.
    pub top_up: Option<Decimal>,
    #[serde(flatten)]
    pub terms: Terms,
}

/// What a signature would allow.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Preview {
    pub vault: String,
    pub agent: String,
    pub worst_case: String,
    pub rules: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Granted {
    #[serde(flatten)]
    pub done: Done,
    #[serde(flatten)]
    pub preview: Preview,
}

/// Says what [`sign`] would allow, and signs nothing.
pub fn preview(session: &Session, args: SignArgs) -> Result<Preview> {
    let (vault, agent, grant) = resolve(session, &args)?;
    describe_root(&vault, agent, &grant)
}

pub fn sign(session: &Session, args: SignArgs) -> Result<Granted> {
    let (vault, agent, grant) = resolve(session, &args)?;
    let preview = describe_root(&vault, agent, &grant)?;
    let (address, plan) = session.client()?.sign_root(&vault, agent, &grant)?;
    let kind = if grant.levels_below == Some(0) { "delegate" } else { "root intent" };
    let done = session.as_guardian(format!("issue {kind} {address}"), address, &plan)?;
    Ok(Granted { done, preview })
}

/// Says what [`update`] would leave allowed, and signs nothing.
pub fn preview_update(session: &Session, args: UpdateArgs) -> Result<Preview> {
    let (root, grant) = resolve_update(session, &args)?;
    describe_update(&root, &grant)
}

pub fn update(session: &Session, args: UpdateArgs) -> Result<Granted> {
    let (root, grant) = resolve_update(session, &args)?;
    let (preview, address) = (describe_update(&root, &grant)?, root.intent().address);
    let plan = session.client()?.update(&root, &grant)?;
    Ok(Granted { done: session.as_guardian(format!("update {address}"), address, &plan)?, preview })
}

pub(super) fn resolve(session: &Session, args: &SignArgs) -> Result<(VaultView, Pubkey, Grant)> {
    let mut grant = args.terms.grant(session, Some(&args.budget))?;
    grant.name = label(&args.terms, &args.agent);
    grant.levels_below.get_or_insert(MAX_LEVELS - 1);
    let (agent, vault) = (session.address(&args.agent)?, session.vault()?);
    if agent == vault.state.guardian && !session.is_sandbox() {
        return Err(Error::invalid(
            "The agent's key is the guardian's own, which no limit binds. Make it one with `fuin key new`.",
        ));
    }
    Ok((vault, agent, grant))
}

fn resolve_update(session: &Session, args: &UpdateArgs) -> Result<(IntentContext, Grant)> {
    let top_up = amount(args.top_up.as_ref())?;
    let grant = Grant { top_up, ..args.terms.grant(session, args.budget.as_ref())? };
    match &grant {
        Grant { top_up: Some(_), budget: Some(_), .. } => {
            Err(Error::invalid("Give a new budget or a top-up, not both."))
        }
        _ if !grant.name.is_empty() => Err(Error::invalid("An intent's name cannot change.")),
        _ if grant == Grant::default() => {
            Err(Error::invalid("Say what to change, such as a top-up or a new cap."))
        }
        _ => Ok((session.any_intent(&args.intent)?, grant)),
    }
}

/// The name given, or else the key's.
pub(super) fn label(terms: &Terms, agent: &str) -> String {
    given(terms.name.as_deref()).map(Into::into).or_else(|| keys::name(agent)).unwrap_or_default()
}

pub(super) fn describe_root(vault: &VaultView, agent: Pubkey, grant: &Grant) -> Result<Preview> {
    let root = grant.for_root(vault)?;
    let blank =
        Intent { agent, unit: root.unit, period_seconds: root.period_seconds, ..Intent::zeroed() };
    describe(vault, blank, &root.terms)
}

fn describe_update(root: &IntentContext, grant: &Grant) -> Result<Preview> {
    describe(&root.vault, root.intent().state, &grant.for_update(&root.vault, root.intent())?)
}

fn describe(
    vault: &VaultView,
    intent: Intent,
    terms: &fuin_sdk::program::state::Terms,
) -> Result<Preview> {
    let limits =
        Limits::new(terms, &vault.state).map_err(|it| fuin_sdk::Error::Refused(it.into()))?;
    let intent = Intent { limits, ..intent };
    Ok(Preview {
        vault: vault.address.to_string(),
        agent: intent.agent.to_string(),
        worst_case: describe::worst_case(vault, &intent),
        rules: describe::rules(vault, &intent),
    })
}

impl fmt::Display for Preview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Agent {} on vault {}\n{}", self.agent, self.vault, self.worst_case)?;
        self.rules.iter().try_for_each(|rule| write!(f, "\n  - {rule}"))
    }
}

impl fmt::Display for Granted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.preview, self.done)
    }
}
