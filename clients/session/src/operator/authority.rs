//! For what either an agent or the guardian may do.

use fuin_sdk::{Pubkey, VaultView};

use super::{Change, Done, Operator};
use crate::{Key, Result, Session};

/// An agent's [`Session`], or the [`Operator`] as the guardian.
pub trait Authority {
    fn session(&self) -> &Session;

    /// Who signs in this vault.
    fn signer(&self, vault: &VaultView) -> Result<Pubkey>;

    /// Sends a change that is harmless to repeat.
    fn apply(&self, change: Change) -> Result<Done>;

    /// Sends a change that stops an agent, whatever state the journal and the disk are in.
    fn stop(&self, change: Change) -> Result<Done>;

    /// The key that `agent` names, if this authority may sign with it.
    fn key_of(&self, agent: &str) -> Result<Option<Key>>;
}

impl Authority for Session {
    fn session(&self) -> &Session {
        self
    }

    fn signer(&self, _: &VaultView) -> Result<Pubkey> {
        Ok(self.agent()?.address())
    }

    fn apply(&self, change: Change) -> Result<Done> {
        let signature = self.as_agent(&change.plan)?;
        Ok(change.into_done(Some(signature.to_string())))
    }

    fn stop(&self, change: Change) -> Result<Done> {
        self.apply(change)
    }

    fn key_of(&self, agent: &str) -> Result<Option<Key>> {
        self.family_key(agent)
    }
}

impl Authority for Operator {
    fn session(&self) -> &Session {
        self
    }

    fn signer(&self, vault: &VaultView) -> Result<Pubkey> {
        Ok(vault.state.guardian)
    }

    fn apply(&self, Change { action, subject, plan }: Change) -> Result<Done> {
        self.as_guardian(action, subject, &plan)
    }

    fn stop(&self, Change { action, subject, plan }: Change) -> Result<Done> {
        self.stop_as_guardian(action, subject, &plan)
    }

    fn key_of(&self, agent: &str) -> Result<Option<Key>> {
        self.keys().find(agent)
    }
}
