use std::sync::atomic::{AtomicUsize, Ordering};

use fuin_sdk::chain::{Chain, Cluster, Hash, Page, RecentBlockhash, TransactionStatus};
use fuin_sdk::{Keypair, Plan, Prepared, Pubkey, Signature, Signed, Signer};
use fuin_tests::server::{Reply, Server};
use serde_json::{Value, json};

use crate::node::{at_slot, calls, connect, error, node, result, status};

const DEVNET: &str = "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG";

fn signed() -> Signed {
    let payer = Keypair::new();
    let recent = RecentBlockhash { blockhash: Hash::default(), last_valid_height: 1_000 };
    let transaction = Plan::new(payer.pubkey(), []).draft().unwrap();
    Prepared { transaction, recent }.sign(&[&payer]).unwrap()
}

#[test]
fn it_waits_out_passing_faults_and_knows_the_cluster_by_its_genesis() {
    let server = Server::script([
        Reply::text(429, "").header("retry-after", "0"),
        Reply::text(500, ""),
        Reply::hang_up(),
        error(-32005, "Node is behind"),
        result(json!(DEVNET)),
    ]);
    let rpc = connect(&server);
    assert_eq!(rpc.cluster().unwrap(), Cluster::Devnet);
    assert_eq!(rpc.cluster().unwrap(), Cluster::Devnet);
    assert_eq!(server.requests().len(), 5);
}

#[test]
fn no_error_shows_the_api_key() {
    for (reply, said) in [
        (Reply::text(401, ""), "Unauthorized (HTTP 401). Check the URL's API key"),
        (Reply::text(503, ""), "HTTP 503"),
        (Reply::text(402, "hunter2 is unpaid"), "… is unpaid (HTTP 402)"),
        (error(-32600, "key hunter2 is over its plan"), "key … is over its plan"),
        (result(json!({ "hunter2": 1 })), "unexpected reply"),
    ] {
        let (_server, rpc) = node(move |_, _| reply.clone());
        let rpc = rpc.with_patience(Default::default());
        let shown = format!("{} {rpc:?}", rpc.cluster().unwrap_err());
        assert!(shown.contains(said) && !shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn the_priority_fee_follows_recent_blocks_between_its_floor_and_cap() {
    let fee_for = |recent: [u64; 8]| {
        let blocks = json!(recent.map(|fee| json!({ "slot": 1, "prioritizationFee": fee })));
        let (_server, rpc) = node(move |_, _| result(blocks.clone()));
        rpc.priority_fee(&[Pubkey::new_unique()]).unwrap()
    };
    assert_eq!(fee_for([0, 9_000_000, 0, 50_000, 10, 0, 20, 0]), 50_000);
    assert_eq!(fee_for([0; 8]), 10_000);
    assert_eq!(fee_for([u64::MAX; 8]), 100_000);
}

#[test]
fn many_accounts_are_read_in_batches_of_a_hundred() {
    let (server, rpc) = node(|_, params| {
        let owned_by_itself = |address| json!({ "lamports": 1, "data": ["", "base64"], "owner": address, "executable": false, "rentEpoch": 0 });
        at_slot(1, params[0].as_array().unwrap().iter().map(owned_by_itself).collect())
    });
    let addresses: Vec<_> = (0..250).map(|_| Pubkey::new_unique()).collect();
    let accounts = rpc.accounts(&addresses).unwrap();
    assert!(accounts.into_iter().map(|it| it.unwrap().owner).eq(addresses));
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn a_lost_transaction_is_broadcast_again_and_later_reads_must_include_it() {
    let sent = AtomicUsize::new(0);
    let (server, rpc) = node(move |method, _| match method {
        "sendTransaction" => {
            sent.fetch_add(1, Ordering::SeqCst);
            result(json!("accepted"))
        }
        "getSignatureStatuses" => {
            at_slot(80, json!([(sent.load(Ordering::SeqCst) > 1).then(|| status(77, "confirmed"))]))
        }
        "getEpochInfo" => result(json!({ "absoluteSlot": 50, "blockHeight": 50 })),
        _ => at_slot(80, json!([null])),
    });
    let Signed { transaction, recent } = signed();

    assert_eq!(rpc.send(&transaction, &recent).unwrap(), TransactionStatus::Landed { slot: 77 });
    rpc.accounts(&[Pubkey::new_unique()]).unwrap();

    let broadcasts = calls(&server, "sendTransaction");
    assert_eq!((broadcasts.len(), &broadcasts[0]), (2, &broadcasts[1]));
    assert_eq!(calls(&server, "getMultipleAccounts")[0][1]["minContextSlot"], 77);
}

#[test]
fn a_node_that_turns_a_transaction_away_has_not_failed_it() {
    let (_server, rpc) = node(|method, _| match method {
        "sendTransaction" => error(-32002, "Transaction simulation failed: Blockhash not found"),
        "getEpochInfo" => result(json!({ "absoluteSlot": 50, "blockHeight": 50 })),
        _ => at_slot(80, json!([null])),
    });
    let Signed { transaction, recent } = signed();
    let refused = rpc.with_patience(Default::default()).send(&transaction, &recent).unwrap_err();
    assert!(refused.to_string().contains("Blockhash not found"), "{refused}");
}

#[test]
fn history_looks_past_a_flood_of_failures_and_never_skips_an_entry() {
    let payment = Signature::from([9; 64]);
    let (server, rpc) = node(move |method, params| match method {
        "getSignaturesForAddress" => {
            let newest =
                params[1]["before"].as_str().map_or(2_500, |it| it.parse::<u64>().unwrap() - 1);
            let entry = |n: u64| match n {
                0 => json!({ "signature": payment.to_string(), "slot": 1, "err": null }),
                _ => json!({ "signature": n.to_string(), "slot": 1, "err": "AccountInUse" }),
            };
            let limit = params[1]["limit"].as_u64().unwrap() as usize;
            result((0..=newest).rev().take(limit).map(entry).collect())
        }
        _ => result(Value::Null),
    });
    let rpc = rpc.with_patience(Default::default());

    let missing = rpc.transactions(&Pubkey::new_unique(), &Page::newest(10)).unwrap_err();

    assert!(missing.to_string().ends_with(&format!("it lacks {payment}")), "{missing}");
    assert_eq!(calls(&server, "getSignaturesForAddress").len(), 4);
}
