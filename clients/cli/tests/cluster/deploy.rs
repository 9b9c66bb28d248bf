//! docs/deploying.md from top to bottom: deploy, set up, and have an agent pay through MCP.

use std::{
    env, fs,
    path::Path,
    process::Command,
    sync::atomic::{AtomicU32, Ordering},
};

use fuin_sdk::{
    Programs, Pubkey, Signer,
    chain::{Chain, Filter},
    presets::{SOL, USDC},
};
use fuin_setup::deploy::{Build, Program};
use fuin_tests::{
    cli,
    cli::Cli,
    server::{Reply, Server},
    validator::Validator,
};
use serde_json::json;

use crate::{
    proxy::forwarder,
    scene::{ONE_SOL, key_file, stranger},
};

const LOADER: Pubkey = Pubkey::from_str_const("BPFLoaderUpgradeab1e11111111111111111111111");

/// A wallet with 50 SOL in `deployer.json`, on a validator with no programs.
fn empty_cluster() -> (Validator, Cli, Pubkey) {
    let (validator, fuin) = (Validator::without_programs(), cli!());
    let deployer = key_file(&fuin, "deployer.json").pubkey();
    validator.set_balance(&deployer, &SOL.mint, 50 * ONE_SOL);
    (validator, fuin, deployer)
}

/// What became of each program.
fn deploy(fuin: &Cli, url: &str, options: &str) -> Vec<String> {
    let reply = fuin.json(&format!(
        "deploy --wallet deployer.json --yes --url {url}/?api-key=hunter2 {options}"
    ));
    assert!(!reply.to_string().contains("hunter2"), "{reply}");
    let programs = reply["programs"].as_array().unwrap().iter();
    programs.map(|program| program["change"].as_str().unwrap().into()).collect()
}

/// A folder with a build that differs from the binary's own, and is longer.
fn longer_build(fuin: &Cli) -> &'static str {
    let bytecode = fuin_sandbox::bytecode(&Programs::default().fuin).unwrap();
    fuin.write("longer/fuin.so", [bytecode, &[1; 16]].concat());
    "--without-baskets --from longer"
}

fn lamports(validator: &Validator, address: &Pubkey) -> u64 {
    validator.chain().accounts(&[*address]).unwrap().remove(0).unwrap().lamports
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
    let (validator, mut fuin, deployer) = empty_cluster();
    let (guardian, shop) = (key_file(&fuin, "guardian.json").pubkey(), stranger().to_string());
    validator.set_balance(&guardian, &SOL.mint, 2 * ONE_SOL);
    validator.set_balance(&guardian, &USDC.mint, 20_000_000);

    assert_eq!(deploy(&fuin, &validator.url, ""), ["deployed", "deployed"]);

    let ids = fuin.json("use");
    assert_ne!(ids["program"], Programs::default().fuin.to_string());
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
    let give_up = "deploy --wallet deployer.json --final";
    assert!(fuin.refused(&format!("{give_up} --yes"), "InvalidArgument").contains("no factory"));
    let asked = fuin.refused(&format!("{give_up} --without-baskets"), "ConfirmationNeeded");
    assert!(asked.contains("there are no baskets"), "{asked}");
    fuin.json("dtf factory init --key deployer.json");
    assert!(!fuin.refused(give_up, "ConfirmationNeeded").contains("factory"));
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

    assert_eq!(deploy(&fuin, &validator.url, ""), ["unchanged", "unchanged"]);
    assert_eq!(deploy(&fuin, &validator.url, longer_build(&fuin)), ["upgraded"]);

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

    assert!(fuin.text("doctor").contains("fuin is not this binary's own build"));
    fuin.write("longer/dtf.so", fuin_sandbox::bytecode(&Programs::default().dtf).unwrap());
    assert!(fuin.text("doctor --from longer").contains("fuin is the build in longer"));
    fuin.json("deploy --wallet deployer.json --authority bot --yes");
    assert!(fuin.refused("doctor", "Unhealthy").contains("\"bot\" can replace fuin"));
}

