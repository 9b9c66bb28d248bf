//! The one place where the guardian signs, or is handed a transaction to sign elsewhere.

use fuin_sdk::{Plan, Pubkey, Signed, chain::rpc::encode};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Change, Done, Operator, Unsigned};
use crate::{Call, Code, Error, Receipt, Result, Writes};

/// What the journal keeps of a change.
#[derive(Serialize, Deserialize)]
pub(super) struct Recorded<T> {
    pub action: String,
    pub subject: String,
    pub details: T,
}

impl Operator {
    /// Makes a change that must not happen twice, such as a withdrawal, as the guardian. `prepare` is
    /// run as in [`Session::once`](crate::Session::once).
    pub fn once_as_guardian(
        &self,
        call: Call,
        mut prepare: impl FnMut() -> Result<Change>,
    ) -> Result<Done> {
        Ok(self.once_as_guardian_while(call, |_| Ok(true), || Ok((prepare()?, ())))?.0)
    }

    /// The same, with details for the reply. A keyless repeat is a duplicate only while `stands` says
    /// that the change to that subject is still there.
    pub fn once_as_guardian_while<T: Serialize + DeserializeOwned>(
        &self,
        call: Call,
        stands: impl Fn(Pubkey) -> Result<bool>,
        prepare: impl FnMut() -> Result<(Change, T)>,
    ) -> Result<(Done, T)> {
        let stands = |it: &Recorded<T>| stands(it.subject.parse().map_err(Error::internal)?);
        self.once_while_recorded(call, stands, prepare)
    }

    pub(super) fn once_while_recorded<T: Serialize + DeserializeOwned>(
        &self,
        call: Call,
        stands: impl Fn(&Recorded<T>) -> Result<bool>,
        mut prepare: impl FnMut() -> Result<(Change, T)>,
    ) -> Result<(Done, T)> {
        if self.unsigned {
            let (change, details) = prepare()?;
            return Ok((self.hand_over(change)?, details));
        }
        self.require_writes(Writes::Vault)?;
        let (signer, call) = (self.signing_key()?.address(), self.keyed(call));
        let receipt = self.send_once(signer, call, stands, || {
            let (Change { action, subject, plan }, details) = prepare()?;
            Ok((
                self.sign(&plan)?,
                Recorded { action, subject: subject.to_string(), details },
                None,
            ))
        })?;
        Ok(done(receipt))
    }

    /// Changes a setting, as the plan's payer, who is the guardian. A repeat does no harm and may be
    /// meant, so only an idempotency key makes it a duplicate.
    pub fn as_guardian(&self, action: String, subject: Pubkey, plan: &Plan) -> Result<Done> {
        if self.idempotency_key.is_none() {
            return self.stop_as_guardian(action, subject, plan);
        }
        let instructions = plan.instructions.iter().map(|it| {
            let accounts: Vec<_> = it.accounts.iter().map(|meta| meta.pubkey).collect();
            (it.program_id, accounts, &it.data)
        });
        let call = Call::new("setting", &(subject, instructions.collect::<Vec<_>>()));
        self.once_as_guardian(call, || Ok(Change::new(action.clone(), subject, plan.clone())))
    }

    /// Sends what stops an agent, or anything else that is harmless to repeat. It never asks the
    /// journal and writes no file, so a broken journal, a full disk or a used idempotency key cannot
    /// keep anyone from stopping an agent.
    pub fn stop_as_guardian(&self, action: String, subject: Pubkey, plan: &Plan) -> Result<Done> {
        let change = Change::new(action, subject, plan.clone());
        if self.unsigned {
            return self.hand_over(change);
        }
        let signature = self.client()?.submit(&self.sign(plan)?)?;
        Ok(change.into_done(Some(signature.to_string())))
    }

    /// Sends what the guardian has signed elsewhere, unless `call` has been made already.
    pub fn submit_once(&self, call: Call, subject: Pubkey, signed: Signed) -> Result<Done> {
        self.require_writes(Writes::Vault)?;
        let action = format!("send what the guardian signed for {subject}");
        let recorded = Recorded { action, subject: subject.to_string(), details: () };
        let mut unsent = Some((signed, recorded, None));
        let expired = "The transaction expired before it landed. Nothing moved; sign it again.";
        let sign = || unsent.take().ok_or_else(|| Error::new(Code::TransactionExpired, expired));
        Ok(done(self.send_once(self.guardian()?, self.keyed(call), |_| Ok(true), sign)?).0)
    }

    /// What [`submit_once`](Self::submit_once) made of `call`, so that nobody signs it a second time.
    pub fn submitted(&self, call: Call) -> Result<Option<Done>> {
        let receipt = self.earlier_by::<Recorded<()>>(self.guardian()?, self.keyed(call))?;
        Ok(receipt.map(|receipt| done(receipt).0))
    }

    fn keyed(&self, call: Call) -> Call {
        match &self.idempotency_key {
            Some(key) => call.key(Some(key)),
            None => call,
        }
    }

    fn sign(&self, plan: &Plan) -> Result<Signed> {
        self.require_writes(Writes::Vault)?;
        let key = self.signing_key()?;
        if key.address() != plan.payer {
            let (given, needed) = (key.address(), plan.payer);
            let message = format!("Only the vault's guardian, {needed}, may do this, not {given}.");
            return Err(Error::new(Code::NotGuardian, message));
        }
        Ok(self.client()?.sign(plan, &[key.signer()])?)
    }

    fn hand_over(&self, change: Change) -> Result<Done> {
        let prepared = self.client()?.prepare(&change.plan)?;
        let unsigned = Unsigned {
            signer: change.plan.payer.to_string(),
            transaction: encode(&prepared.transaction)?,
            message: bs58::encode(prepared.transaction.message.serialize()).into_string(),
            last_valid_height: prepared.recent.last_valid_height,
        };
        Ok(Done { unsigned: Some(unsigned), ..change.into_done(None) })
    }
}

pub(super) fn done<T>(receipt: Receipt<Recorded<T>>) -> (Done, T) {
    let Receipt { signature, duplicate, note, details: recorded } = receipt;
    let Recorded { action, subject: address, details } = recorded;
    (Done { action, address, signature: Some(signature), duplicate, note, unsigned: None }, details)
}
