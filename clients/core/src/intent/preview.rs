//! What a signature would allow, before and after it is given.

use std::fmt;

use fuin_sdk::{
    FuinError, IntentContext, IntentView, Pubkey, VaultView,
    program::state::{Intent, Owned, Terms},
};
use fuin_session::{Done, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{rules::rules, worst_case::worst_case};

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

    /// Of `intent` as it would be under `terms`, with these ancestors.
    pub(super) fn under(
        vault: &VaultView,
        intent: &Owned<Intent>,
        terms: &Terms,
        ancestors: &[IntentView],
    ) -> Result<Self> {
        terms.validate(&vault.state, intent.is_root()).map_err(refused)?;
        let state = intent.with_terms(terms).map_err(refused)?;
        let intent = IntentView { address: Pubkey::default(), state };
        let lineage = [intent].into_iter().chain(ancestors.iter().cloned()).collect();
        Ok(Self::of(&IntentContext { vault: vault.clone(), lineage }))
    }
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
