//! A sandbox home that release 0.1.0 wrote carries on.
//!
//! In it, on a frozen clock, `lead` holds $500 at $200 a month, pays only `shop`, and needs approval
//! above $50. It has derived $100 for `scout`, which has paid $10 and has $60 approved. A request of
//! `lead`'s for $70 is waiting.

use std::{fs, path::Path};

use fuin_io::files;
use fuin_sdk::Keypair;
use fuin_tests::{cli, cli::Cli};

use crate::{gaps::Forgotten, remaining, usdc};

/// No private key is committed, so the fixture's are made from their places in this list.
const KEYS: [&str; 4] = ["guardian", "lead", "scout", "shop"];

fn released_home() -> Cli {
    let fuin = cli!();
    let fixture =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../migrations/fixtures/sandbox-home-v1");
    for file in ["sandbox.db", "journal.db"] {
        files::create(&fuin.home().join(file), &fs::read(fixture.join(file)).unwrap()).unwrap();
    }
    for (seed, name) in (1..).zip(KEYS) {
        let key = format!("{:?}", Keypair::new_from_array([seed; 32]).to_bytes());
        files::create(&fuin.home().join(format!("keys/{name}.json")), key.as_bytes()).unwrap();
    }
    fuin
}

#[test]
fn its_tree_keeps_its_totals_and_limits_and_can_be_changed() {
    let fuin = released_home();
    assert_eq!([remaining(&fuin, "lead"), remaining(&fuin, "scout")], ["400", "90"]);

    fuin.json("send 5USDC --to shop --key scout");
    fuin.refused("send 5USDC --to lead --key scout", "AddressNotWhitelisted");
    assert_eq!(fuin.json("intent show lead")["caps"][0]["left"], "185");

    fuin.json("intent update scout --top-up 15USD --per-day 20USD --key lead");
    assert_eq!([remaining(&fuin, "lead"), remaining(&fuin, "scout")], ["385", "100"]);
    assert_eq!(usdc(&fuin, "shop"), "15");
}

#[test]
fn its_approvals_and_waiting_requests_are_good_once() {
    let fuin = released_home();
    let waiting = fuin.json("request list")["requests"][0]["address"].as_str().unwrap().to_owned();
    fuin.json(&format!("request approve {waiting} --digest 0143e9a0f20d0c7f72692ba2"));

    for pay in ["send 60USDC --to shop --key scout", "send 70USDC --to shop --key lead"] {
        fuin.json(pay);
    }
    fuin.refused("send 70USDC --to shop --key lead --again", "DailyLimitExceeded");
    fuin.json("intent update lead --per-month 500USD");
    fuin.refused("send 70USDC --to shop --key lead --again", "RequiresGuardianCosign");
    assert_eq!(usdc(&fuin, "shop"), "140");
}

#[test]
fn its_first_payments_can_be_a_sheet_with_references() {
    let fuin = released_home();
    fuin.write("rows.csv", "recipient,amount,reference\nshop,1 USDC,a\nshop,2 USDC,b\n");

    assert_eq!(fuin.json("send --csv rows.csv --key scout")["transactions"], 1);

    assert_eq!(fuin.json("send 2USDC --to shop --key lead --reference b")["duplicate"], true);
    assert_eq!(fuin.json("send 4USDC --to shop --key lead --reference c")["duplicate"], false);
    assert_eq!(usdc(&fuin, "shop"), "17");
}

#[test]
fn its_idempotency_keys_still_answer() {
    let fuin = released_home();
    fuin.json("send 1USDC --to shop --key scout");
    for line in [
        "send 10USDC --to shop --key scout --idempotency-key invoice-1",
        "intent derive --key lead --agent scout --budget 100USD --idempotency-key hire-scout",
    ] {
        assert_eq!(fuin.json(line)["duplicate"], true, "{line}");
    }
    assert_eq!([usdc(&fuin, "shop"), remaining(&fuin, "lead")], ["11", "400"]);
}

#[test]
fn its_idempotency_keys_pass_through_a_rotation_and_to_nobody_else() {
    let fuin = released_home();
    let pay = |key| format!("send 10USDC --to shop --key {key} --idempotency-key invoice-1");
    fuin.json("key new heir");
    fuin.json("intent rotate scout --to heir");

    assert_eq!(fuin.json(&pay("heir"))["duplicate"], true);
    assert_eq!(usdc(&fuin, "shop"), "10");
    assert_eq!(fuin.json(&pay("lead"))["duplicate"], false);
}

#[test]
fn an_index_of_the_first_format_gives_the_same_history_as_none() {
    let fuin = released_home();
    let afresh = fuin.json("history");
    let ledger = fs::read_dir(fuin.home().join("index")).unwrap().next().unwrap().unwrap().path();
    let index = ledger.join(format!("{}.db", fuin.field("vault show", "address")));
    fuin_io::sqlite::remove(&index).unwrap();
    let stored =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../migrations/fixtures/index-1.sqlite");
    files::create(&index, &fs::read(stored).unwrap()).unwrap();
    // So an index that started anew would show nothing.
    let _forgotten = Forgotten::all(&fuin);

    assert_eq!(fuin.json("history"), afresh);
}
