//! A private key that is given by mistake is not repeated.

use fuin_sdk::Keypair;
use serde_json::json;

use super::*;

#[test]
fn no_place_on_the_line_echoes_a_key_whole_damaged_or_foreign() {
    let fuin = delegate("--budget 100USD");
    let key = Keypair::new_from_array([7; 32]);
    let (base58, array) =
        (key.to_base58_string(), format!("{:?}", key.to_bytes()).replace(' ', ""));
    let evm = format!("0x{}", "a1b2".repeat(16));

    for secret in [&base58, &base58[..80], &array, &array[..120], &evm] {
        for line in [
            "KEY",
            "key new bot KEY",
            "key import other KEY",
            "history --limit KEY",
            "send KEY --to shop --key bot",
            "send 5USDC --to KEY --key bot --json",
            "send 5USDC --to shop --key=KEY",
            "swap 5USDC --for KEY --key bot",
            "store import-key KEY --json",
        ] {
            let output = fuin.command(&line.replace("KEY", secret)).output().unwrap();
            let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(!output.status.success() && !printed.contains(&secret[4..24]), "{printed}");
        }
    }
}

#[test]
fn a_key_never_reaches_the_chain_as_a_reason() {
    let fuin = delegate("--budget 100USD");
    let bytes = Keypair::new_from_array([7; 32]).to_bytes();

    let line = format!("request approval 5USDC --to shop --key bot --reason 'use {bytes:?}'");
    fuin.refused(&line, "SecretInArgument");

    assert_eq!(fuin.json("request list")["requests"], json!([]));
}

#[test]
fn a_key_in_the_config_is_not_echoed() {
    let (fuin, key) = (cli!(), Keypair::new_from_array([7; 32]).to_base58_string());
    fuin.write("fuin/config.toml", format!("version = \"{key}\""));
    assert!(!fuin.refused("vault show", "InvalidConfig").contains(&key[..20]));
}

#[test]
fn a_tool_neither_echoes_a_key_nor_takes_one_except_to_encrypt_it() {
    let fuin = delegate("--budget 100USD");
    let (mut agent, key) =
        (Agent::new(&fuin, "bot"), Keypair::new_from_array([7; 32]).to_base58_string());
    let transfer = |mint: &str| json!({"mint": mint, "destination": "shop", "amount_ui": 1});

    agent.refused("transfer-spl", transfer(&key), "SecretInArgument");
    assert!(
        !agent.refused("transfer-spl", transfer(&key[..80]), "AssetNotListed").contains(&key[..20])
    );

    let text = format!("{key}\u{200d}\u{202e}");
    let id = agent.ok("data_store", json!({"label": "backup", "data": text}))["id"].clone();
    let fetched = agent.call("data_fetch", json!({"id": id}));
    assert_eq!(fetched.data["data"], text);
    assert!(fetched.text.ends_with("\u{200d}\\u202e"), "{}", fetched.text);
}
