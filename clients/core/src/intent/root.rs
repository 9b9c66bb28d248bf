//! The guardian's one signature: issuing and updating a root.

use std::fmt;

use fuin_sdk::{
    Grant, IntentContext, Pubkey, VaultView,
    program::state::{Intent, IntentAccount, MAX_LEVELS},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Terms, describe, terms::amount};
use fuin_session::{
    Authority, Call, Change, Decimal, Done, Error, Operator, Result, Session, keys, text::given,
};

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

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Preview {
    pub vault: String,
    pub agent: String,
    pub worst_case: String,
    pub rules: Vec<String>,
    /// Live intents that the agent holds in this vault already. A new one adds to them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub already_holds: Vec<String>,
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
    preview_root(session, &vault, agent, &grant)
}

pub fn sign(session: &Operator, args: SignArgs) -> Result<Granted> {
    let (vault, agent, grant) = resolve(session, &args)?;
    let call = Call::new("issue", &(vault.address, agent, &args.budget, &args.terms));
    let stands = |address| is_live(session, address);
    let (done, preview) = session.once_as_guardian_while(call, stands, || {
        let preview = preview_root(session, &vault, agent, &grant)?;
        let (address, plan) = session.client()?.sign_root(&vault, agent, &grant)?;
        let kind = if grant.levels_below == Some(0) { "delegate" } else { "root intent" };
        Ok((Change::new(format!("issue {kind} {address}"), address, plan), preview))
    })?;
    Ok(Granted { done, preview })
}

/// Says what [`update`] would leave allowed, and signs nothing.
pub fn preview_update(session: &Session, args: UpdateArgs) -> Result<Preview> {
    let (root, grant) = resolve_update(session, &args)?;
    describe_update(&root, &grant)
}

pub fn update(session: &Operator, args: UpdateArgs) -> Result<Granted> {
    let (root, grant) = resolve_update(session, &args)?;
    let (address, UpdateArgs { budget, top_up, terms, .. }) = (root.intent().address, &args);
    let prepare = || {
        let (preview, plan) =
            (describe_update(&root, &grant)?, session.client()?.update(&root, &grant)?);
        Ok((Change::new(format!("update {address}"), address, plan), preview))
    };
    // Only a top-up adds up when repeated. A tightening must never be taken for a duplicate unasked.
    let (done, preview) = if top_up.is_some() || session.has_idempotency_key() {
        let call = Call::new("update", &(address, budget, top_up, terms));
        session.once_as_guardian_while(call, |_| Ok(true), prepare)?
    } else {
        let (change, preview) = prepare()?;
        (session.apply(change)?, preview)
    };
    Ok(Granted { done, preview })
}

/// A grant that has been revoked since is not what a repeated call asks for.
pub(super) fn is_live(session: &Session, intent: Pubkey) -> Result<bool> {
    match session.client()?.context(intent) {
        Err(fuin_sdk::Error::NotFound(_)) => Ok(false),
        context => Ok(!context?.status().is_dead()),
    }
}

fn preview_root(
    session: &Session,
    vault: &VaultView,
    agent: Pubkey,
    grant: &Grant,
) -> Result<Preview> {
    let mut held = session.client()?.intents_of(&agent)?;
    held.retain(|it| it.state.vault == vault.address && !it.state.is_dead(vault.now()));
    let already_holds = held.iter().map(|intent| intent.address.to_string()).collect();
    Ok(Preview { already_holds, ..describe_root(vault, agent, grant)? })
}

pub(super) fn resolve(session: &Session, args: &SignArgs) -> Result<(VaultView, Pubkey, Grant)> {
    let mut grant = args.terms.grant(session, Some(&args.budget))?;
    grant.name = label(&args.terms, &args.agent);
    grant.levels_below.get_or_insert(MAX_LEVELS - 1);
    let (agent, vault) = (session.address(&args.agent)?, session.vault()?);
    if agent == vault.state.guardian && !session.capabilities().agent_may_guard {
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
    let mut blank = Intent::blank(&root.name, root.unit, vault.now()).map_err(refused)?;
    blank.agent = agent;
    describe(vault, &blank, &root.terms)
}

fn describe_update(root: &IntentContext, grant: &Grant) -> Result<Preview> {
    let (update, state) = (grant.for_update(&root.vault, root.intent())?, &root.intent().state);
    let kept = update.keep_recipients.then(|| state.recipients().to_vec());
    let mut terms = update.into_terms(state);
    terms.predicate.recipients.extend(kept.into_iter().flatten());
    describe(&root.vault, state, &terms)
}

fn refused(error: fuin_sdk::FuinError) -> fuin_sdk::Error {
    fuin_sdk::Error::Refused(error.into())
}

fn describe(
    vault: &VaultView,
    intent: &IntentAccount,
    terms: &fuin_sdk::program::state::Terms,
) -> Result<Preview> {
    terms.validate(&vault.state, intent.is_root()).map_err(refused)?;
    let intent = intent.with_terms(terms).map_err(refused)?;
    Ok(Preview {
        vault: vault.address.to_string(),
        agent: intent.agent.to_string(),
        worst_case: describe::worst_case(vault, &intent),
        rules: describe::rules(vault, &intent),
        already_holds: Vec::new(),
    })
}

impl fmt::Display for Preview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Agent {} on vault {}\n{}", self.agent, self.vault, self.worst_case)?;
        self.rules.iter().try_for_each(|rule| write!(f, "\n  - {rule}"))?;
        if !self.already_holds.is_empty() {
            write!(
                f,
                "\nThis agent already holds {} in this vault. A new grant adds to that, and the agent \
                 must then say which one it spends under.",
                self.already_holds.join(", ")
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Granted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.preview, self.done)
    }
}
