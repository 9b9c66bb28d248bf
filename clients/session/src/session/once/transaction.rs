//! A call that is one transaction.
//!
//! No lock is held while waiting: processes that race each sign, one records its bytes, and all of
//! them send those.

use std::fmt;

use fuin_sdk::{Plan, Pubkey, Signature, Signed, TokenAmount, chain::TransactionStatus};
use serde::{Serialize, de::DeserializeOwned};

use super::lookup::{Found, Lookup};
use crate::{
    Call, Code, Error, Receipt, Result, Session, Writes,
    journal::entries::{Entry, Sent},
};

/// How many transactions may expire before one call gives up.
const ATTEMPTS: usize = 3;

/// A transaction to sign, and the details of its receipt.
pub struct Draft<T> {
    plan: Plan,
    details: T,
    intent: Option<Pubkey>,
    spends: Option<TokenAmount>,
}

impl<T> Draft<T> {
    pub fn new(plan: Plan, details: T) -> Self {
        Self { plan, details, intent: None, spends: None }
    }

    /// Names the intent that it spends under, so that a later key of that intent finds the call.
    pub fn under(self, intent: Pubkey) -> Self {
        Self { intent: Some(intent), ..self }
    }

    /// Names what it takes from the vault, so that fee money leaves room for that under every cap.
    pub fn spending(self, tokens: TokenAmount) -> Self {
        Self { spends: Some(tokens), ..self }
    }
}

impl<T> From<(Plan, T)> for Draft<T> {
    fn from((plan, details): (Plan, T)) -> Self {
        Self::new(plan, details)
    }
}

enum Settled {
    Landed,
    Failed(Error),
    Expired,
}

impl Session {
    /// Makes `call` happen once, as the agent. `prepare` builds the transaction and the details of its
    /// receipt. It is not run for a repeated call, and is run again after an expiry.
    ///
    /// After `OutcomeUnknown`, or a crash, repeating the call is safe.
    pub fn once<T: Serialize + DeserializeOwned, D: Into<Draft<T>>>(
        &self,
        call: Call,
        prepare: impl FnMut() -> Result<D>,
    ) -> Result<Receipt<T>> {
        self.once_while(call, |_| Ok(true), prepare)
    }

    /// As [`once`](Self::once), for what others can undo. A keyless repeat is a duplicate only while
    /// `stands` says that the first call's effect is still there.
    pub fn once_while<T: Serialize + DeserializeOwned, D: Into<Draft<T>>>(
        &self,
        call: Call,
        stands: impl Fn(&T) -> Result<bool>,
        mut prepare: impl FnMut() -> Result<D>,
    ) -> Result<Receipt<T>> {
        self.require_writes(Writes::Vault)?;
        let (mut under, mut fee_money) = (None, None);
        let sent = self.send_once(self.agent()?.address(), call, stands, || {
            loop {
                let Draft { plan, details, intent, spends } =
                    prepare().inspect_err(|error| self.note_refusal(error, None))?.into();
                under = intent;
                match self.sign_as_agent(&plan) {
                    Err(refusal)
                        if fee_money.is_none() && self.lacks_fee_money(&plan, &refusal) =>
                    {
                        let Some(intent) = intent else { return Err(refusal) };
                        fee_money = Some(self.take_fee_money_first(intent, spends, refusal)?);
                    }
                    signed => return Ok((signed?, details, intent)),
                }
            }
        });
        let note =
            |taken| format!("The agent was low on SOL for fees, and took {taken} from its grant.");
        let mut receipt = sent.map_err(|error| match fee_money {
            Some(taken) => Error { message: format!("{} {}", error.message, note(taken)), ..error },
            None => error,
        })?;
        if let Some(intent) = under.filter(|_| !receipt.duplicate) {
            // The action may have used up what was taken for it.
            let taken = [fee_money, self.take_fee_money(intent)].into_iter().flatten();
            receipt.note = taken.reduce(|a, b| a.token.units(a.units + b.units)).map(note);
        }
        Ok(receipt)
    }

    /// The receipt that [`once`](Self::once) would give `call` as a duplicate. A transaction still on
    /// its way is seen through first. Nothing new is signed.
    pub fn earlier<T: DeserializeOwned>(&self, call: Call) -> Result<Option<Receipt<T>>> {
        self.earlier_by(self.agent()?.address(), call)
    }

    /// As [`earlier`](Self::earlier), for whichever call had this idempotency key.
    pub fn recall<T: DeserializeOwned>(&self, key: &str) -> Result<Option<Receipt<T>>> {
        let lookup = Lookup::new(self, self.agent()?.address(), Call::new("", &()).key(Some(key)))?;
        lookup.see_through(lookup.find_by_key()?)
    }

    pub(crate) fn earlier_by<T: DeserializeOwned>(
        &self,
        signer: Pubkey,
        call: Call,
    ) -> Result<Option<Receipt<T>>> {
        let lookup = Lookup::new(self, signer, call)?;
        lookup.see_through(lookup.find()?)
    }

