//! A process may die between any two steps. Each test stops there, and repeats the call.

use std::time::Duration;

use fuin_sdk::{Plan, Pubkey, Signed, Token};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{lookup::Lookup, *};
use crate::{Code, Home, Key, Network, Operator, Result, Session, journal::*};

const LAMPORTS: u64 = 1_000_000;

struct Payer {
    session: Session,
    shop: Pubkey,
    home: TempDir,
}

impl Payer {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let session = funded(&Session::on(Home::at(home.path()), Network::Sandbox).unwrap());
        session.sandbox().unwrap().freeze_clock().unwrap();
        Self { session, shop: Pubkey::new_unique(), home }
    }

    fn plan(&self, session: &Session, lamports: u64) -> (Plan, Value) {
        let (client, from) = (session.client().unwrap(), session.agent().unwrap());
        let plan = client.deposit(from.address(), self.shop, Token::SOL.units(lamports));
        (plan, json!({ "label": "secret-label" }))
    }

    fn pay(&self, key: Option<&str>) -> Result<Receipt<Value>> {
        self.pay_in(&self.session, call(key))
    }

    fn pay_in(&self, session: &Session, call: Call) -> Result<Receipt<Value>> {
        session.once(call, || Ok(self.plan(session, LAMPORTS)))
    }

    /// Signs and records the payment, and dies before sending it.
    fn record(&self, lamports: u64) -> Signed {
        let (session, (plan, details)) = (&self.session, self.plan(&self.session, lamports));
        let mut lookup = Lookup::new(session, plan.payer, call(None)).unwrap();
        let signed = session.sign_as_agent(&plan).unwrap();
        assert!(!lookup.record(&signed, &details, None).unwrap().is_repeat);
        signed
    }

    fn warp(&self, seconds: u64) {
        self.session.sandbox().unwrap().warp(Duration::from_secs(seconds)).unwrap();
    }

    fn paid(&self) -> u64 {
        self.session.client().unwrap().balance(&self.shop, Token::SOL).unwrap().units / LAMPORTS
    }
}

/// The same home, with a new key that holds 1 SOL.
fn funded(session: &Session) -> Session {
    let key = Key::generate();
    session.sandbox().unwrap().fund(&key.address(), &Token::SOL.mint, 1_000 * LAMPORTS).unwrap();
    session.with_agent(key)
}

fn call(key: Option<&str>) -> Call {
    Call::new("pay", &"secret-argument").key(key)
}

#[test]
fn bytes_that_were_recorded_but_not_sent_are_sent_as_they_are() {
    let payer = Payer::new();
    let signed = payer.record(LAMPORTS);

    assert_eq!(payer.pay(None).unwrap().signature, signed.signature().to_string());
    assert_eq!(payer.paid(), 1);
}

#[test]
fn a_landing_that_nobody_heard_of_is_found_however_much_later() {
    let payer = Payer::new();
    let signature = payer.session.client().unwrap().submit(&payer.record(LAMPORTS)).unwrap();
    payer.warp(3600);

    let receipt = payer.pay(None).unwrap();
    assert_eq!((receipt.signature, receipt.duplicate), (signature.to_string(), true));
    assert_eq!(payer.paid(), 1);
}

#[test]
fn bytes_that_expired_are_signed_anew() {
    let payer = Payer::new();
    let signed = payer.record(LAMPORTS);
    payer.warp(3600);

    let receipt = payer.pay(None).unwrap();
    assert_ne!(receipt.signature, signed.signature().to_string());
    assert_eq!((receipt.duplicate, payer.paid()), (false, 1));
}

#[test]
fn bytes_that_failed_are_reported_once_and_free_the_call() {
    let payer = Payer::new();
    payer.record(600 * LAMPORTS);
    payer.session.as_agent(&payer.plan(&payer.session, 600 * LAMPORTS).0).unwrap();

    assert!(payer.pay(None).is_err());
    assert_eq!(payer.paid(), 600);
    assert!(!payer.pay(None).unwrap().duplicate);
    assert_eq!(payer.paid(), 601);
}

