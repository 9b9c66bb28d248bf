//! `fuin init`, from an empty folder to an agent that can pay.

use std::fs;

use fuin_sdk::{Programs, Signer, presets::SOL};
use fuin_tests::{
    cli,
    server::{Reply, Server},
    validator::Validator,
};
use serde_json::json;

use crate::{
    proxy::forwarder,
    scene::{ONE_SOL, key_file, stranger},
};

const MAINNET: &str = "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d";

/// Hides that the validator is Surfpool, and can give it mainnet's genesis hash.
fn disguised(validator: &Validator, as_mainnet: bool) -> Server {
    let forward = forwarder(&validator.url);
    Server::start(move |request| match request.json()["method"].as_str().unwrap() {
        "getVersion" => Reply::json(200, json!({ "result": {} })),
        "getGenesisHash" if as_mainnet => Reply::json(200, json!({ "result": MAINNET })),
        "requestAirdrop" => Reply::text(429, "The faucet has run dry"),
        _ => Reply::json(200, forward(&request.json())),
    })
}

fn sent_nothing(node: &Server) -> bool {
    node.requests().iter().all(|call| call.json()["method"] != "sendTransaction")
}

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
    fuin.refused(&format!("{init} --guardian wallet.json"), "InvalidArgument");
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
    let (validator, fuin) = (Validator::without_programs(), cli!());
    key_file(&fuin, "guardian.json");
    let (dry, mainnet) = (disguised(&validator, false), disguised(&validator, true));
    let init = |node: &Server| format!("init --url {} --guardian guardian.json --yes", node.url());

    let said = fuin.refused(&init(&dry), "InsufficientFunds");
    assert!(said.contains("has 0 SOL and needs") && said.contains("has run dry"), "{said}");
    let said = fuin.refused(&format!("{} --fund 5USDC", init(&dry)), "InsufficientFunds");
    assert!(said.contains("has 0 USDC and needs 5 USDC"), "{said}");
    assert!(fuin.refused(&init(&mainnet), "ProgramNotDeployed").contains("fuin deploy"));

    assert!(sent_nothing(&dry) && sent_nothing(&mainnet));
    assert_eq!(fuin.json("use")["cluster"], "sandbox");
}

#[test]
#[ignore = "needs a validator"]
fn on_mainnet_no_vault_is_made_in_a_program_that_nobody_named_or_a_stranger_can_replace() {
    let (validator, fuin) = (Validator::start(), cli!());
    let [guardian, deployer] =
        ["guardian.json", "deployer.json"].map(|it| key_file(&fuin, it).pubkey());
    validator.set_balance(&guardian, &SOL.mint, 2 * ONE_SOL);
    validator.set_balance(&deployer, &SOL.mint, 10 * ONE_SOL);
    let mainnet = disguised(&validator, true);
    let line =
        |command: &str| format!("{command} --url {} --guardian guardian.json --yes", mainnet.url());
    let init = line("init --fund 1SOL");

    for command in [&init, &line("vault create"), &line("vault deposit 1SOL")] {
        let said = fuin.refused(command, "ProgramNotDeployed");
        assert!(said.contains(&format!("built-in id {}", Programs::default().fuin)), "{said}");
    }
    let deploy = "deploy --wallet deployer.json --without-baskets --yes --url";
    fuin.json(&format!("{deploy} {}", validator.url));
    let found = fuin.json(&format!("{deploy} {}", mainnet.url()));
    assert_eq!(found["programs"][0]["authority"], deployer.to_string());
    let trust = format!("--trust-authority {deployer}");
    for command in
        [&init, &line("vault create"), &format!("{init} --trust-authority {}", stranger())]
    {
        assert!(fuin.refused(command, "InvalidArgument").contains(&trust));
    }
    assert!(sent_nothing(&mainnet));

    let vault = fuin.field(&format!("{init} {trust}"), "vault");
    assert_eq!(fuin.json(&init)["vault"], vault, "the authority is remembered");
    assert_eq!(fuin.json(&line("init --fund 1.5SOL"))["vault"], vault);
}

#[test]
#[ignore = "needs a validator"]
fn on_a_surfpool_with_no_prices_it_lists_sol_at_once_and_refuses_what_could_not_be_spent() {
    let (validator, fuin) = (Validator::bare_surfpool(), cli!());
    validator.set_balance(&key_file(&fuin, "guardian.json").pubkey(), &SOL.mint, 10 * ONE_SOL);
    let mint = stranger();
    let mint_data = format!("{}0601{}", "00".repeat(44), "00".repeat(36));
    let owner = "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA";
    let account = json!({ "lamports": ONE_SOL, "data": mint_data, "owner": owner });
    validator.call("surfnet_setAccount", json!([mint.to_string(), account]));
    let node = disguised(&validator, false);
    let init = format!("init --url {} --guardian guardian.json --yes --agent bot", node.url());

    assert!(fuin.refused(&format!("{init} --budget 20USD"), "InvalidArgument").contains("1SOL"));
    fuin.refused(&format!("{init} --budget 1SOL --fund '5 {mint}'"), "AssetNotListed");
    assert!(sent_nothing(&node));

    let made = fuin.json(&format!("{init} --budget 1SOL --fund 1SOL --uses 3"));

    assert!(made["agent"]["warning"].as_str().unwrap().contains("its grant counts uses"));
    let history = fuin.json("history");
    let entries = history["entries"].as_array().unwrap().iter();
    assert_eq!(entries.filter(|it| it["signature"] == made["signature"]).count(), 2, "{history}");
    assert_eq!(
        fuin.json(&format!("send 0.1SOL --to {} --key bot", stranger()))["remaining"],
        "0.9"
    );
}
