//! A first vault off the sandbox, with the guardian's key in a file or somewhere else.

use std::fs;

use fuin_sdk::{
    Keypair, Prepared, Signer,
    chain::{Chain, TransactionStatus, rpc},
    presets::SOL,
};
use fuin_tests::{cli, validator::Validator};

use crate::scene::{ONE_SOL, key_file};

#[test]
#[ignore = "needs a validator"]
fn init_says_what_is_missing_then_makes_one_vault_and_keeps_no_key() {
    let (validator, fuin) = (Validator::start(), cli!());
    let guardian = key_file(&fuin, "guardian.json");
    fuin.json(&format!("use {} --program {}", validator.url, guardian.pubkey()));
    fuin.refused("init --guardian guardian.json", "ProgramNotDeployed");
    fuin.json(&format!("use --program {}", fuin_sdk::program::ID));
    fuin.refused("init", "NoGuardian");
    fuin.refused("init --guardian guardian.json", "ConfirmationNeeded");

    let (first, again) = (
        fuin.json("init --guardian guardian.json --yes"),
        fuin.json("init --guardian guardian.json"),
    );

    assert_eq!([&first["created"], &again["created"]], [true, false]);
    assert_eq!([&again["vault"], &fuin.json("vault show")["address"]], [&first["vault"]; 2]);
    assert_eq!(fuin.json("key list")["keys"].as_array().unwrap().len(), 0);
    assert!(
        !fs::read_to_string(fuin.home().join("config.toml")).unwrap().contains("guardian.json")
    );
}

#[test]
#[ignore = "needs a validator"]
fn unsigned_transactions_work_once_signed_elsewhere() {
    let (validator, fuin, elsewhere) = (Validator::start(), cli!(), Keypair::new());
    let chain = validator.chain();
    validator.set_balance(&elsewhere.pubkey(), &SOL.mint, ONE_SOL);
    fuin.json(&format!("use {}", validator.url));
    let sign_elsewhere = |line: &str| {
        let reply = fuin.json(&format!("{line} --guardian {} --unsigned", elsewhere.pubkey()));
        let transaction = rpc::decode(reply["unsigned"]["transaction"].as_str().unwrap()).unwrap();
        let prepared = Prepared { transaction, recent: chain.recent_blockhash().unwrap() };
        assert_eq!(prepared.missing_signers(), [elsewhere.pubkey()]);
        let signed = prepared.sign(&[&elsewhere]).unwrap();
        let status = chain.send(&signed.transaction, &signed.recent).unwrap();
        assert!(matches!(status, TransactionStatus::Landed { .. }), "{status:?}");
    };

    sign_elsewhere("init");
    sign_elsewhere("vault freeze");

    assert_eq!(fuin.json("vault show")["frozen"], true);
}
