//! The guardian's one signature: issuing a root.

use fuin_sdk::{
    FuinError, Grant, IntentContext, Plan, Pubkey, VaultView,
    program::state::{Intent, IntentAccount, MAX_LEVELS},
};
use fuin_session::{Call, Change, Decimal, Error, Operator, Result, Session, keys, text::given};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Granted, Preview, Terms,
    agent_key::{refuse_guardian, refuse_replaced_key},
    preview::{held_by, refused, simulated},
    recipients,
    usable::{require_paying, require_usable},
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

/// Says what [`sign`] would allow, and signs nothing.
pub fn preview(session: &Session, args: SignArgs) -> Result<Preview> {
    let (vault, agent, grant) = resolve(session, &args)?;
    Ok(prepare(session, &vault, agent, &grant, true)?.2)
}

/// Refuses amounts, durations and names that cannot be read. It needs no vault.
pub fn check_spelling(session: &Session, args: &SignArgs) -> Result<()> {
    args.terms.grant(session, Some(&args.budget)).map(drop)
}

pub fn sign(session: &Operator, args: SignArgs) -> Result<Granted> {
    let (vault, agent, grant) = resolve(session, &args)?;
    let call = Call::new("issue", &(vault.address, agent, &args.budget, &args.terms));
    let is_deliberate = session.has_idempotency_key() || session.is_again();
    let stands = |address| is_live(session, address);
    let (done, preview) = session.once_as_guardian_while(call, stands, || {
        refuse_replaced_key(session, &vault, None, &args.agent)?;
        let (address, plan, preview) = prepare(session, &vault, agent, &grant, is_deliberate)?;
        let kind = if grant.levels_below == Some(0) { "delegate" } else { "root intent" };
        Ok((Change::new(format!("issue {kind} {address}"), address, plan), preview))
    })?;
    if let (1.., Some(signature), Some(wanted)) =
        (preview.further_transactions, &done.signature, &grant.recipients)
    {
        recipients::write_once(session, session.address(&done.address)?, wanted, signature)?;
    }
    Ok(Granted { preview: preview.refreshed(session, &done)?, done })
}

/// A grant that has been revoked since is not what a repeated call asks for.
pub(super) fn is_live(session: &Session, intent: Pubkey) -> Result<bool> {
    match session.client()?.context(intent) {
        Err(fuin_sdk::Error::NotFound(_)) => Ok(false),
        context => Ok(!context?.status().is_dead()),
    }
}

/// The root's address, its first transaction, and what it will allow.
fn prepare(
    session: &Session,
    vault: &VaultView,
    agent: Pubkey,
    grant: &Grant,
    allows_a_twin: bool,
) -> Result<(Pubkey, Plan, Preview)> {
    let (root, held) = (simulate_root(vault, agent, grant)?, held_by(session, vault, agent)?);
    let twin =
        held.iter().map(IntentContext::intent).find(|it| is_twin(&it.state, &root.intent().state));
    if let Some(twin) = twin.filter(|_| !allows_a_twin) {
        return Err(Error::invalid(format!(
            "This key holds {} on these very terms already, so nothing was signed. Update that \
             one. To add a second on purpose, give a new idempotency key.",
            twin.address
        )));
    }
    let (address, mut steps) = session.client()?.sign_root_in_steps(vault, agent, grant)?;
    let first = steps.remove(0);
    let preview = Preview { further_transactions: steps.len(), ..Preview::beside(&root, &held) };
    Ok((address, first, preview))
}

/// Whether the same command made both, at different times.
fn is_twin(old: &IntentAccount, new: &IntentAccount) -> bool {
    /// A root is created a little after the moment that its times were counted from.
    const LANDING_SECONDS: u64 = 120;
    let (mut was, now) = (old.terms(), new.terms());
    let is_alike = |was: i64, now: i64| {
        let (was_after, now_after) =
            (was.saturating_sub(old.created_at), now.saturating_sub(new.created_at));
        was == now || was_after.abs_diff(now_after) <= LANDING_SECONDS
    };
    for (was, now) in [
        (&mut was.expires_at, now.expires_at),
        (&mut was.predicate.opens_at, now.predicate.opens_at),
        (&mut was.predicate.closes_at, now.predicate.closes_at),
    ] {
        if is_alike(*was, now) {
            *was = now;
        }
    }
    old.is_root() && old.name == new.name && old.unit == new.unit && was == now
}

pub(super) fn resolve(session: &Session, args: &SignArgs) -> Result<(VaultView, Pubkey, Grant)> {
    let mut grant = args.terms.grant(session, Some(&args.budget))?;
    grant.name = label(&args.terms, &args.agent);
    grant.levels_below.get_or_insert(MAX_LEVELS - 1);
    let (agent, vault) = (session.beneficiary(&args.agent)?, session.vault()?);
    refuse_guardian(session, &vault, agent)?;
    Ok((vault, agent, grant))
}

/// The name given, or else the key's.
pub(super) fn label(terms: &Terms, agent: &str) -> String {
    given(terms.name.as_deref()).map(Into::into).or_else(|| keys::name(agent)).unwrap_or_default()
}

pub(super) fn describe_root(vault: &VaultView, agent: Pubkey, grant: &Grant) -> Result<Preview> {
    Ok(Preview::of(&simulate_root(vault, agent, grant)?))
}

fn simulate_root(vault: &VaultView, agent: Pubkey, grant: &Grant) -> Result<IntentContext> {
    if vault.state.is_banned(&agent) {
        return Err(refused(FuinError::AgentBanned).into());
    }
    let root = grant.for_root(vault)?;
    let mut blank = Intent::blank(&root.name, root.unit, vault.now()).map_err(refused)?;
    blank.agent = agent;
    let context = simulated(vault, &blank, &root.terms, &[])?;
    require_paying(grant.sellers.as_deref(), &root.terms)?;
    require_usable(vault, root.unit, &root.terms)?;
    Ok(context)
}
