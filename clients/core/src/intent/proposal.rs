//! A root that a model asks for, and that only the guardian can sign.

use fuin_sdk::{Grant, Pubkey};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Preview, SignArgs, Terms,
    root::{describe_root, label, resolve, sign},
};
use fuin_session::{Decimal, Done, Operator, Result, Session, text::given};

/// A root must expire, and the guardian sees this before signing.
const DEFAULT_EXPIRY: &str = "1d";

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ProposeArgs {
    /// The agent's address or key name. By default this agent.
    pub agent: Option<String>,
    /// The lifetime total, with its unit: "100 USD", or "2 SOL" for a tree that spends only SOL.
    pub budget: Decimal,
    /// The vault, when there are several.
    pub vault: Option<String>,
    /// On the sandbox, sign as this sub-agent, if it is the vault's guardian.
    #[serde(rename = "as")]
    pub sub_agent: Option<String>,
    #[serde(flatten)]
    pub terms: Terms,
}

/// A root that a model asked for.
#[derive(Clone, Debug)]
pub struct Proposed {
    pub vault: Pubkey,
    pub agent: Pubkey,
    /// As the guardian's machine can read them.
    pub args: SignArgs,
    /// The same, parsed.
    pub grant: Grant,
    pub preview: Preview,
    /// `None` when the guardian has still to sign it.
    pub signed: Option<Done>,
}

/// Signs a root if the model's own key guards a sandbox vault. Otherwise it only returns the grant.
pub fn propose(session: &Session, args: ProposeArgs) -> Result<Proposed> {
    let agent = match given(args.agent.as_deref()) {
        Some(agent) => session.address(agent)?,
        None => session.agent()?.address(),
    };
    let mut terms = args.terms;
    terms.name = Some(label(&terms, args.agent.as_deref().unwrap_or_default()));
    if given(terms.expires_in.as_deref()).is_none() && terms.expires_in_hours.is_none() {
        terms.expires_in = Some(DEFAULT_EXPIRY.into());
    }
    // The guardian's machine does not know this agent's names for its sub-agents.
    for recipient in terms.predicate.iter_mut().flat_map(|it| it.recipients.iter_mut().flatten()) {
        *recipient = crate::recipient::Recipient::read(session, recipient)?.portable();
    }
    let session =
        session.acting_as(args.sub_agent.as_deref())?.with_vault(given(args.vault.as_deref()));
    let args = SignArgs { agent: agent.to_string(), budget: args.budget, terms };

    let (vault, _, grant) = resolve(&session, &args)?;
    let preview = describe_root(&vault, agent, &grant)?;
    let guardian =
        Operator::for_sandbox_agent(&session.with_vault(Some(&vault.address.to_string())));
    let signed = match guardian.ok().filter(|it| it.guardian() == Ok(vault.state.guardian)) {
        Some(guardian) => Some(sign(&guardian, args.clone())?.done),
        None => None,
    };
    Ok(Proposed { vault: vault.address, agent, args, grant, preview, signed })
}
