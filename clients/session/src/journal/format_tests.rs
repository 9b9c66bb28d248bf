//! A journal of each stored format opens, and still knows its keys and receipts.

use std::path::Path;

use fuin_sdk::Keypair;
use serde_json::Value;
use tempfile::TempDir;

use super::{
    Call, Table, entries,
    identity::{Hasher, Names},
};
use crate::Key;

/// The sandbox on which the second format's fixture was made.
const GENESIS: &str = "3WyZySqE6ubnTZMxBLr2AKHYenukzqsf8KTooUEwX179";

fn copy_of(fixture: &str, files: &[&str]) -> TempDir {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../migrations/fixtures");
    let folder = tempfile::tempdir().unwrap();
    for file in files {
        std::fs::copy(fixtures.join(fixture).join(file), folder.path().join(file)).unwrap();
    }
    folder
}

fn invoice() -> Call {
    Call::new("pay", &"secret-argument").key(Some("invoice-1"))
}

/// The hash of the call that had the key, and the amount in its receipt.
fn landed(table: &Table, names: &Names) -> ([u8; 32], Value) {
    let entry = entries::with_key(&table.connection(), &names.key.unwrap()).unwrap().remove(0);
    let sent = entry.sent.unwrap();
    assert_eq!(sent.pending, None);
    let receipt = names.hasher.cipher().open(&sent.receipt, &sent.signature).unwrap();
    (entry.call, serde_json::from_slice::<Value>(&receipt).unwrap()["amount"].take())
}

#[test]
fn a_journal_of_the_first_format_opens() {
    let folder = copy_of("home-v1", &["journal.db"]);
    let key = Key::parse(&Keypair::new_from_array([7; 32]).to_base58_string(), "").unwrap();
    let names = Names::in_format_1(&key, "devnet", &invoice()).unwrap();

    let table = Table::open(folder.path()).unwrap();
    assert_eq!(table.verify().unwrap().count, 1);
    assert_eq!(landed(&table, &names), (names.call, "5".into()));
}

#[test]
fn a_journal_of_the_second_format_opens() {
    let folder = copy_of("journal-v2", &["journal.db", "idempotency.key"]);

    let table = Table::open(folder.path()).unwrap();
    let witness = table.verify().unwrap();
    assert_eq!(witness.count, 3);
    let names = Names::new(Hasher::new(witness.secret, GENESIS), &invoice()).unwrap();
    assert_eq!(landed(&table, &names).1, "5");
}
