use fuin_session::{Home, Key};
use serde_json::json;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::{PaymentStatus::*, *};
use crate::{DAY, answer::Head, wall_clock};

const VERSION_1: &[u8] = include_bytes!("../../../../migrations/fixtures/x402-1.sqlite");
const VERSION_2: &[u8] = include_bytes!("../../../../migrations/fixtures/x402-2.sqlite");
const VERSION_3: &[u8] = include_bytes!("../../../../migrations/fixtures/x402-3.sqlite");

fn home(stored: Option<&[u8]>) -> (TempDir, Session) {
    let folder = tempfile::tempdir().unwrap();
    stored.iter().for_each(|bytes| std::fs::write(folder.path().join(FILE), bytes).unwrap());
    let session = Session::open(Home::at(folder.path()), Some("sandbox")).unwrap();
    (folder, session.with_agent(Key::generate()))
}

fn open(session: &Session) -> Result<Ledger> {
    Ledger::open(session, session)
}

fn files_hold(folder: &TempDir, text: &str) -> bool {
    let entries = [folder.path(), &folder.path().join(answers::FOLDER)].map(std::fs::read_dir);
    let mut files = entries.into_iter().flatten().flatten().flatten();
    files.any(|file| {
        let bytes = std::fs::read(file.path()).unwrap_or_default();
        bytes.windows(text.len()).any(|window| window == text.as_bytes())
    })
}

#[test]
fn stored_ledgers_open_with_every_payment_and_unspent_draw() {
    for stored in [VERSION_1, VERSION_2] {
        let (_folder, session) = home(Some(stored));
        let ledger = open(&session).unwrap();

        let entries = ledger.select("id <= 4 ORDER BY id", []).unwrap();
        let views: Vec<_> = entries.iter().map(Entry::view).collect();
        let found: Vec<_> = views.iter().map(|view| (view.status, &*view.network)).collect();
        let sandbox = "solana:sandbox";
        assert_eq!(
            found,
            [(Settled, sandbox), (Unpaid, sandbox), (Pending, sandbox), (Pending, "base")]
        );
        let draws = entries.iter().flat_map(|entry| &entry.draw);
        let unspent: Vec<_> = draws.map(|share| ledger.draw(share.id).unwrap().unspent).collect();
        assert_eq!(unspent, [0, 10_000, 0]);
        assert!(entries[0].answered && !entries[2].answered);

        ledger
            .connection
            .pragma_update(None, "user_version", schema::SCHEMA.version() + 1)
            .unwrap();
        assert_eq!(open(&session).err().unwrap().code, Code::NewerFormat);
    }
}

#[test]
fn a_stored_ledger_opens_with_its_channels() {
    let (_folder, session) = home(Some(VERSION_3));

    let channels = open(&session).unwrap().all_channels().unwrap();

    let found: Vec<_> = channels.iter().map(|it| (it.settled(), it.unpromised())).collect();
    assert_eq!(found, [(Some(5_000), 0), (None, 90_000)]);
}

#[test]
fn a_draw_or_a_return_that_version_1_had_in_flight_is_still_followed() {
    let transaction = fuin_sdk::Plan::new(Key::generate().address(), []).draft().unwrap();
    for (stage, unspent) in [("drawing", 0), ("returning", 10_000)] {
        let (folder, session) = home(Some(VERSION_1));
        let sent = json!({"name": stage, "transaction": transaction, "last_valid_height": 7});
        let edit = "UPDATE payments SET entry = json_set(entry, '$.stage', json(?1)) WHERE id = 2";
        Connection::open(folder.path().join(FILE))
            .unwrap()
            .execute(edit, [sent.to_string()])
            .unwrap();

        let draw = open(&session).unwrap().draw(2).unwrap();

        assert_eq!((draw.is_on_its_way(), draw.unspent), (true, unspent));
    }
}

#[test]
fn a_keyed_call_of_version_1_keeps_its_answer_which_is_encrypted() {
    let (folder, session) = home(Some(VERSION_1));
    let owner = format!("{} {}", session.genesis().unwrap(), session.agent().unwrap().address());
    let hash = |part| -> [u8; 32] { Sha256::digest(json!([owner, part]).to_string()).into() };
    let call = json!(["GET", "https://shop.example/"]);
    let values = (hash(json!({"key": "k"})), hash(json!({"call": call})), wall_clock());
    let edit = "UPDATE payments SET name = ?1, call = ?2, added_at = ?3 WHERE id = 1";
    Connection::open(folder.path().join(FILE)).unwrap().execute(edit, values).unwrap();
    assert!(files_hold(&folder, "Clear, 18"));

    let ledger = open(&session).unwrap();

    let (name, _) = ledger.version_1_payment(&call, Some("k")).unwrap().unwrap();
    let body = ledger.saved_answer(&name).unwrap().unwrap().read_at(0, 100).unwrap();
    assert_eq!(String::from_utf8(body).unwrap(), r#"{"weather":"Clear, 18 °C"}"#);
    let other = ledger.version_1_payment(&json!(["POST"]), Some("k"));
    assert_eq!(other.unwrap_err().code, Code::IdempotencyKeyReused);
    drop(ledger);
    assert!(!files_hold(&folder, "Clear, 18"));
}

#[test]
fn the_plain_answer_of_a_keyless_call_is_wiped() {
    let (folder, session) = home(Some(VERSION_1));
    drop(open(&session).unwrap());
    assert!(!files_hold(&folder, "Clear, 18"));
}

#[test]
fn answers_expire_after_a_day_and_free_ones_are_few() {
    let (folder, session) = home(None);
    let ledger = open(&session).unwrap();
    for name in 0..9 {
        let file = ledger.save_answer(&[name; 16], &Head::of_type(200, None), name < 2);
        file.unwrap().finish().unwrap();
    }
    let files = || std::fs::read_dir(folder.path().join(answers::FOLDER)).unwrap().count();
    assert_eq!(files(), 2 + 4);

    session.sandbox().unwrap().warp(std::time::Duration::from_secs(DAY as u64)).unwrap();

    assert!(ledger.saved_answer(&[0; 16]).unwrap().is_none());
    assert_eq!(files(), 0);
}