#[test]
fn threads_that_race_with_one_key_pay_once() {
    let payer = Payer::new();
    let receipts: Vec<_> = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..8).map(|_| scope.spawn(|| payer.pay(Some("k")))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap().unwrap()).collect()
    });

    assert_eq!(receipts.iter().filter(|receipt| !receipt.duplicate).count(), 1);
    assert!(receipts.iter().all(|receipt| receipt.signature == receipts[0].signature));
    assert_eq!(payer.paid(), 1);
}

#[test]
fn the_minute_starts_only_when_the_outcome_is_delivered() {
    let payer = Payer::new();
    payer.pay_in(&payer.session.with_delivery().0, call(None)).unwrap();
    payer.warp(400 * 86_400);
    payer.pay(Some("another")).unwrap();
    payer.warp(60);

    let (session, delivery) = payer.session.with_delivery();
    assert!(payer.pay_in(&session, call(None)).unwrap().duplicate);
    delivery.confirm().unwrap();
    payer.warp(59);
    assert!(payer.pay(None).unwrap().duplicate);
    payer.warp(1);
    assert!(!payer.pay(None).unwrap().duplicate);
    assert_eq!(payer.paid(), 3);
}

#[test]
fn a_delivery_is_taken_back_only_if_no_other_reply_or_call_has_settled_it() {
    let payer = Payer::new();
    let pay = || {
        let (session, delivery) = payer.session.with_delivery();
        let is_duplicate = payer.pay_in(&session, call(None)).unwrap().duplicate;
        delivery.confirm().unwrap();
        (is_duplicate, delivery)
    };
    let pay_later = || {
        payer.warp(3600);
        pay()
    };

    pay().1.retract().unwrap();
    let (is_duplicate, retry) = pay_later();
    assert!(is_duplicate);
    // The same outcome reaches its caller in another reply.
    assert!(pay().0);
    retry.retract().unwrap();
    let (is_duplicate, second) = pay_later();
    assert!(!is_duplicate);
    // The caller moves on to a new call.
    assert!(!pay_later().0);
    second.retract().unwrap();
    assert!(!pay_later().0);
    assert_eq!(payer.paid(), 4);
}

#[test]
fn doubts_are_believed_until_they_prove_to_be_a_habit() {
    let payer = Payer::new();
    let ask = |session: &Session, name: &str| {
        let (session, delivery) = session.with_delivery();
        let call = Call::new("poll", &name).without_duplicate_minute();
        let ticket = session.ticket(call, None).unwrap();
        let is_repeat = ticket.is_repeat();
        ticket.finish();
        delivery.confirm().unwrap();
        (is_repeat, delivery)
    };
    let read = |name| ask(&payer.session, name).0;
    let doubted = |name| {
        let (is_repeat, delivery) = ask(&payer.session, name);
        delivery.doubt().unwrap();
        is_repeat
    };
    for _ in 0..2 {
        assert_eq!(["a", "b"].map(doubted), [false, false]);
        assert_eq!(["a", "b"].map(read), [true, true]);
    }

    assert_eq!(["a", "b", "a"].map(doubted), [false, false, true]);
    for _ in 0..3 {
        assert_eq!(["a", "b"].map(doubted), [false, false]);
        payer.warp(31 * 86_400);
    }
    // Proof still counts, and so do another signer's doubts.
    let delivery = ask(&payer.session, "a").1;
    delivery.doubt().and(delivery.retract()).unwrap();
    assert!(read("a"));
    let other = funded(&payer.session);
    ask(&other, "a").1.doubt().unwrap();
    assert!(ask(&other, "a").0);

    payer.warp(40 * 86_400);
    assert!(!doubted("a") && read("a"));
}

#[test]
fn a_retraction_may_overtake_its_confirmation() {
    let payer = Payer::new();
    let (session, delivery) = payer.session.with_delivery();
    delivery.retract().unwrap();
    payer.pay_in(&session, call(None)).unwrap();
    delivery.confirm().unwrap();
    payer.warp(3600);

    assert!(payer.pay(None).unwrap().duplicate);
}

#[test]
fn a_deliberate_repeat_takes_over_only_one_that_was_abandoned() {
    let payer = Payer::new();
    let again = || payer.pay_in(&payer.session.again(), call(None)).unwrap();
    let (running, delivery) = payer.session.again().with_delivery();
    let first = payer.pay_in(&running, call(None)).unwrap();

    assert!(!again().duplicate);
    drop((running, delivery));
    assert_eq!(again().signature, first.signature);
    assert!(!again().duplicate);
    assert_eq!(payer.paid(), 3);
}

