//! The one place where an agent signs.

use fuin_sdk::{Plan, Signature, Signed};

use crate::{Error, Result, Session, Writes};

impl Session {
    /// Simulates `plan` and signs it with the agent key. A refusal comes back from here.
    pub fn sign_as_agent(&self, plan: &Plan) -> Result<Signed> {
        self.require_writes(Writes::Vault)?;
        if self.unsigned {
            return Err(Error::invalid("--unsigned is for the guardian, and an agent signs this."));
        }
        Ok(self.client()?.sign(plan, &[self.agent()?.signer()])?)
    }

    /// Signs and sends what is harmless to repeat, such as a pause. Money goes through
    /// [`once`](Self::once).
    pub fn as_agent(&self, plan: &Plan) -> Result<Signature> {
        Ok(self.client()?.submit(&self.sign_as_agent(plan)?)?)
    }
}
