//! When "not found" may be taken as proof. Here a block's slot is its height plus 5,000.

use fuin_sdk::Signature;
use fuin_sdk::chain::{Chain, Hash, RecentBlockhash, TransactionStatus};
use serde_json::{Value, json};

use crate::node::{at_slot, error, node, result, status};

const SKIPPED: u64 = 5_000;
const LAST_VALID: u64 = 1_000;

/// One address, behind which each method may be answered by another node.
#[derive(Clone)]
struct Endpoint {
    finalized_height: u64,
    /// How far the node that answers for statuses has got, and what it says of the payment.
    status_height: u64,
    status: Value,
    /// Whether that node still has old transactions.
    remembers: bool,
    /// The oldest block that any node serves.
    first_height: u64,
    /// The newest block that holds a transaction, and whether the system program's history lists it.
    last_busy_height: u64,
    lists_it: bool,
}

impl Endpoint {
    fn at(height: u64) -> Self {
        let status = Value::Null;
        Self {
            finalized_height: height,
            status_height: height + 32,
            status,
            remembers: true,
            first_height: 0,
            last_busy_height: u64::MAX,
            lists_it: false,
        }
    }

    fn status(self) -> TransactionStatus {
        let old = || Signature::from([7; 64]).to_string();
        let (_server, rpc) = node(move |method, params| match method {
            "getEpochInfo" => {
                assert_eq!(params[0]["commitment"], "finalized");
                let height = self.finalized_height;
                result(json!({ "absoluteSlot": height + SKIPPED, "blockHeight": height }))
            }
            "getSignatureStatuses" => {
                assert_eq!(params[1]["searchTransactionHistory"], true);
                let witness = self.remembers.then(|| status(1, "finalized"));
                let answers = [self.status.clone(), json!(witness)];
                at_slot(
                    self.status_height + SKIPPED,
                    json!(answers[..params[0].as_array().unwrap().len()]),
                )
            }
            "getBlocksWithLimit" => {
                result(json!([params[0].as_u64().unwrap().max(self.first_height + SKIPPED)]))
            }
            "getBlock" => {
                let height = params[0].as_u64().unwrap() - SKIPPED;
                let signatures = Vec::from_iter((height <= self.last_busy_height).then(old));
                result(json!({ "blockHeight": height, "signatures": signatures }))
            }
            "getSignaturesForAddress" => {
                let entry =
                    || json!({ "signature": old(), "slot": self.last_busy_height + SKIPPED });
                result(json!(Vec::from_iter(self.lists_it.then(entry))))
            }
            _ => error(-32601, "Method not found"),
        });
        let recent = RecentBlockhash { blockhash: Hash::default(), last_valid_height: LAST_VALID };
        rpc.status(&Signature::from([1; 64]), &recent).unwrap()
    }
}

#[test]
fn it_expires_once_the_finalized_chain_has_left_its_blockhash_behind() {
    assert_eq!(Endpoint::at(LAST_VALID - 10).status(), TransactionStatus::Unknown);
    assert_eq!(Endpoint::at(LAST_VALID + 1).status(), TransactionStatus::Unknown);
    assert_eq!(Endpoint::at(LAST_VALID + 10).status(), TransactionStatus::Expired);
}

#[test]
fn a_lagging_nodes_denial_proves_nothing() {
    let lagging = Endpoint { status_height: LAST_VALID - 100, ..Endpoint::at(LAST_VALID + 10) };
    assert_eq!(lagging.status(), TransactionStatus::Unknown);
}

#[test]
fn a_status_on_an_unconfirmed_fork_settles_nothing() {
    let seen = |commitment| Endpoint {
        status: status(5_900, commitment),
        ..Endpoint::at(LAST_VALID + 10)
    };
    assert_eq!(seen("processed").status(), TransactionStatus::Unknown);
    assert_eq!(seen("confirmed").status(), TransactionStatus::Landed { slot: 5_900 });
}

#[test]
fn long_after_only_a_node_that_kept_the_blocks_can_deny_it() {
    let later = Endpoint::at(LAST_VALID + 100_000);
    assert_eq!(later.clone().status(), TransactionStatus::Expired);
    assert_eq!(
        Endpoint { first_height: LAST_VALID, ..later.clone() }.status(),
        TransactionStatus::Unknown
    );
    assert_eq!(Endpoint { remembers: false, ..later }.status(), TransactionStatus::Unknown);
}

#[test]
fn an_empty_block_does_not_show_that_the_node_remembers() {
    let quiet =
        |last_busy_height| Endpoint { last_busy_height, ..Endpoint::at(LAST_VALID + 100_000) };
    let (a_few_empty, idle) =
        (quiet(LAST_VALID - 160), Endpoint { first_height: 500, ..quiet(10) });

    assert_eq!(a_few_empty.clone().status(), TransactionStatus::Expired);
    assert_eq!(Endpoint { remembers: false, ..a_few_empty }.status(), TransactionStatus::Unknown);
    assert_eq!(idle.clone().status(), TransactionStatus::Unknown);
    assert_eq!(Endpoint { lists_it: true, ..idle }.status(), TransactionStatus::Expired);
}
