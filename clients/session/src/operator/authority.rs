//! For what either an agent or the guardian may do.

use fuin_sdk::{IntentContext, Pubkey, VaultView};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    Change, Done, Operator,
    guardian::{Recorded, done},
};
use crate::{Call, Draft, Error, Key, Result, Session};

/// An agent's [`Session`], or the [`Operator`] as the guardian.
pub trait Authority {
    fn session(&self) -> &Session;

    /// Who signs in this vault.
    fn signer(&self, vault: &VaultView) -> Result<Pubkey>;

    /// Sends a change that is harmless to repeat.
    fn apply(&self, change: Change) -> Result<Done>;

    /// Sends a change that stops an agent, whatever state the journal and the disk are in.
    fn stop(&self, change: Change) -> Result<Done>;

    /// `apply_once` for any type of details, which a trait object cannot be generic over.
    #[doc(hidden)]
    fn apply_once_as_json(
        &self,
        call: Call,
        target: &IntentContext,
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

impl dyn Authority + '_ {
    /// Sends a change to `target` that must not happen twice, with details for the reply. A keyless
    /// repeat is a duplicate only while `is_in_effect` says so of the first call's details.
    ///
    /// An agent's call is recorded under its own intent above `target`, so that a later key of that
    /// intent finds it.
    pub fn apply_once<T: Serialize + DeserializeOwned>(
        &self,
        call: Call,
        target: &IntentContext,
        is_in_effect: impl Fn(&T) -> Result<bool>,
        mut prepare: impl FnMut() -> Result<(Change, T)>,
    ) -> Result<(Done, T)> {
        let read = |details: &Value| T::deserialize(details).map_err(Error::internal);
        let stands = |details: &Value| is_in_effect(&read(details)?);
        let (done, details) = self.apply_once_as_json(call, target, &stands, &mut || {
            let (change, details) = prepare()?;
            Ok((change, serde_json::to_value(details).map_err(Error::internal)?))
        })?;
        Ok((done, read(&details)?))
    }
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

    fn apply_once_as_json(
        &self,
        call: Call,
        target: &IntentContext,
        stands: &dyn Fn(&Value) -> Result<bool>,
        prepare: &mut dyn FnMut() -> Result<(Change, Value)>,
    ) -> Result<(Done, Value)> {
        let agent = self.agent()?.address();
        let own = target.lineage.iter().rfind(|intent| intent.state.agent == agent);
        let stands = |recorded: &Recorded<Value>| stands(&recorded.details);
        let receipt = self.once_while(call, stands, || {
            let (Change { action, subject, plan }, details) = prepare()?;
            let draft =
                Draft::new(plan, Recorded { action, subject: subject.to_string(), details });
            Ok(match own {
                Some(own) => draft.under(own.address),
                None => draft,
            })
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

    fn apply_once_as_json(
        &self,
        call: Call,
        _: &IntentContext,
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
