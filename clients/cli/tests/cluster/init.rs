//! `fuin init`, from an empty folder to an agent that can pay.

use std::fs;

use fuin_tests::{
    cli,
    server::{Reply, Server},
    validator::Validator,
};
use serde_json::json;

use crate::{
    proxy::forwarder,
    scene::{key_file, stranger},
};

#[test]
fn on_the_sandbox_it_sets_up_an_agent_and_its_client_once() {
    let (fuin, line) = (cli!(), "init --agent bot --budget 100USD --per-day 20USD --client cursor");

    let (first, again) = (fuin.json(line), fuin.json(line));

    assert_eq!([&first["agent"]["issued"], &again["agent"]["issued"]], [true, false]);
    assert_eq!(again["agent"]["intent"], first["agent"]["intent"]);
    assert!(fs::read_to_string(fuin.folder().join(".cursor/mcp.json")).unwrap().contains("bot"));
    fuin.json(&format!("send 20USDC --to {} --key bot", stranger()));
    fuin.refused(&format!("send 1USDC --to {} --key bot", stranger()), "DailyLimitExceeded");
}

#[test]
fn an_intent_under_a_revoked_parent_is_not_taken_for_a_grant() {
    let fuin = cli!();
    for line in [
        "init",
        "key new lead",
        "key new bot",
        "intent sign --agent lead --budget 50USD --expires 1d",
        "intent derive --key lead --agent bot --budget 5USD",
        "intent revoke lead",
    ] {
        fuin.json(line);
    }

    assert_eq!(fuin.json("init --agent bot --budget 10USD")["agent"]["issued"], true);
}

#[test]
fn what_is_mistyped_is_refused_before_the_cluster_is_asked() {
    let (fuin, node) = (cli!(), Server::script([]));
    for (flags, code) in [
        ("--agent bot", "Usage"),
        ("--budget 5USD", "Usage"),
        ("--per-day 5USD", "Usage"),
        ("--client cursor", "Usage"),
        ("--agent bot --budget 5USD --unsigned", "Usage"),
        ("--agent bot --budget plenty", "InvalidAmount"),
        ("--agent bot --budget 5USD --expires soon", "InvalidDuration"),
        ("--agent absent.json --budget 5USD", "InvalidAddress"),
    ] {
        fuin.refused(&format!("init --url {} {flags}", node.url()), code);
    }
    assert!(node.requests().is_empty());
}

#[test]
#[ignore = "needs a validator"]
fn on_a_bare_surfpool_it_goes_the_whole_way_and_a_second_run_adds_nothing() {
    let (validator, fuin, shop) = (Validator::bare_surfpool(), cli!(), stranger());
    let init = format!(
        "init --url {} --fund 50USDC --fund 1SOL --agent bot --budget 30USD --client claude-code",
        validator.url
    );
    fuin.refused(&format!("{init} --guardian wallet.json"), "KeyNotFound");
    fuin.refused(&format!("{init} --guardian fuin/wallet.json --new-wallet"), "InvalidArgument");
    let init = format!("{init} --guardian wallet.json --new-wallet");
    let asked = fuin.refused(&init, "ConfirmationNeeded");
    assert!(asked.contains("This deploys fuin") && asked.contains("deposits 50 USDC"), "{asked}");

    let first = fuin.json(&format!("{init} --yes"));
    let wallet = format!("balance {} --asset SOL", first["guardian"].as_str().unwrap());
    let left = fuin.field(&wallet, "amount");
    let again = fuin.json(&format!("{init} --yes"));

    assert_eq!(first["deployed"], fuin.json("use")["program"]);
    assert_eq!([&again["created"], &again["agent"]["issued"]], [false, false]);
    assert_eq!(fuin.field(&wallet, "amount"), left);
    let config = fs::read_to_string(fuin.folder().join(".mcp.json")).unwrap();
    assert!(config.contains(first["vault"].as_str().unwrap()), "{config}");

    let now = validator.call("getBlockTime", json!([validator.call("getSlot", json!([]))]));
    let tomorrow = (now.as_i64().unwrap() + 86_400) * 1000;
    validator.call("surfnet_timeTravel", json!([{ "absoluteTimestamp": tomorrow }]));
    fuin.json(&format!("send 5USDC --to {shop} --key bot"));
    assert_eq!(fuin.json(&format!("send 0.1SOL --to {shop} --key bot"))["remaining"], "15");
    fuin.json("doctor");
}

#[test]
#[ignore = "needs a validator"]
fn a_dry_faucet_and_mainnet_leave_the_funding_to_the_guardian() {
    const MAINNET: &str = "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d";
    let (validator, fuin) = (Validator::without_programs(), cli!());
    key_file(&fuin, "guardian.json");
    let endpoint = |is_mainnet| {
        let forward = forwarder(&validator.url);
        Server::start(move |request| match request.json()["method"].as_str().unwrap() {
            "getVersion" => Reply::json(200, json!({ "result": {} })),
            "getGenesisHash" if is_mainnet => Reply::json(200, json!({ "result": MAINNET })),
            "requestAirdrop" => Reply::text(429, "The faucet has run dry"),
            _ => Reply::json(200, forward(&request.json())),
        })
    };
    let (dry, mainnet) = (endpoint(false), endpoint(true));
    let init = |node: &Server| format!("init --url {} --guardian guardian.json --yes", node.url());

    let said = fuin.refused(&init(&dry), "InsufficientFunds");
    assert!(said.contains("has 0 SOL and needs") && said.contains("has run dry"), "{said}");
    let said = fuin.refused(&format!("{} --fund 5USDC", init(&dry)), "InsufficientFunds");
    assert!(said.contains("has 0 USDC and needs 5 USDC"), "{said}");
    assert!(fuin.refused(&init(&mainnet), "ProgramNotDeployed").contains("fuin deploy"));

    let mut calls = dry.requests().into_iter().chain(mainnet.requests());
    assert!(calls.all(|call| call.json()["method"] != "sendTransaction"));
    assert_eq!(fuin.json("use")["cluster"], "sandbox");
}
