//! One call's payment: made at most once, however often the call is repeated.

use std::{fs::File, thread, time::Duration};

use fuin_sdk::{Signed, Usd};
use fuin_session::{Acting, Call, Code, Error, Result, Session, Writes, text::given};
use fuin_x402::{Challenge, Payment, Receipt, evm};
use serde_json::Value;

use crate::{
    answer::SealedReader,
    failure::unserved,
    ledger::{CallId, Entry, Stage, Trace},
    quote::{Buyer, Site},
    recovery::{Payer, in_passing},
};

/// A node may be a little behind the facilitator's, so a seller's word earns a few more looks.
const LOOKS_AT_A_RECEIPT: u32 = 4;
const LOOK_PAUSE: Duration = Duration::from_millis(400);

pub struct Purchase<'a> {
    pub payer: Payer,
    /// What its payment and its answer are kept under.
    pub name: CallId,
    /// The payment that binds this call, from this run or an earlier one.
    pub entry: Option<Entry>,
    /// Its request went with a session's opening, and with no voucher.
    pub carried_opening: bool,
    acting: &'a Acting,
    /// A draw for later calls, which is in the ledger and has not been sent.
    ahead: Option<Signed>,
    /// Held from choosing a voucher until the seller has answered it.
    session_turn: Option<File>,
    ends_in_error: bool,
    is_abandoned: bool,
}

impl<'a> Purchase<'a> {
    /// Runs `steps` once any other run of the same call has ended, and tells the journal the outcome.
    pub fn run<T>(
        agent: &Session,
        mut identity: Value,
        acting: &'a Acting,
        steps: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        agent.require_writes(Writes::Vault)?;
        let session = agent.acting_as(acting.sub_agent.as_deref())?;
        let (payer, key) = (Payer::open(&session, agent)?, acting.idempotency_key.as_deref());
        payer.tidy()?;

        identity.sort_all_objects();
        let call = Call::new("pay_x402", &identity).key(key).without_duplicate_minute();
        let intent = || session.intent(given(acting.intent.as_deref())).ok();
        let intent = key.and_then(|_| intent()).map(|held| held.intent().address);
        let ticket = session.ticket(call, intent)?;
        let mut purchase = Self {
            payer,
            name: ticket.id(),
            entry: None,
            carried_opening: false,
            acting,
            ahead: None,
            session_turn: None,
            ends_in_error: false,
            is_abandoned: false,
        };
        purchase.resume(&identity)?;
        if purchase.entry.is_none() {
            purchase.require_unanswered(ticket.was_delivered())?;
        }

        let outcome = steps(&mut purchase);
        let binding = purchase.entry.as_ref().filter(|entry| binds(entry));
        match binding.map(|entry| entry.answered) {
            None => in_passing(ticket.release()),
            Some(_) if purchase.is_abandoned => in_passing(ticket.release()),
            Some(_) if purchase.ends_in_error && key.is_none() => ticket.finish_in_error(),
            Some(true) if outcome.is_ok() => ticket.finish(),
            // The next identical call gets the same name, and carries on from the ledger.
            Some(_) => drop(ticket),
        }
        purchase.payer.keep_tidy(agent);
        outcome
    }

    /// Stops seeing a keyless call through, so that the next identical one is a new purchase. Its
    /// payment stays in the ledger, and is still followed up.
    pub fn abandon(agent: &Session, identity: Value, acting: &'a Acting) -> Result<()> {
        if acting.idempotency_key.is_some() {
            return Err(Error::invalid(
                "A call with a key pays once. To pay again, change the key.",
            ));
        }
        Self::run(agent, identity, acting, |purchase| {
            purchase.is_abandoned = true;
            Ok(())
        })
    }

    /// The journal and the saved answers each outlast a lost ledger.
    fn require_unanswered(&self, was_delivered: bool) -> Result<()> {
        let saved = match self.payer.ledger.saved_answer(&self.name)? {
            Some(_) => format!(" Its answer is saved as {}.", hex::encode(self.name)),
            None if was_delivered => String::new(),
            None => return Ok(()),
        };
        let message = format!(
            "This call was paid for and answered, and x402.db has lost its record.{saved} To pay \
             again, give a new idempotency key."
        );
        Err(Error::new(Code::AlreadyPaid, message))
    }

    pub fn session(&self) -> &Session {
        &self.payer.ledger.session
    }

