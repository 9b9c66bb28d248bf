use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use fuin_sandbox::{JUP, Price, USDC, Usd};
use fuin_sdk::chain::Page;

use super::*;

const SHOP: Pubkey = Pubkey::new_from_array([7; 32]);

#[test]
#[ignore = "the body of a process that other tests start"]
fn shopper() {
    let Ok(path) = env::var("SHOPPER_SANDBOX") else { return };
    let sandbox = Sandbox::open(path).unwrap();
    let payer = wallet(&sandbox);
    for _ in 0..env::var("SHOPPER_PAYMENTS").unwrap().parse().unwrap() {
        assert_landed(send(&sandbox, &payer, &[transfer(&payer.pubkey(), &SHOP, ONE_SOL)]));
        eprintln!("paid");
    }
}

fn start_shopper(path: &Path, payments: usize) -> Child {
    Command::new(env::current_exe().unwrap())
        .args(["--ignored", "--exact", "storage::shopper", "--nocapture"])
        .env("SHOPPER_SANDBOX", path)
        .env("SHOPPER_PAYMENTS", payments.to_string())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Checks that history and balances tell one story.
fn payments_received(sandbox: &Sandbox) -> u64 {
    let records = sandbox.transactions(&SHOP, &Page::newest(usize::MAX)).unwrap();
    assert_eq!(sandbox.balance(&SHOP, &SOL).unwrap(), records.len() as u64 * ONE_SOL);
    for payer in records.iter().map(|record| record.fee_payer) {
        let made = records.iter().filter(|record| record.fee_payer == payer).count() as u64;
        let left = 1_000 * ONE_SOL - made * (ONE_SOL + FEE);
        assert_eq!(sandbox.balance(&payer, &SOL).unwrap(), left);
    }
    records.len() as u64
}

#[test]
fn processes_that_create_and_use_one_sandbox_at_once_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new folder/chain");
    for shopper in [(); 12].map(|()| start_shopper(&path, 10)) {
        let output = shopper.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    assert_eq!(payments_received(&Sandbox::open(&path).unwrap()), 120);
}

#[test]
fn killing_a_writer_leaves_every_reported_payment_and_no_half_of_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chain");
    let mut reported = 0;
    for round in 0..8 {
        let mut shopper = start_shopper(&path, 900);
        let mut lines = BufReader::new(shopper.stderr.take().unwrap()).lines();
        for line in lines.by_ref().take(round) {
            assert_eq!(line.unwrap(), "paid");
        }
        // Staggered, so that the kill comes at a different point of a write each time.
        std::thread::sleep(std::time::Duration::from_micros(400 * round as u64));
        shopper.kill().unwrap();
        shopper.wait().unwrap();
        reported += (round + lines.count()) as u64;

        let received = payments_received(&Sandbox::open(&path).unwrap());
        assert!((reported..=reported + 1).contains(&received), "{received} of {reported}");
        reported = received;
    }
}

#[test]
fn a_stored_sandbox_of_the_first_format_opens_and_runs() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chain");
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../migrations/fixtures");
    fs::copy(fixtures.join("sandbox-1.sqlite"), &path).unwrap();

    let sandbox = Sandbox::open(&path).unwrap();
    assert_eq!(payments_received(&sandbox), 2);
    assert_eq!(sandbox.balance(&SHOP, &USDC).unwrap(), 25_000_000);
    let jup = sandbox.tokens().unwrap().into_iter().find(|token| token.mint == JUP).unwrap();
    assert_eq!(jup.price, Price::fixed(Usd(750_000)));

    let payer = wallet(&sandbox);
    assert_landed(send(&sandbox, &payer, &[transfer(&payer.pubkey(), &SHOP, ONE_SOL)]));
    assert_eq!(payments_received(&sandbox), 3);
}

#[test]
fn newer_and_foreign_files_are_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [newer, foreign, text] = ["newer", "foreign", "text"].map(|name| folder.path().join(name));
    let change = |path, sql| rusqlite::Connection::open(path).unwrap().execute_batch(sql).unwrap();
    drop(Sandbox::open(&newer).unwrap());
    change(&newer, "PRAGMA user_version = 2");
    change(&foreign, "CREATE TABLE accounts (name)");
    fs::write(&text, "a shopping list\n".repeat(50)).unwrap();

    for (path, reason) in [(newer, "format 2"), (foreign, "not a sandbox"), (text, "not a sandbox")]
    {
        let before = fs::read(&path).unwrap();
        let message = Sandbox::open(&path).err().unwrap().to_string();
        assert!(message.contains(reason) && message.contains(path.to_str().unwrap()), "{message}");
        assert_eq!(fs::read(&path).unwrap(), before);
    }
}