#[test]
fn a_key_belongs_to_its_intent_and_to_no_other_signer() {
    let (payer, intent) = (Payer::new(), Pubkey::new_unique());
    let pay = |session: &Session, intent| {
        let (plan, details) = payer.plan(session, LAMPORTS);
        let draft = || Ok(Draft::new(plan.clone(), details.clone()).under(intent));
        session.once::<Value, _>(call(Some("invoice-1")), draft).unwrap()
    };
    let first = pay(&payer.session, intent);

    let successor = pay(&funded(&payer.session), intent);
    assert_eq!((successor.signature, successor.details), (first.signature, first.details));
    assert!(!pay(&funded(&payer.session), Pubkey::new_unique()).duplicate);
    assert_eq!(payer.paid(), 2);
}

#[test]
fn a_ticket_is_resumed_until_it_is_finished_or_released() {
    let payer = Payer::new();
    let take = || payer.session.ticket(call(None).without_duplicate_minute(), None).unwrap();
    assert!(payer.session.earlier_ticket(call(None), None).unwrap().is_none());
    let abandoned = take();
    let id = abandoned.id();
    payer.pay_in(&payer.session, abandoned.step("pay")).unwrap();
    drop(abandoned);
    payer.warp(3600);

    let resumed = take();
    assert_eq!((resumed.id(), resumed.is_repeat()), (id, true));
    assert!(payer.pay_in(&payer.session, resumed.step("pay")).unwrap().duplicate);
    resumed.finish();

    let next = take();
    assert!(next.id() != id && !next.is_repeat());
    next.release().unwrap();
    assert!(!take().is_repeat());
}

#[test]
fn what_a_wallet_signs_twice_under_one_key_is_sent_once() {
    let payer = Payer::new();
    let wallet = payer.session.agent().unwrap().address().to_string();
    let operator = Operator::on(Home::at(payer.home.path()), Network::Sandbox).unwrap();
    let operator = operator.with_guardian(Some(&wallet)).unwrap().with_idempotency_key(Some("k"));
    let submit = || {
        let signed = payer.session.sign_as_agent(&payer.plan(&payer.session, LAMPORTS).0).unwrap();
        operator.submit_once(call(None), payer.shop, signed).unwrap().signature
    };
    assert!(operator.submitted(call(None)).unwrap().is_none());

    let first = submit();
    assert_eq!(submit(), first);
    assert_eq!(operator.submitted(call(None)).unwrap().unwrap().signature, first);
    assert_eq!(payer.paid(), 1);
}

#[test]
fn a_key_is_recalled_for_good_but_not_after_a_reset() {
    let payer = Payer::new();
    let recall = || payer.session.recall::<Value>("k").unwrap().map(|it| it.signature);
    assert_eq!(recall(), None);

    let first = payer.pay(Some("k")).unwrap().signature;
    payer.warp(400 * 86_400);
    payer.pay(None).unwrap();
    assert_eq!(recall(), Some(first));

    payer.session.sandbox().unwrap().reset().unwrap();
    assert_eq!(recall(), None);
}

#[test]
fn a_server_moves_on_to_a_journal_that_was_reset_under_it() {
    let payer = Payer::new();
    payer.pay(Some("a")).unwrap();
    fuin_io::sqlite::remove(&payer.home.path().join("journal.db")).unwrap();
    assert_eq!(check(payer.home.path()).unwrap_err().code, Code::JournalLost);
    assert!(reset(payer.home.path()).unwrap());

    payer.pay(Some("b")).unwrap();
    let other = Session::on(Home::at(payer.home.path()), Network::Sandbox).unwrap();
    let other = other.with_agent(payer.session.agent().unwrap().clone());
    assert!(payer.pay_in(&other, call(Some("b"))).unwrap().duplicate);
}

#[test]
fn no_key_argument_or_receipt_is_on_disk_in_the_clear() {
    let payer = Payer::new();
    payer.pay(Some("secret-key")).unwrap();

    for file in ["journal.db", "journal.db-wal"] {
        let bytes = std::fs::read(payer.home.path().join(file)).unwrap();
        assert!(!bytes.windows(7).any(|window| window == b"secret-"), "{file}");
    }
}
