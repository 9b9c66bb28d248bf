//! A sandbox behind JSON-RPC on loopback, with the restrictions of an RPC provider's plan.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use fuin_sandbox::Sandbox;
use fuin_sdk::chain::{Account, Chain, Filter, Page, TransactionStatus, rpc};
use fuin_sdk::{Pubkey, Signature};
use serde_json::{Value, json};

use fuin_tests::server::{Reply, Server};

/// What every simulation is said to load.
pub const LOADED_BYTES: u32 = 400_000;

/// Serves `sandbox`, except for the requests that `restrict` answers from their method and parameters.
pub fn serve(
    sandbox: Arc<Sandbox>,
    restrict: impl Fn(&str, &Value) -> Option<Reply> + Send + Sync + 'static,
) -> Server {
    let sent = std::sync::Mutex::new(Vec::new());
    Server::start(move |request| {
        let request = request.json();
        let (method, params) = (request["method"].as_str().unwrap(), &request["params"]);
        restrict(method, params).unwrap_or_else(|| {
            let result = answer(&sandbox, &mut sent.lock().unwrap(), method, params);
            Reply::json(200, json!({ "jsonrpc": "2.0", "id": 0, "result": result }))
        })
    })
}

/// Alchemy's free plan.
pub fn no_scans(method: &str, _: &Value) -> Option<Reply> {
    let said = "getProgramAccounts is not available on the Free tier";
    (method == "getProgramAccounts").then(|| refusal(400, -32600, said))
}

/// QuickNode's free plan.
pub fn five_keys(method: &str, params: &Value) -> Option<Reply> {
    (method == "getMultipleAccounts" && params[0].as_array().unwrap().len() > 5)
        .then(|| refusal(413, -32615, "getMultipleAccounts is limited to a 5 range"))
}

pub fn refusal(status: u16, code: i64, message: &str) -> Reply {
    let error = json!({ "code": code, "message": message });
    Reply::json(status, json!({ "jsonrpc": "2.0", "id": 0, "error": error }))
}

/// `sent` holds the transactions that came this way, as they were encoded. Only they can be fetched.
fn answer(chain: &Sandbox, sent: &mut Vec<String>, method: &str, params: &Value) -> Value {
    let in_context = |value| json!({ "context": { "slot": 1 }, "value": value });
    let recent = chain.recent_blockhash().unwrap();
    let first = || params[0].as_str().unwrap();
    match method {
        "getGenesisHash" => json!(chain.genesis_hash().unwrap().to_string()),
        "getRecentPrioritizationFees" => json!([{ "slot": 1, "prioritizationFee": 0 }]),
        "getLatestBlockhash" => in_context(json!({
            "blockhash": recent.blockhash.to_string(),
            "lastValidBlockHeight": recent.last_valid_height,
        })),
        "getMultipleAccounts" => {
            let accounts = chain.accounts(&parsed(&params[0])).unwrap();
            in_context(accounts.iter().map(|it| json!(it.as_ref().map(account))).collect())
        }
        "getProgramAccounts" => {
            let filter = |it: &Value| {
                let bytes =
                    BASE64_STANDARD.decode(it["memcmp"]["bytes"].as_str().unwrap()).unwrap();
                Filter::at(it["memcmp"]["offset"].as_u64().unwrap() as usize, bytes)
            };
            let filters: Vec<_> =
                params[1]["filters"].as_array().unwrap().iter().map(filter).collect();
            let found = chain.scan(&first().parse().unwrap(), &filters).unwrap();
            found
                .iter()
                .map(|(key, it)| json!({ "pubkey": key.to_string(), "account": account(it) }))
                .collect()
        }
        "simulateTransaction" => {
            let run = chain.simulate(&rpc::decode(first()).unwrap(), &[]).unwrap();
            in_context(json!({
                "err": run.error,
                "logs": run.logs,
                "unitsConsumed": run.compute_units,
                "loadedAccountsDataSize": LOADED_BYTES,
            }))
        }
        "sendTransaction" => {
            let transaction = rpc::decode(first()).unwrap();
            chain.send(&transaction, &recent).unwrap();
            sent.push(first().to_owned());
            json!(transaction.signatures[0].to_string())
        }
        "getSignatureStatuses" => {
            let status = |signature| match chain.status(&signature, &recent).unwrap() {
                TransactionStatus::Landed { slot } => {
                    json!({ "slot": slot, "confirmationStatus": "confirmed" })
                }
                other => panic!("{other:?}"),
            };
            in_context(parsed(&params[0]).into_iter().map(status).collect())
        }
        "getSignaturesForAddress" => {
            let bound = |name: &str| params[1][name].as_str().map(|it| it.parse().unwrap());
            let limit = params[1]["limit"].as_u64().unwrap() as usize;
            let page = Page { before: bound("before"), until: bound("until"), limit };
            let records = chain.transactions(&first().parse::<Pubkey>().unwrap(), &page).unwrap();
            records
                .iter()
                .map(|it| json!({ "signature": it.signature.to_string(), "slot": it.slot }))
                .collect()
        }
        "getTransaction" => {
            let signature: Signature = first().parse().unwrap();
            let record = chain.transaction(&signature).unwrap().unwrap();
            let text = sent.iter().find(|it| rpc::decode(it).unwrap().signatures[0] == signature);
            json!({
                "slot": record.slot,
                "blockTime": record.time,
                "transaction": [text.unwrap(), "base64"],
                "meta": { "err": null, "innerInstructions": [], "logMessages": record.logs },
            })
        }
        other => panic!("{other} is not served"),
    }
}

fn parsed<T: std::str::FromStr>(texts: &Value) -> Vec<T> {
    texts.as_array().unwrap().iter().map(|it| it.as_str().unwrap().parse().ok().unwrap()).collect()
}

fn account(account: &Account) -> Value {
    json!({
        "lamports": account.lamports,
        "data": [BASE64_STANDARD.encode(&account.data), "base64"],
        "owner": account.owner.to_string(),
        "executable": account.executable,
    })
}