    /// Finds out what became of the last run of this call.
    fn resume(&mut self, identity: &Value) -> Result<()> {
        let (ledger, key) = (&self.payer.ledger, self.acting.idempotency_key.as_deref());
        let mut found = ledger.latest(&self.name)?;
        if found.is_none()
            && let Some((name, entry)) = ledger.version_1_payment(identity, key)?
        {
            if entry.answered {
                self.name = name;
            } else {
                ledger.rename(&entry, &self.name)?;
            }
            found = Some(entry);
        }
        let Some(mut entry) = found else { return Ok(()) };
        if matches!(entry.stage, Stage::Drawing) {
            self.payer.finish_drawing(&mut entry)?;
        } else if entry.answered || ledger.saved_answer(&self.name)?.is_some() {
            // What was bought is not withheld because a node is down.
            in_passing(self.payer.refresh(&mut entry));
            in_passing(self.payer.mark_answered(&mut entry));
        } else {
            self.payer.refresh(&mut entry)?;
        }
        self.entry = Some(entry).filter(binds);
        Ok(())
    }

    pub fn is_paid(&self) -> bool {
        self.entry.as_ref().is_some_and(|entry| matches!(entry.stage, Stage::Settled { .. }))
    }

    /// Whether the chain says that this call's payment has not settled, and still may.
    pub fn is_uncollected(&mut self) -> bool {
        self.entry.as_mut().is_some_and(|it| self.payer.refresh(it).is_ok() && it.is_unfinished())
    }

    /// The answer to an earlier run, if the seller gave one: then this run is a duplicate.
    pub fn earlier_answer(&mut self) -> Result<Option<SealedReader>> {
        let Some(entry) = self.entry.as_ref().filter(|entry| entry.answered) else {
            return Ok(None);
        };
        let saved = self.payer.ledger.saved_answer(&self.name)?;
        self.ends_in_error = saved.is_none();
        let why = "This call's answer is no longer kept.";
        saved.map(Some).ok_or_else(|| unserved(Code::AlreadyPaid, why, entry))
    }

    /// Says that the error about to be returned is the answer itself, so that a keyless call is over
    /// once that is delivered.
    pub fn report_as_final(&mut self) {
        self.ends_in_error = self.entry.as_ref().is_some_and(|entry| entry.answered);
    }

    /// The payment to hand to the seller: the earlier one again, or else a new one, journalled.
    pub fn payment(&mut self, challenge: &Challenge, seller: &Site, max: Usd) -> Result<Payment> {
        let mut steady = false;
        if let Some(offer) = challenge.offers.iter().find(|offer| offer.is_channel()) {
            self.session_turn = Some(self.payer.session_turn(seller)?);
            steady = self.payer.steady_calls(&offer.pay_to)? > 0;
        }
        let (session, intent) = (&self.payer.ledger.session, given(self.acting.intent.as_deref()));
        let buyer = Buyer { session, intent, seller };
        if let Some(entry) = &self.entry {
            let mut offers = challenge.offers.iter().filter(|offer| entry.price.is_asked_by(offer));
            let Some(offer) = offers.clone().next() else {
                let why = "The seller's terms have changed since this call was first made.";
                return Err(unserved(Code::TermsChanged, why, entry));
            };
            if entry.is_on_solana() && entry.is_unfinished() {
                buyer.require_still_allowed(offer)?;
            }
            // A voucher outlasts the challenge that it first answered.
            let offer = offers.find(|offer| offer.is_session() && entry.voucher().is_some());
            if let Some((offer, payment)) = offer.zip(entry.payment()) {
                return Ok(challenge.payment(offer, payment.json()["payload"].clone()));
            }
        } else {
            // An answer that could not be encrypted would be lost, so that is found out first.
            self.payer.ledger.answer_secret()?;
            let quote = buyer.choose(challenge, steady);
            let mut quote = quote.inspect_err(|refusal| session.note_refusal(refusal, None))?;
            let mut funded = self.payer.fund(&self.name, challenge, &quote, max);
            // A session was only preferred, so the way of the first calls is tried too.
            if funded.is_err() && steady && quote.offer.is_session() {
                quote = buyer.choose(challenge, false)?;
                if !quote.offer.is_session() {
                    funded = self.payer.fund(&self.name, challenge, &quote, max);
                }
            }
            // A failure may leave a draw on its way, which the next run must find.
            self.entry = funded.clone().ok().or(self.payer.ledger.latest(&self.name)?);
            funded?;
            self.ahead = self.payer.draw_ahead(&quote).inspect_err(warn).ok().flatten();
        }
        let entry = self.entry.as_ref().expect("a payment was just found or made");
        self.session_turn.take_if(|_| entry.voucher().is_none());
        // Nothing more can be learnt, so a keyless call hears this once.
        self.ends_in_error = matches!(entry.stage, Stage::Unknown);
        let unknown = || unserved(Code::OutcomeUnknown, "This call was tried before.", entry);
        entry.payment().cloned().ok_or_else(unknown)
    }

