//! For what either an agent or the guardian may do.

use fuin_sdk::{Pubkey, VaultView};
use serde_json::Value;

use super::{
    Change, Done, Operator,
    guardian::{Recorded, done},
};
use crate::{Call, Key, Result, Session};

/// An agent's [`Session`], or the [`Operator`] as the guardian.
pub trait Authority {
    fn session(&self) -> &Session;

    /// Who signs in this vault.
    fn signer(&self, vault: &VaultView) -> Result<Pubkey>;

    /// Sends a change that is harmless to repeat.
    fn apply(&self, change: Change) -> Result<Done>;

    /// Sends a change that stops an agent, whatever state the journal and the disk are in.
    fn stop(&self, change: Change) -> Result<Done>;

    /// Sends a change that must not happen twice, with details for the reply. A keyless repeat is a
    /// duplicate only while `stands` says so of the first call's details.
    fn apply_once(
        &self,
        call: Call,
        stands: &dyn Fn(&Value) -> Result<bool>,
        prepare: &mut dyn FnMut() -> Result<(Change, Value)>,
    ) -> Result<(Done, Value)>;

    /// Sends a later step of a change. It must be harmless to repeat, since the journal and any
    /// idempotency key cover only the first.
    fn follow_up(&self, change: Change) -> Result<Done> {
        self.stop(change)
    }

    /// The idempotency key that was given to the authority itself, and not with a call.
    fn idempotency_key(&self) -> Option<&str> {
        None
    }

    /// The same authority, for whom a repeated call is a new one.
    fn repeating(&self) -> Box<dyn Authority>;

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

    fn apply_once(
        &self,
        call: Call,
        stands: &dyn Fn(&Value) -> Result<bool>,
        prepare: &mut dyn FnMut() -> Result<(Change, Value)>,
    ) -> Result<(Done, Value)> {
        let stands = |recorded: &Recorded<Value>| stands(&recorded.details);
        let receipt = self.once_while(call, stands, || {
            let (Change { action, subject, plan }, details) = prepare()?;
            Ok((plan, Recorded { action, subject: subject.to_string(), details }))
        })?;
        Ok(done(receipt))
    }

    fn repeating(&self) -> Box<dyn Authority> {
        Box::new(Session::again(self))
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

    fn apply_once(
        &self,
        call: Call,
        stands: &dyn Fn(&Value) -> Result<bool>,
        prepare: &mut dyn FnMut() -> Result<(Change, Value)>,
    ) -> Result<(Done, Value)> {
        self.once_while_recorded(call, |recorded| stands(&recorded.details), prepare)
    }

    fn idempotency_key(&self) -> Option<&str> {
        self.idempotency_key.as_deref()
    }

    fn repeating(&self) -> Box<dyn Authority> {
        Box::new(self.configured(Session::again))
    }

    fn key_of(&self, agent: &str) -> Result<Option<Key>> {
        self.keys().find(agent)
    }
}
