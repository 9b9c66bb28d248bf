//! One call's payment: made at most once, however often the call is repeated.

use std::{fs::File, thread, time::Duration};

use fuin_sdk::Usd;
use fuin_x402::{Challenge, Payment, Receipt, evm};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    entry::{Entry, Stage, Trace},
    failure::unserved,
    ledger::Identity,
    quote::Buyer,
    recovery::PaymentLedger,
};
use fuin_session::{Code, Error, Result, Session, Writes, journal::DUPLICATE_SECONDS, text::given};

/// A node may be a little behind the facilitator's, so a seller's word earns a few more looks.
const LOOKS_AT_A_RECEIPT: u32 = 4;
const LOOK_PAUSE: Duration = Duration::from_millis(400);

pub struct Turn<'a> {
    pub books: PaymentLedger<'a>,
    pub identity: Identity,
    /// The payment that this call has made before, while that still binds it.
    pub earlier: Option<Entry>,
    _lock: File,
}

impl<'a> Turn<'a> {
    /// Waits for any other run of the same call, and finds out what became of the last.
    pub fn begin(session: &'a Session, mut call: Value, key: Option<&str>) -> Result<Self> {
        session.require_writes(Writes::Vault)?;
        let books = PaymentLedger::open(session)?;
        books.tidy()?;

        call.sort_all_objects();
        let hash = |part: Value| Sha256::digest(json!([books.owner, part]).to_string()).into();
        let call = hash(json!({"call": call}));
        let name = given(key).map_or(call, |key| hash(json!({"key": key})));
        let identity = Identity { name, call };
        let _lock = books.ledger.lock(&identity)?;

        let mut turn = Self { books, identity, earlier: None, _lock };
        turn.earlier = turn.binding_entry()?;
        Ok(turn)
    }

    fn binding_entry(&self) -> Result<Option<Entry>> {
        let Some((made_by, mut entry)) = self.books.ledger.latest(&self.identity)? else {
            return Ok(None);
        };
        if let Stage::Drawing(draw) = &entry.stage {
            // The process that signed it may have died before sending it.
            let signed = draw.signed();
            self.books.session.chain()?.send(&signed.transaction, &signed.recent)?;
        }
        self.books.refresh(&mut entry)?;

        let keyed = self.identity.name != self.identity.call;
        let recent =
            keyed || entry.touched_at > self.books.session.journal_time()? - DUPLICATE_SECONDS;
        let binds = match entry.stage {
            _ if entry.answer.is_some() => recent,
            Stage::Drawing(_) | Stage::Sent { .. } => true,
            Stage::Settled { .. } | Stage::Unknown => recent,
            Stage::Unspent | Stage::Returning(_) | Stage::Closed => false,
        };
        if binds && made_by != self.identity {
            let message = "This idempotency_key was used for a different request. Use a new one.";
            return Err(Error::new(Code::IdempotencyKeyReused, message));
        }
        Ok(binds.then_some(entry))
    }

    /// The earlier payment, if the seller served it: then the call is a duplicate.
    pub fn answered(&self) -> Result<Option<(&Entry, &Value)>> {
        match self.earlier.as_ref().and_then(|entry| Some((entry, entry.answer.as_ref()?))) {
            Some((entry, Value::Null)) => Err(unserved(
                Code::AlreadyPaid,
                "This call's answer is too old to have been kept.",
                entry,
            )),
            answered => Ok(answered),
        }
    }

    /// The payment to hand to the seller: the earlier one again, or else a new one, journalled.
    pub fn payment(
        &self,
        challenge: &Challenge,
        buyer: Buyer,
        max: Usd,
    ) -> Result<(Entry, Payment)> {
        let entry = match &self.earlier {
            Some(entry) if challenge.offers.iter().any(|it| entry.price.is_asked_by(it)) => {
                entry.clone()
            }
            Some(entry) => {
                let why = "The seller's terms have changed since this call was first made.";
                return Err(unserved(Code::TermsChanged, why, entry));
            }
            None => self.new_payment(challenge, buyer.choose(challenge)?, max)?,
        };
        match entry.payment().cloned() {
            Some(payment) => Ok((entry, payment)),
            None => Err(unserved(Code::OutcomeUnknown, "This call was tried before.", &entry)),
        }
    }

    /// Records what came back, and asks the chain where the money is.
    pub fn conclude(
        &self,
        entry: &mut Entry,
        receipt: Option<&Receipt>,
        served: Option<Value>,
    ) -> Result<()> {
        let claimed = receipt.filter(|receipt| receipt.success);
        let mut stage = entry.stage.clone();
        // On Base nothing is left to recover, and a payment counts whether or not it settled.
        if let (Stage::Sent { payment, trace: Trace::Base(_) }, Some(receipt)) = (&stage, claimed) {
            let hash = receipt.transaction.as_ref().and_then(|id| id.parse::<evm::B256>().ok());
            stage = Stage::Settled {
                payment: payment.clone(),
                transaction: hash.map(|it| it.to_string()),
            };
        }
        if served.is_some() {
            (entry.answer, entry.touched_at) = (served, self.books.session.journal_time()?);
            self.books.advance(entry, stage)?;
        } else if claimed.is_some() {
            self.books.advance(entry, stage)?;
        }
        for look in 1..=LOOKS_AT_A_RECEIPT {
            // What was bought is not withheld because a node is down: the entry stays pending.
            let open =
                self.books.refresh(entry).is_ok() && matches!(entry.stage, Stage::Sent { .. });
            if !open || claimed.is_none() || look == LOOKS_AT_A_RECEIPT {
                break;
            }
            thread::sleep(LOOK_PAUSE);
        }
        Ok(())
    }
}
