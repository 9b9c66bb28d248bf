//! From the binary alone to an agent's payment, behind a proxy that plays each RPC provider.
//!
//! `--nocapture` shows how long that took, and what it cost.

use std::{
    collections::{HashMap, VecDeque},
    sync::Mutex,
    time::{Duration, Instant},
};

use fuin_sdk::{Signer, chain::Chain, presets::USDC};
use fuin_tests::{
    cli,
    dashboard::Dashboard,
    server::{Reply, Server},
    validator::Validator,
};
use serde_json::{Value, json};

use crate::{
    proxy::forwarder,
    scene::{ONE_SOL, Running, key_file, stranger},
};

const LOOKUP_TABLE_PROGRAM: &str = "AddressLookupTab1e1111111111111111111111111";

/// Passes on each call, unless `restrict` answers it. No provider serves Surfpool's own methods, or
/// tells that it is Surfpool.
fn provider(
    validator: &Validator,
    restrict: impl Fn(&str, &Value, &dyn Fn() -> Reply) -> Reply + Send + Sync + 'static,
) -> Server {
    let forward = forwarder(&validator.url);
    Server::start(move |request| {
        let request = request.json();
        let method = request["method"].as_str().unwrap();
        let pass_on = || match method {
            "getVersion" => Reply::json(200, json!({ "result": { "solana-core": "4.2.2" } })),
            _ if method.starts_with("surfnet_") => refusal(200, -32601, "Method not found"),
            _ => Reply::json(200, forward(&request)),
        };
        restrict(method, &request["params"], &pass_on)
    })
}

fn refusal(status: u16, code: i64, message: &str) -> Reply {
    Reply::json(status, json!({ "error": { "code": code, "message": message } }))
}

/// The guardian starts with 20 USDC and no SOL.
fn two_commands_reach_a_payment(validator: &Validator, provider: &Server) {
    let (fuin, shop) = (cli!(), stranger());
    let guardian = key_file(&fuin, "guardian.json").pubkey();
    validator.set_balance(&guardian, &USDC.mint, 20_000_000);

    let started = Instant::now();
    let made = fuin.json(&format!(
        "init --url {}/?api-key=hunter2 --guardian guardian.json --fund 20USDC --agent bot --budget 20USD --yes",
        provider.url()
    ));
    let paid = fuin.json(&format!("send 5USDC --to {shop} --key bot"));
    let took = started.elapsed();

    assert_eq!(fuin.field(&format!("balance {shop} --asset USDC"), "amount"), "5");
    assert!(made["deployed"].is_string() && !made.to_string().contains("hunter2"), "{made}");
    let calls = provider.requests().into_iter().map(|request| request.json());
    let airdrops = calls.filter(|call| call["method"] == "requestAirdrop");
    let given: u64 = airdrops.map(|call| call["params"][1].as_u64().unwrap()).sum();
    let left = validator.chain().accounts(&[guardian]).unwrap().remove(0).unwrap().lamports;
    println!("{took:.0?}, {:.3} SOL", (given - left) as f64 / ONE_SOL as f64);

    let history = fuin.json("history --spends");
    assert_eq!(history["entries"][0]["signature"], paid["signature"]);

    let mut watch = Running::start(&fuin, "watch");
    assert_eq!(watch.next_value()["watching"][0], made["vault"]);
    let second = fuin.json(&format!("send 1USDC --to {shop} --key bot"));
    assert_eq!(watch.next_value()["signature"], second["signature"]);
    drop(watch);

    let page = Dashboard::start(&fuin);
    assert_eq!(page.call("overview", json!({}))["vault"]["address"], made["vault"]);
    assert_eq!(page.call("tree", json!({}))["rows"].as_array().unwrap().len(), 1);
    let activity = page.call("activity", json!({ "period": "all", "limit": 5 }));
    assert_eq!(activity["entries"][0]["signature"], second["signature"], "{activity}");
}

#[test]
#[ignore = "needs a validator"]
fn behind_the_public_endpoints_quotas() {
    const WINDOW: Duration = Duration::from_secs(10);
    let validator = Validator::without_programs();
    let recent = Mutex::new(HashMap::<String, VecDeque<Instant>>::new());
    let public = provider(&validator, move |method, _, pass_on| {
        let quota = match method {
            "getTransaction" | "getSignaturesForAddress" | "getTokenAccountsByOwner" => 10,
            _ => 40,
        };
        let is_within_quota = {
            let mut recent = recent.lock().unwrap();
            let calls = recent.entry(method.into()).or_default();
            calls.retain(|at| at.elapsed() < WINDOW);
            (calls.len() < quota).then(|| calls.push_back(Instant::now())).is_some()
        };
        let reply = match is_within_quota {
            true => pass_on(),
            false => refusal(429, 429, "Too many requests for a specific RPC call")
                .header("retry-after", "10"),
        };
        reply.header("x-ratelimit-method-limit", quota.to_string())
    });

    two_commands_reach_a_payment(&validator, &public);
}

#[test]
#[ignore = "needs a validator"]
fn behind_alchemy_which_refuses_every_scan() {
    let validator = Validator::without_programs();
    let alchemy = provider(&validator, |method, _, pass_on| match method {
        "getProgramAccounts" => {
            refusal(400, -32600, "getProgramAccounts is not available on the Free tier")
        }
        _ => pass_on(),
    });

    two_commands_reach_a_payment(&validator, &alchemy);
}

#[test]
#[ignore = "needs a validator"]
fn behind_quicknode_which_reads_five_accounts_at_a_time() {
    let validator = Validator::without_programs();
    let quicknode = provider(&validator, |method, params, pass_on| match method {
        "getMultipleAccounts" if params[0].as_array().unwrap().len() > 5 => {
            refusal(413, -32615, "getMultipleAccounts is limited to a 5 range")
        }
        _ => pass_on(),
    });

    two_commands_reach_a_payment(&validator, &quicknode);
}

#[test]
#[ignore = "needs a validator"]
fn behind_helius_which_refuses_scans_of_large_programs() {
    let validator = Validator::without_programs();
    let is_large = |program: &str| {
        program == LOOKUP_TABLE_PROGRAM
            || ["Token", "BPFLoader"].iter().any(|it| program.starts_with(it))
    };
    let helius = provider(&validator, move |method, params, pass_on| match method {
        "getProgramAccounts" if is_large(params[0].as_str().unwrap()) => {
            refusal(200, -32600, "Too many accounts requested. Use getProgramAccountsV2")
        }
        _ => pass_on(),
    });

    two_commands_reach_a_payment(&validator, &helius);
}