    /// Ends a keyless call whose payment is spent, for a caller that has no other way to pay anew.
    pub fn give_up_if_paid(&mut self) {
        self.ends_in_error |= self.is_paid();
    }

    /// Whether the chain says that this call's payment has settled.
    pub fn is_collected(&mut self) -> bool {
        !self.is_uncollected() && self.is_paid()
    }

    /// The credential that opens this payment's session, until the seller has accepted it.
    pub fn opening(&self) -> Result<Option<Payment>> {
        self.entry.as_ref().map_or(Ok(None), |entry| self.payer.opening_for(entry))
    }

    /// Records that the seller has accepted the opening of this payment's session.
    pub fn note_opened(&self) {
        self.entry.iter().for_each(|entry| in_passing(self.payer.note_opened(entry)));
    }

    /// Records what the seller made of this payment, if it is a voucher.
    pub fn note_voucher(&mut self, accepted: bool) {
        self.entry.iter_mut().for_each(|it| in_passing(self.payer.note_voucher(it, accepted)));
    }

    /// Lets the next call to this seller send its voucher.
    pub fn end_session_turn(&mut self) {
        self.session_turn = None;
    }

    /// Runs `exchange` while the draw for later calls lands, so that the two waits overlap.
    pub fn while_drawing_ahead<T>(&mut self, exchange: impl FnOnce() -> T) -> T {
        let Some(draw) = self.ahead.take() else { return exchange() };
        let session = self.session();
        thread::scope(|scope| {
            scope.spawn(|| in_passing(session.client().and_then(|it| Ok(it.submit(&draw)?))));
            exchange()
        })
    }

    /// Records what came back, and asks the chain where the money is. It cannot fail, since what was
    /// bought must arrive whatever becomes of the ledger or the node: the entry then stays pending.
    pub fn conclude(&mut self, receipt: Option<&Receipt>, answered: bool) -> &Entry {
        let entry = self.entry.as_mut().expect("only a call that has paid is concluded");
        let claimed = receipt.filter(|receipt| receipt.success);
        // With an authorization on Base or a voucher, nothing is left to recover, and the payment
        // counts whether or not it has settled. So the seller's word is enough.
        if answered && entry.voucher().is_some() {
            in_passing(self.payer.mark_answered(entry));
        } else if claimed.is_some()
            && matches!(entry.stage, Stage::Sent { trace: Trace::Base(_), .. })
        {
            let hash = claimed.and_then(|it| it.transaction.as_ref()?.parse::<evm::B256>().ok());
            let (payment, transaction) = (entry.payment().cloned(), hash.map(|it| it.to_string()));
            let settled = |entry: &mut Entry| {
                (entry.stage, entry.answered) = (Stage::Settled { payment, transaction }, answered);
            };
            in_passing(self.payer.ledger.try_change(entry, settled));
        }
        if let Some(id) = claimed.and_then(|it| it.transaction.as_ref()?.parse().ok()) {
            in_passing(self.payer.check_receipt(entry, &id));
        }
        for look in 1..=LOOKS_AT_A_RECEIPT {
            let open = self.payer.refresh(entry).is_ok() && entry.is_unfinished();
            if !open || claimed.is_none() || look == LOOKS_AT_A_RECEIPT {
                break;
            }
            thread::sleep(LOOK_PAUSE);
        }
        if answered {
            in_passing(self.payer.mark_answered(entry));
        }
        entry
    }
}

/// Whether a repeat of the call must not pay anew.
fn binds(entry: &Entry) -> bool {
    entry.answered || !matches!(entry.stage, Stage::Closed)
}

fn warn(error: &Error) {
    tracing::warn!(code = %error.code, "no money could be drawn ahead");
}
