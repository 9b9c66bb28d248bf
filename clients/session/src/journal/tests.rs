//! A process may die between any two steps. Each test stops there, and repeats the call.

use std::{path::Path, time::Duration};

use fuin_sdk::{Keypair, Pubkey, Token};
use tempfile::TempDir;

use super::*;
use crate::{Home, Key, Network};

const LAMPORTS: u64 = 1_000_000;

struct Payer {
    session: Session,
    shop: Pubkey,
    home: TempDir,
}

impl Payer {
    fn new() -> Self {
        let (home, key) = (tempfile::tempdir().unwrap(), Key::generate());
        let session = Session::on(Home::at(home.path()), Network::Sandbox).unwrap();
        session.sandbox().unwrap().fund(&key.address(), &Token::SOL.mint, 1_000_000_000).unwrap();
        Self { session: session.with_agent(key), shop: Pubkey::new_unique(), home }
    }

    fn plan(&self, lamports: u64) -> (Plan, serde_json::Value) {
        let (client, from) = (self.session.client().unwrap(), self.session.agent().unwrap());
        let plan = client.deposit(from.address(), self.shop, Token::SOL.units(lamports));
        (plan, serde_json::json!({ "label": "secret-label" }))
    }

    fn pay(&self, key: Option<&str>) -> Result<Receipt<serde_json::Value>> {
        self.session.once(call(key), || Ok(self.plan(LAMPORTS)))
    }

    /// Signs and records the payment, and dies before sending it.
    fn record(&self, lamports: u64) -> Entry {
        let session = &self.session;
        let identity =
            call(None).identify(session.agent().unwrap(), &session.genesis().unwrap()).unwrap();
        let entry = session
            .entry(&identity, &Cipher::new(&identity.sealing_key), self.plan(lamports))
            .unwrap();
        assert!(session.journal().unwrap().claim(&identity, 0, &entry).unwrap().is_none());
        entry
    }

    fn warp(&self, seconds: u64) {
        self.session.sandbox().unwrap().warp(Duration::from_secs(seconds)).unwrap();
    }

    fn paid(&self) -> u64 {
        self.session.client().unwrap().balance(&self.shop, Token::SOL).unwrap().units / LAMPORTS
    }
}

fn call(key: Option<&str>) -> Call {
    Call::new("pay", &"secret-argument").key(key)
}

fn signature(entry: &Entry) -> String {
    Signature::from(entry.signature).to_string()
}

#[test]
fn bytes_that_were_recorded_but_not_sent_are_sent_as_they_are() {
    let payer = Payer::new();
    let entry = payer.record(LAMPORTS);

    assert_eq!(payer.pay(None).unwrap().signature, signature(&entry));
    assert_eq!(payer.paid(), 1);
}

#[test]
fn a_landing_that_nobody_heard_of_is_found_however_much_later() {
    let payer = Payer::new();
    let entry = payer.record(LAMPORTS);
    let transaction = wincode::deserialize(entry.signed.as_ref().unwrap()).unwrap();
    payer.session.chain().unwrap().send(&transaction, &entry.recent).unwrap();
    payer.warp(3600);

    let receipt = payer.pay(None).unwrap();
    assert_eq!((receipt.signature, receipt.duplicate), (signature(&entry), true));
    assert_eq!(payer.paid(), 1);
}

#[test]
fn bytes_that_expired_are_signed_anew() {
    let payer = Payer::new();
    let entry = payer.record(LAMPORTS);
    payer.warp(3600);

    let receipt = payer.pay(None).unwrap();
    assert_ne!(receipt.signature, signature(&entry));
    assert_eq!((receipt.duplicate, payer.paid()), (false, 1));
}

#[test]
fn bytes_that_failed_are_reported_once_and_free_the_call() {
    let payer = Payer::new();
    payer.record(600 * LAMPORTS);
    payer.session.as_agent(&payer.plan(600 * LAMPORTS).0).unwrap();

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
fn a_key_is_recalled_for_good_but_not_after_a_reset() {
    let payer = Payer::new();
    let recall = || payer.session.recall::<serde_json::Value>("k").unwrap().map(|it| it.signature);
    assert_eq!(recall(), None);

    let first = payer.pay(Some("k")).unwrap().signature;
    payer.warp(400 * 86_400);
    payer.pay(None).unwrap();
    assert_eq!(recall(), Some(first));

    payer.session.sandbox().unwrap().reset().unwrap();
    assert_eq!(recall(), None);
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

#[test]
fn a_journal_of_the_first_format_opens() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../migrations/fixtures/home-v1");
    let key = Key::parse(&Keypair::new_from_array([7; 32]).to_base58_string(), "").unwrap();
    let identity = call(Some("invoice-1")).identify(&key, "devnet").unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(fixture.join("journal.db"), folder.path().join("journal.db")).unwrap();

    let entry = Table::open(folder.path()).unwrap().find(&identity, 0).unwrap().unwrap();
    let found: Receipt<serde_json::Value> =
        receipt(&Cipher::new(&identity.sealing_key), &entry, true).unwrap();
    assert_eq!((entry.call, entry.signed), (identity.call, None));
    assert_eq!(found.details["amount"], "5");
}
