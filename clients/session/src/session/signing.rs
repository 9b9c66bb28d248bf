//! The one place where an agent signs.

use std::sync::Arc;

use fuin_sdk::{
    Client, Plan, Pubkey, Signature, Signed,
    chain::Simulation,
    history::{Call, Operation},
};

use crate::{Error, Result, Session, Writes, relay::Relayer};

enum Simulating<'a> {
    Now,
    Done(&'a Simulation),
    Never,
}

impl Session {
    /// Simulates `plan` and signs it with the agent key. A refusal comes back from here.
    pub fn sign_as_agent(&self, plan: &Plan) -> Result<Signed> {
        self.sign_after(plan, Simulating::Now)
    }

    fn sign_after(&self, plan: &Plan, simulation: Simulating) -> Result<Signed> {
        self.require_writes(Writes::Vault)?;
        if self.unsigned {
            return Err(Error::invalid(
                "Only a guardian's transaction can be left unsigned, and an agent signs this.",
            ));
        }
        let (client, signers) = (self.client()?, [self.agent()?.signer()]);
        let signed = match (self.relayer()?, simulation) {
            (Some(relayer), _) => relayer.sign(&client, plan, &signers),
            (None, Simulating::Done(simulation)) => (client.prepare_simulated(plan, simulation))
                .and_then(|prepared| prepared.sign(&signers))
                .map_err(Error::from),
            (None, Simulating::Never) => (client.prepare_unsimulated(plan))
                .and_then(|prepared| prepared.sign(&signers))
                .map_err(Error::from),
            (None, Simulating::Now) => client.sign(plan, &signers).map_err(Error::from),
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

    /// As [`as_agent`](Self::as_agent), for a plan that has just passed `simulation`.
    pub fn as_agent_simulated(&self, plan: &Plan, simulation: &Simulation) -> Result<Signature> {
        Ok(self.client()?.submit(&self.sign_after(plan, Simulating::Done(simulation))?)?)
    }

    /// As [`as_agent`](Self::as_agent), for play money, where a transaction that fails costs nothing.
    pub fn as_agent_unsimulated(&self, plan: &Plan) -> Result<Signature> {
        Ok(self.client()?.submit(&self.sign_after(plan, Simulating::Never)?)?)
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