#[test]
#[ignore = "needs a validator"]
fn a_wallet_that_would_run_dry_sends_nothing() {
    let (validator, fuin) = (Validator::without_programs(), cli!());
    let deployer = key_file(&fuin, "deployer.json").pubkey();
    validator.set_balance(&deployer, &SOL.mint, ONE_SOL / 10);

    let line = format!("deploy --wallet deployer.json --url {}", validator.url);
    assert!(fuin.refused(&line, "InsufficientFunds").contains("has 0.1 SOL, and this needs"));
    assert_eq!(lamports(&validator, &deployer), ONE_SOL / 10);
}

#[test]
#[ignore = "needs a validator"]
fn an_upload_that_was_cut_short_is_resumed_or_reclaimed() {
    static SENDS_LEFT: AtomicU32 = AtomicU32::new(0);
    let (validator, fuin, deployer) = empty_cluster();
    let forward = forwarder(&validator.url);
    let endpoint = Server::start(move |request| {
        let request = request.json();
        let take = |left: u32| left.checked_sub(1);
        if request["method"] == "sendTransaction" {
            let _ = SENDS_LEFT.fetch_update(Ordering::SeqCst, Ordering::SeqCst, take);
        }
        Reply::json(200, forward(&request))
    });
    let line =
        format!("deploy --wallet deployer.json --yes --without-baskets --url {}", endpoint.url());
    let cut_short = || {
        SENDS_LEFT.store(100, Ordering::SeqCst);
        let mut running = fuin.command(&line).spawn().unwrap();
        while SENDS_LEFT.load(Ordering::SeqCst) > 0 {
            assert!(running.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        running.kill().unwrap();
        running.wait().unwrap();
    };

    cut_short();
    assert!(lamports(&validator, &deployer) < 49 * ONE_SOL);
    fuin.json(&format!("{line} --reclaim"));
    assert!(lamports(&validator, &deployer) > 50 * ONE_SOL - ONE_SOL / 100);

    cut_short();
    assert_eq!(fuin.json(&line)["programs"][0]["change"], "deployed");
    assert_eq!(fuin.field(&format!("{line} --reclaim"), "reclaimed"), "0");

    // An upload for another authority goes into a buffer of its own.
    longer_build(&fuin);
    fuin.json(&format!("{line} --from longer"));
    let multisig = key_file(&fuin, "multisig.json").pubkey();
    fuin.json(&format!("{line} --authority {multisig}"));
    let before = lamports(&validator, &deployer);
    cut_short();
    assert!(lamports(&validator, &deployer) < before - ONE_SOL);
    fuin.json(&format!("{line} --reclaim"));
    assert!(lamports(&validator, &deployer) > before - ONE_SOL / 100);
}

#[test]
#[ignore = "needs a validator"]
fn a_wallet_that_handed_over_its_authority_can_only_propose() {
    let (validator, fuin, deployer) = empty_cluster();
    let multisig = key_file(&fuin, "multisig.json").pubkey();
    validator.set_balance(&multisig, &SOL.mint, ONE_SOL);
    // Anyone can work out the ids and the buffer's address, and send them lamports first.
    let outline = fuin.refused(
        &format!("deploy --wallet deployer.json --url {}", validator.url),
        "ConfirmationNeeded",
    );
    assert!(outline.contains("SHA-256"), "{outline}");
    let id = outline.split([' ', ',']).nth(4).unwrap();
    let buffer = Pubkey::create_with_seed(&deployer, &format!("fuin {id}")[..32], &LOADER).unwrap();
    for address in [id.parse().unwrap(), buffer] {
        validator.set_balance(&address, &SOL.mint, ONE_SOL / 1000);
    }
    deploy(&fuin, &validator.url, "--without-baskets");
    assert!(!fuin.home().join("deployment/deploy").exists(), "no program key is stored");

    let elsewhere = cli!();
    key_file(&elsewhere, "other.json");
    elsewhere.json(&format!("use {} --program {id}", validator.url));
    let upgrade = "deploy --wallet other.json --without-baskets --yes";
    assert!(elsewhere.refused(upgrade, "InvalidArgument").contains("built for another dtf"));
    fuin.json("use sandbox");
    assert_eq!(deploy(&fuin, &validator.url, "--without-baskets"), ["unchanged"]);
    assert_eq!(fuin.field("use", "cluster"), "sandbox");
    fuin.json(&format!("use {}", validator.url));

    let keyless = Pubkey::find_program_address(&[b"absent"], &LOADER).0;
    let mistyped = format!("deploy --wallet deployer.json --authority {keyless} --yes");
    fuin.refused(&mistyped, "KeylessRecipient");
    assert_eq!(deployments(&validator, &deployer).len(), 1);

    let hand_over = format!("deploy --wallet deployer.json --authority {multisig}");
    assert!(fuin.refused(&hand_over, "ConfirmationNeeded").contains("dtf is not deployed"));
    fuin.json(&format!("{hand_over} --yes"));
    assert_eq!(fuin.field(&hand_over, "authority"), multisig.to_string(), "a repeat asks nothing");
    let proposal = format!("deploy --wallet deployer.json {}", longer_build(&fuin));
    assert!(fuin.refused(&proposal, "ConfirmationNeeded").contains("cannot take it back"));
    let handed = deployments(&validator, &multisig);
    assert_eq!((handed.len(), deployments(&validator, &deployer).len()), (1, 0));

    assert_eq!(deploy(&fuin, &validator.url, longer_build(&fuin)), ["proposed"]);
    fuin.refused("deploy --wallet absent.json", "InvalidArgument");
    fuin.refused("deploy --wallet deployer.json --final", "NotUpgradeAuthority");
    fuin.json("deploy --wallet multisig.json --final --yes");
    let upgrade = format!("deploy --wallet deployer.json --yes {}", longer_build(&fuin));
    fuin.refused(&upgrade, "NotUpgradeAuthority");
}

/// `cargo xtask interop cluster` compiles both programs from a copy of the sources in which these ids
/// are declared, and leaves their keys beside them.
fn compiled_elsewhere() -> (std::path::PathBuf, Programs) {
    let folder = env::var_os("FUIN_TEST_BUILD").expect("run by `cargo xtask interop cluster`");
    let id = |name: &str| {
        let file = Path::new(&folder).join(format!("{name}-keypair.json"));
        fuin_session::Key::from_file(&file).unwrap().unwrap().address()
    };
    let ids = Programs { fuin: id("fuin"), dtf: id("dtf") };
    (folder.into(), ids)
}

#[test]
#[ignore = "needs the compiler"]
fn relocated_bytecode_is_what_the_compiler_makes_for_those_ids_in_another_folder() {
    let (folder, ids) = compiled_elsewhere();
    for program in Program::ALL {
        let compiled = fs::read(folder.join(format!("{program}.so"))).unwrap();
        assert!(Build::Embedded.bytecode(program, &ids).unwrap() == compiled, "{program} differs");
    }
}

#[test]
#[ignore = "needs a validator"]
fn anchor_deploys_the_program_and_fuin_finds_it_up_to_date() {
    let ((validator, fuin, _), (folder, ids)) = (empty_cluster(), compiled_elsewhere());
    // Outside a workspace, Anchor signs with the Solana CLI's wallet whatever its flags say.
    fuin.write(".config/solana/id.json", fs::read(fuin.folder().join("deployer.json")).unwrap());
    // It also asks cargo where to keep its buffer's key.
    fuin.write("Cargo.toml", "[package]\nname = \"empty\"\n[workspace]");
    fuin.write("src/lib.rs", "");
    let anchor = Command::new(env::var_os("FUIN_TEST_ANCHOR").unwrap())
        .args(["program", "deploy", "--use-rpc", "--no-idl"])
        .arg(folder.join("fuin.so"))
        .arg("--program-keypair")
        .arg(folder.join("fuin-keypair.json"))
        .args(["--provider.cluster", &validator.url])
        .current_dir(fuin.folder())
        .env_clear()
        .env("HOME", fuin.folder())
        .env("PATH", Path::new(env!("CARGO")).parent().unwrap())
        .output()
        .unwrap();
    assert!(anchor.status.success(), "{}", String::from_utf8_lossy(&anchor.stderr));

    let key = fs::read(folder.join("dtf-keypair.json")).unwrap();
    fuin.write("fuin/deployment/deploy/dtf-keypair.json", key);
    fuin.json(&format!("use {} --program {}", validator.url, ids.fuin));
    assert_eq!(deploy(&fuin, &validator.url, "--without-baskets"), ["unchanged"]);
}
