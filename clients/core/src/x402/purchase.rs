//! One call's payment: made at most once, however often the call is repeated.

use std::{fs::File, thread, time::Duration};

use fuin_sdk::{Coins, FuinError::*, Standing, Usd};
use fuin_x402::{Challenge, Payment, Receipt, evm, solana};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    entry::{Draw, Entry, Stage, Trace},
    ledger::Identity,
    now,
    payer::base_key,
    quote::{Buyer, Quote, Source, draw_action},
    recovery::Books,
};
use crate::{Error, Result, Session, Untrusted, Writes, journal::DUPLICATE_SECONDS, text::given};

/// A node may be a little behind the facilitator's, so a seller's word earns a few more looks.
const LOOKS_AT_A_RECEIPT: u32 = 4;
const LOOK_PAUSE: Duration = Duration::from_millis(400);

pub struct Turn<'a> {
    pub books: Books<'a>,
    identity: Identity,
    /// The payment that this call has made before, while that still binds it.
    earlier: Option<Entry>,
    _lock: File,
}

impl<'a> Turn<'a> {
    /// Waits for any other run of the same call, and finds out what became of the last.
    pub fn begin(session: &'a Session, mut call: Value, key: Option<&str>) -> Result<Self> {
        session.require_writes(Writes::Vault)?;
        let books = Books::open(session)?;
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
            self.books.session.chain()?.send(&signed.transaction, &signed.lifetime)?;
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
            return Err(Error::new("IdempotencyKeyReused", message));
        }
        Ok(binds.then_some(entry))
    }

    /// The earlier payment, if the seller served it: then the call is a duplicate.
    pub fn answered(&self) -> Result<Option<(&Entry, &Value)>> {
        match self.earlier.as_ref().and_then(|entry| Some((entry, entry.answer.as_ref()?))) {
            Some((entry, Value::Null)) => Err(unserved(
                "AlreadyPaid",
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
                return Err(unserved("TermsChanged", why, entry));
            }
            None => self.new_payment(challenge, buyer.choose(challenge)?, max)?,
        };
        match entry.payment().cloned() {
            Some(payment) => Ok((entry, payment)),
            None => Err(unserved("OutcomeUnknown", "This call was tried before.", &entry)),
        }
    }

    fn new_payment(&self, challenge: &Challenge, quote: Quote, max: Usd) -> Result<Entry> {
        let Books { settings, ledger, session, .. } = &self.books;
        settings.require_price(quote.price.usd(), max)?;
        ledger.require_room(quote.price.usd(), settings.per_day)?;
        match &quote.source {
            Source::Vault { bill, standing, coins } => {
                let sign = || self.sign_transfer(challenge, &quote, bill, coins);
                match self.reuse(&quote, standing, coins, sign)? {
                    Some(entry) => Ok(entry),
                    None => {
                        let mut entry = self.draw(&quote, standing, coins)?;
                        session.progress(0, None, "Signing the payment");
                        self.books.advance(&mut entry, sign()?).map(|()| entry)
                    }
                }
            }
            Source::Base(bill) => self.authorize(challenge, &quote, bill, &base_key(session)?),
        }
    }

    fn authorize(
        &self,
        challenge: &Challenge,
        quote: &Quote,
        bill: &evm::Bill,
        payer: &evm::Payer,
    ) -> Result<Entry> {
        let (payload, trace) = payer.authorize(bill, now().unsigned_abs())?;
        let payment = challenge.payment(quote.offer, payload);
        let stage = Stage::Sent { payment, trace: Trace::Base(trace) };
        let mut entry = Entry::new(quote.price.clone(), payer.address(), None, stage);
        self.add(&mut entry, None).map(|_| entry)
    }

    fn sign_transfer(
        &self,
        challenge: &Challenge,
        quote: &Quote,
        bill: &solana::Bill,
        coins: &Coins,
    ) -> Result<Stage> {
        let session = self.books.session;
        let (agent, lifetime) = (session.agent()?.signer(), session.chain()?.lifetime()?);
        let (payload, trace) = bill.sign(&coins.token, agent, lifetime)?;
        Ok(Stage::Sent {
            payment: challenge.payment(quote.offer, payload),
            trace: Trace::Solana(trace),
        })
    }

    fn draw(&self, quote: &Quote, standing: &Standing, coins: &Coins) -> Result<Entry> {
        let (session, client) = (self.books.session, self.books.session.client()?);
        session.progress(0, None, format!("Drawing {coins} from the vault"));
        let signed = session.sign_as_agent(&client.draw_payment(standing, *coins)?.plan)?;
        let draw = Draw {
            vault: standing.vault.address,
            intent: standing.intent().address,
            mint: coins.token.mint,
            signature: signed.signature().to_string(),
            reused: false,
        };
        let stage = Stage::Drawing(signed.clone().into());
        let mut entry = Entry::new(quote.price.clone(), standing.agent(), Some(draw), stage);
        self.add(&mut entry, None)?;
        match client.submit(&signed) {
            Ok(_) => Ok(entry),
            // A failed draw should stop counting against the ceiling now. If not, it will later.
            Err(failure) => self.books.refresh(&mut entry).and(Err(failure.into())),
        }
    }

    /// Pays from a draw that was never spent. The amount must be the same, since two draws put
    /// together would pass the intent's cap for one action.
    fn reuse(
        &self,
        quote: &Quote,
        standing: &Standing,
        coins: &Coins,
        sign: impl Fn() -> Result<Stage>,
    ) -> Result<Option<Entry>> {
        let Books { session, ledger, owner, .. } = &self.books;
        let wanted = (standing.intent().address, coins.token.mint, coins.units);
        for mut old in ledger.unspent(owner)? {
            let fits = |draw: &Draw| (draw.intent, draw.mint, old.price.units) == wanted;
            let Some(draw) = old.draw.clone().filter(fits) else { continue };
            let held = session.client()?.balance(&standing.agent(), coins.token)?;
            if held.units < coins.units || !still_allowed(standing, coins) {
                self.books.give_back(&mut old)?;
                continue;
            }
            let draw = Some(Draw { reused: true, ..draw });
            let mut entry = Entry::new(quote.price.clone(), standing.agent(), draw, sign()?);
            old.stage = Stage::Closed;
            if self.add(&mut entry, Some(&mut old))? {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    fn add(&self, entry: &mut Entry, replaces: Option<&mut Entry>) -> Result<bool> {
        let Books { session, ledger, settings, owner } = &self.books;
        entry.touched_at = session.journal_time()?;
        let owner = if entry.draw.is_some() { owner } else { "" };
        ledger.add(entry, (&self.identity, owner), settings.per_day, replaces)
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

/// A reused draw has been charged already, but every other rule of the guardian's still applies.
fn still_allowed(standing: &Standing, coins: &Coins) -> bool {
    let charged = [
        MaxUsesExceeded,
        IntentBudgetExceeded,
        DailyLimitExceeded,
        AssetDailyCapExceeded,
        InsufficientFunds,
    ];
    standing.findings(draw_action(coins), true).iter().all(|it| charged.contains(&it.error))
}

/// The refusal for a seller that answered a payment by asking again.
pub fn asked_again(entry: &Entry, receipt: Option<&Receipt>, terms: Option<&Challenge>) -> Error {
    let reason =
        receipt.and_then(|it| it.error_reason.as_deref()).or(terms.and_then(Challenge::error));
    let reason = reason.map(|it| format!(" (its reason: {})", Untrusted::line(it, 200)));
    let why = format!("The seller asked for payment again{}.", reason.unwrap_or_default());
    match entry.stage {
        Stage::Settled { .. } => unserved("PaidButNotServed", &why, entry),
        _ if receipt.is_some_and(Receipt::is_pending) => {
            unserved("SettlementPending", "The seller has not seen the payment confirmed.", entry)
        }
        _ if entry.draw.is_none() => {
            let why = format!("{why} Check that {} holds enough USDC.", entry.payer);
            unserved("PaymentRejected", &why, entry)
        }
        _ => unserved("PaymentRejected", &why, entry),
    }
}

/// An error that says where the money is, and what a retry would do.
pub fn unserved(code: &str, why: &str, entry: &Entry) -> Error {
    let (view, next) = (entry.view(), what_a_retry_does(entry));
    Error {
        signature: view.transaction.clone(),
        ..Error::new(code, format!("{why} {view} {next}"))
    }
}

pub fn what_a_retry_does(entry: &Entry) -> &'static str {
    const AGAIN: &str = "To pay again, give a new idempotency_key (in the CLI, add --again).";
    match entry.stage {
        _ if entry.answer.is_some() => AGAIN,
        Stage::Drawing(_) | Stage::Sent { .. } => {
            "The same call again sends the same payment, so it cannot pay twice."
        }
        Stage::Settled { .. } | Stage::Unknown => AGAIN,
        Stage::Unspent | Stage::Returning(_) | Stage::Closed => "It is safe to call again.",
    }
}
