//! What a signature would allow, before and after it is given.

use std::fmt;

use fuin_sdk::{
    FuinError, IntentContext, IntentView, Pubkey, VaultView,
    program::state::{Intent, Owned, Terms},
};
use fuin_session::{Done, Result, Session};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    rules::rules,
    worst_case::{with_held, worst_case},
};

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
    /// How many transactions its recipients take after the first.
    #[serde(default)]
    pub further_transactions: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Granted {
    #[serde(flatten)]
    pub done: Done,
    #[serde(flatten)]
    pub preview: Preview,
}

impl Preview {
    pub(super) fn of(context: &IntentContext) -> Self {
        Self {
            vault: context.vault.address.to_string(),
            agent: context.agent().to_string(),
            worst_case: worst_case(context),
            rules: rules(context),
            already_holds: Vec::new(),
            further_transactions: 0,
        }
    }

    /// Of a grant to a key that holds these live intents in the vault already.
    pub(super) fn beside(context: &IntentContext, held: &[IntentContext]) -> Self {
        let mut preview = Self::of(context);
        if !held.is_empty() {
            preview.worst_case += &with_held(context, held);
            preview.already_holds = held.iter().map(|it| it.intent().address.to_string()).collect();
        }
        preview
    }

    /// For a duplicate, what the intent allows now, which may not be what the first call left.
    pub(super) fn refreshed(self, session: &Session, done: &Done) -> Result<Self> {
        if !done.duplicate {
            return Ok(self);
        }
        let context = match session.client()?.context(session.address(&done.address)?) {
            Err(fuin_sdk::Error::NotFound(_)) => return Ok(self),
            context => context?,
        };
        let mut held = held_by(session, &context.vault, context.agent())?;
        held.retain(|other| other.intent().address != context.intent().address);
        Ok(Self::beside(&context, &held))
    }
}

/// `intent` as it would be under `terms`, with these ancestors.
pub(super) fn simulated(
    vault: &VaultView,
    intent: &Owned<Intent>,
    terms: &Terms,
    ancestors: &[IntentView],
) -> Result<IntentContext> {
    terms.validate(&vault.state, intent.is_root()).map_err(refused)?;
    let state = intent.with_terms(terms).map_err(refused)?;
    let intent = IntentView { address: Pubkey::default(), state };
    let lineage = [intent].into_iter().chain(ancestors.iter().cloned()).collect();
    Ok(IntentContext { vault: vault.clone(), lineage })
}

/// The live intents that `agent` holds in the vault.
pub(super) fn held_by(
    session: &Session,
    vault: &VaultView,
    agent: Pubkey,
) -> Result<Vec<IntentContext>> {
    let (client, mut held) = (session.client()?, Vec::new());
    for intent in client.intents_of(&agent)? {
        if intent.state.vault == vault.address && !intent.state.is_dead(vault.now()) {
            held.push(client.context(intent.address)?);
        }
    }
    held.retain(|context| !context.status().is_dead());
    Ok(held)
}

pub(super) fn refused(error: FuinError) -> fuin_sdk::Error {
    fuin_sdk::Error::Refused(error.into())
}

impl fmt::Display for Preview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Agent {} on vault {}\n{}", self.agent, self.vault, self.worst_case)?;
        self.rules.iter().try_for_each(|rule| write!(f, "\n  - {rule}"))?;
        if self.further_transactions > 0 {
            write!(f, "\nIts recipients take {} more transaction(s).", self.further_transactions)?;
        }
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