    /// `sign` gives the transaction, the details of its receipt, and the intent that it spends under.
    pub(crate) fn send_once<T: Serialize + DeserializeOwned>(
        &self,
        signer: Pubkey,
        call: Call,
        stands: impl Fn(&T) -> Result<bool>,
        mut sign: impl FnMut() -> Result<(Signed, T, Option<Pubkey>)>,
    ) -> Result<Receipt<T>> {
        let mut lookup = Lookup::new(self, signer, call)?;
        for _ in 0..ATTEMPTS {
            let found = match lookup.find_standing(&stands)? {
                Some(earlier) => earlier,
                None => match sign() {
                    Ok((signed, details, intent)) => lookup.record(&signed, &details, intent)?,
                    // A twin of this call may have just used up what this one was refused.
                    Err(refusal) => lookup.find()?.ok_or(refusal)?,
                },
            };
            match lookup.settle(&found.entry)? {
                Settled::Landed => return lookup.answer(found),
                Settled::Failed(refusal) => return Err(refusal),
                Settled::Expired => {}
            }
        }
        let message = "The transaction kept expiring before it landed. Nothing moved; try again.";
        Err(Error::new(Code::TransactionExpired, message))
    }
}

impl Lookup<'_> {
    fn find_standing<T: DeserializeOwned>(
        &mut self,
        stands: impl Fn(&T) -> Result<bool>,
    ) -> Result<Option<Found>> {
        while let Some(found) = self.find()? {
            let can_lapse =
                self.is_merely_recent(&found.entry) && sent(&found.entry)?.pending.is_none();
            if !can_lapse || stands(&self.details(&found.entry)?)? {
                return Ok(Some(found));
            }
            self.pass_over(&found.entry);
        }
        Ok(None)
    }

    pub(super) fn record(
        &mut self,
        signed: &Signed,
        details: &impl Serialize,
        intent: Option<Pubkey>,
    ) -> Result<Found> {
        let signature: [u8; 64] = signed.signature().into();
        let details = serde_json::to_vec(details).map_err(Error::internal)?;
        let receipt = self.cipher().seal(&details, &signature);
        let bytes = wincode::serialize(&signed.transaction).map_err(Error::internal)?;
        self.claim(intent, Some(Sent { signature, receipt, pending: Some((bytes, signed.recent)) }))
    }

    fn see_through<T: DeserializeOwned>(&self, found: Option<Found>) -> Result<Option<Receipt<T>>> {
        let Some(found) = found else { return Ok(None) };
        match self.settle(&found.entry)? {
            Settled::Landed => self.answer(found).map(Some),
            Settled::Failed(_) | Settled::Expired => Ok(None),
        }
    }

    /// Sends the entry's bytes and records their fate.
    fn settle(&self, entry: &Entry) -> Result<Settled> {
        let Sent { signature, pending, .. } = sent(entry)?;
        let Some((bytes, recent)) = pending else { return Ok(Settled::Landed) };
        let transaction = wincode::deserialize(bytes).map_err(|_| damaged(signature))?;
        let (client, table) = (self.session.client()?, &self.table);
        match client.chain().send(&transaction, recent) {
            Ok(TransactionStatus::Landed { .. }) => {
                // The money has moved, so this must not fail. An entry left open only asks again.
                let now = self.session.journal_time();
                if let Err(cause) = now.and_then(|now| table.mark_landed(signature, now)) {
                    tracing::warn!("The journal could not record a landing: {cause}");
                }
                Ok(Settled::Landed)
            }
            Ok(TransactionStatus::Failed { error, logs })
                if table.forget_transaction(signature)? =>
            {
                Ok(Settled::Failed(client.explain(&transaction, &error, &logs).into()))
            }
            Ok(TransactionStatus::Expired) if table.forget_transaction(signature)? => {
                Ok(Settled::Expired)
            }
            // Another process saw it land, which outweighs what this one was told.
            Ok(TransactionStatus::Failed { .. } | TransactionStatus::Expired) => {
                Ok(Settled::Landed)
            }
            Ok(TransactionStatus::Unknown) => {
                Err(unknown(signature, "the cluster has not confirmed it"))
            }
            Err(cause) => Err(unknown(signature, cause)),
        }
    }

    fn answer<T: DeserializeOwned>(&self, found: Found) -> Result<Receipt<T>> {
        let Found { entry, is_repeat, lease } = found;
        let signature = Signature::from(sent(&entry)?.signature);
        let receipt = Receipt::new(signature, is_repeat, self.details(&entry)?);
        // A key finds its entry whether or not that was delivered, so it needs no further write.
        if entry.key.is_none() {
            self.session.await_delivery(&self.table, entry.id, lease);
        }
        Ok(receipt)
    }

    fn details<T: DeserializeOwned>(&self, entry: &Entry) -> Result<T> {
        let Sent { signature, receipt, .. } = sent(entry)?;
        let opened = self.cipher_of(entry).open(receipt, signature);
        let details = opened.and_then(|json| serde_json::from_slice(&json).ok());
        details.ok_or_else(|| damaged(signature))
    }
}

fn sent(entry: &Entry) -> Result<&Sent> {
    entry.sent.as_ref().ok_or_else(|| {
        Error::new(
            Code::IdempotencyKeyReused,
            "This idempotency key belongs to another kind of call.",
        )
    })
}

fn unknown(signature: &[u8; 64], cause: impl fmt::Display) -> Error {
    let signature = Signature::from(*signature);
    let message = format!(
        "Transaction {signature} may or may not have landed: {}. Repeat this exact call to find \
         out; it cannot pay twice. A changed call, or a new idempotency key, could.",
        cause.to_string().trim_end_matches('.')
    );
    Error::new(Code::OutcomeUnknown, message).with_signature(signature)
}

fn damaged(signature: &[u8; 64]) -> Error {
    let signature = Signature::from(*signature);
    let message = format!("The journal's record of {signature} is damaged. Look it up on chain.");
    Error::new(Code::JournalDamaged, message).with_signature(signature)
}
