//! docs/clusters.md from top to bottom: deploy, set up, and have an agent pay through MCP.

use std::{env, fs, path::Path, process::Command};

use fuin_sdk::{
    Programs, Pubkey, Signer,
    chain::{Chain, Filter},
    presets::{SOL, USDC},
};
use fuin_tests::{cli, cli::Cli, validator::Validator};
use serde_json::json;

use crate::scene::{ONE_SOL, key_file, stranger};

const LOADER: Pubkey = Pubkey::from_str_const("BPFLoaderUpgradeab1e11111111111111111111111");

fn deploy(fuin: &Cli, validator: &Validator, options: &[&str]) {
    let xtask = env::var_os("FUIN_TEST_XTASK").expect("run by `cargo xtask interop cluster`");
    let output = Command::new(xtask)
        .args(["deploy", "--wallet", "deployer.json", "--url"])
        .arg(format!("{}/?api-key=hunter2", validator.url))
        .args(options)
        .current_dir(fuin.folder())
        .env("FUIN_BIN", env!("CARGO_BIN_EXE_fuin"))
        .env("FUIN_HOME", fuin.home())
        .output()
        .unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && !said.contains("hunter2"), "{said}");
}

/// Each program that `authority` can upgrade, as the slot of its last deployment.
fn deployments(validator: &Validator, authority: &Pubkey) -> Vec<u64> {
    let program_data = [Filter::at(0, 3u32.to_le_bytes()), Filter::at(13, authority)];
    let found = validator.chain().scan(&LOADER, &program_data).unwrap();
    found.iter().map(|(_, it)| u64::from_le_bytes(*it.data[4..].first_chunk().unwrap())).collect()
}

#[test]
#[ignore = "needs a validator"]
fn an_agent_pays_derives_and_is_refused_on_a_fresh_deployment() {
    let (validator, mut fuin, shop) =
        (Validator::without_programs(), cli!(), stranger().to_string());
    let [deployer, guardian] =
        ["deployer.json", "guardian.json"].map(|name| key_file(&fuin, name).pubkey());
    validator.set_balance(&deployer, &SOL.mint, 50 * ONE_SOL);
    validator.set_balance(&guardian, &SOL.mint, 2 * ONE_SOL);
    validator.set_balance(&guardian, &USDC.mint, 20_000_000);

    deploy(&fuin, &validator, &[]);

    let ids = fuin.json("use");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../programs/fuin/src/lib.rs");
    assert_ne!(ids["program"], Programs::default().fuin.to_string());
    assert!(fs::read_to_string(source).unwrap().contains(&Programs::default().fuin.to_string()));
    let first = deployments(&validator, &deployer);
    assert_eq!(first.len(), 2, "fuin and dtf, and never mock-amm");

    fuin.set_env("FUIN_GUARDIAN", "guardian.json");
    fuin.json("init --yes");
    fuin.json("vault deposit 0.5SOL");
    fuin.json("vault deposit 20USDC");
    validator.set_balance(
        &fuin.field("key new bot", "address").parse().unwrap(),
        &SOL.mint,
        ONE_SOL / 10,
    );
    fuin.json("intent sign --agent bot --budget 20USD --per-action 10USD --expires 7d --yes");
    fuin.json("doctor");
    fuin.json("dtf factory init --key deployer.json");
    fuin.json("dtf factory register SOL --key deployer.json");

    let mut agent = fuin_mcp::Client::spawn(&mut fuin.command("mcp --key bot")).unwrap();
    let mut call = |tool, arguments| {
        let outcome = agent.call(tool, arguments).unwrap();
        outcome.code().map_or("done".to_owned(), |code| format!("{code}: {}", outcome.text))
    };
    let usdc = |amount, by: Option<&str>| json!({ "mint": "USDC", "destination": shop, "amount_ui": amount, "as": by });
    assert_eq!(call("transfer-sol", json!({ "destination": shop, "amount_sol": "0.05" })), "done");
    assert!(call("transfer-spl", usdc("11", None)).starts_with("PerTxLimitExceeded:"));
    assert_eq!(
        call("derive-child-intent", json!({ "child_actor": "helper", "budget": "3USD" })),
        "done"
    );
    assert_eq!(call("transfer-spl", usdc("2", Some("helper"))), "done");

    deploy(&fuin, &validator, &["--without-baskets"]);

    assert_eq!(fuin.json("use"), ids);
    assert_eq!(
        deployments(&validator, &deployer)
            .iter()
            .zip(first)
            .filter(|(now, then)| *now > then)
            .count(),
        1
    );
    assert!(call("transfer-spl", usdc("1.5", Some("helper"))).starts_with("IntentBudgetExceeded:"));
    let balance = |asset| fuin.field(&format!("balance {shop} --asset {asset}"), "amount");
    assert_eq!([balance("SOL"), balance("USDC")], ["0.05", "2"]);
    assert_eq!(fuin.json("history --spends")["entries"].as_array().unwrap().len(), 2);
}
