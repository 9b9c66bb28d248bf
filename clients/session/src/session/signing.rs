//! The one place where an agent signs.

use std::sync::Arc;

use fuin_sdk::{
    Client, Plan, Pubkey, Signature, Signed,
    history::{Call, Operation},
};

use crate::{Error, Result, Session, Writes, relay::Relayer};

impl Session {
    /// Simulates `plan` and signs it with the agent key. A refusal comes back from here.
    pub fn sign_as_agent(&self, plan: &Plan) -> Result<Signed> {
        self.require_writes(Writes::Vault)?;
        if self.unsigned {
            return Err(Error::invalid(
                "Only a guardian's transaction can be left unsigned, and an agent signs this.",
            ));
        }
        let (client, signers) = (self.client()?, [self.agent()?.signer()]);
        let signed = match self.relayer()? {
            Some(relayer) => relayer.sign(&client, plan, &signers),
            None => client.sign(plan, &signers).map_err(Error::from),
        };
        signed.inspect_err(|error| self.note_refusal(error, intent_of(&client, plan)))
    }

    /// Who pays agents' fees, when `FUIN_RELAYER_URL` is set.
    pub fn relayer(&self) -> Result<Option<Arc<Relayer>>> {
        self.connection.relayer.get(|| Ok(Relayer::from_environment()?.map(Arc::new)))
    }

    /// Signs and sends what is harmless to repeat, such as a pause. Money goes through
    /// [`once`](Self::once).
    pub fn as_agent(&self, plan: &Plan) -> Result<Signature> {
        Ok(self.client()?.submit(&self.sign_as_agent(plan)?)?)
    }
}

fn intent_of(client: &Client, plan: &Plan) -> Option<Pubkey> {
    let instructions = client.instructions_of(&plan.draft().ok()?.message).ok()?;
    let mut calls =
        (0..instructions.len()).map(|at| Call::decode(&client.programs(), &instructions[at..]));
    calls.find_map(|call| match call? {
        Call { operation: Operation::IntentCreated { parent, .. }, .. } => parent,
        Call { intent, .. } => intent,
    })
}
