//! The one place where an agent signs.

use fuin_sdk::{Plan, Pubkey, Signature, Signed};

use crate::{Done, Error, Result, Session, Writes};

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

    /// For what either may do: signs as the agent if the session has one, or else as the guardian.
    pub fn as_either(&self, action: String, subject: Pubkey, plan: &Plan) -> Result<Done> {
        if !self.has_agent() {
            return self.as_guardian(action, subject, plan);
        }
        let signature = Some(self.as_agent(plan)?.to_string());
        Ok(Done { action, address: subject.to_string(), signature, unsigned: None })
    }
}
