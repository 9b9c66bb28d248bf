//! Money goes into a vault on a public cluster only while a trusted key can replace the program.

use std::sync::{Arc, Mutex};

use base64::{Engine, prelude::BASE64_STANDARD};
use fuin_sandbox::Sandbox;
use fuin_sdk::{
    Programs, Pubkey,
    chain::{Account, Chain},
};
use fuin_session::loader::LOADER;
use fuin_tests::{
    cli,
    dashboard::Dashboard,
    server::{Reply, Server},
};
use serde_json::{Value, json};

use crate::scene::stranger;

const DEVNET: &str = "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG";

/// Passes for devnet, with the sandbox's accounts and a program that `authority` can replace.
fn devnet(sandbox: Sandbox, authority: Arc<Mutex<Option<Pubkey>>>) -> Server {
    let program_data =
        Pubkey::find_program_address(&[Programs::default().fuin.as_ref()], &LOADER).0;
    let read = move |address: &Value| {
        let address: Pubkey = address.as_str().unwrap().parse().unwrap();
        let account = if address == program_data {
            let key = *authority.lock().unwrap();
            let mut data = [&3u32.to_le_bytes()[..], &[0; 8], &[u8::from(key.is_some())]].concat();
            data.extend(key.unwrap_or_default().to_bytes());
            Some(Account { lamports: 1, data, owner: LOADER, ..Account::default() })
        } else {
            sandbox.accounts(&[address]).unwrap().remove(0)
        };
        account.map(|it| {
            let (data, owner) = (BASE64_STANDARD.encode(it.data), it.owner.to_string());
            json!({"lamports": it.lamports, "data": [data, "base64"], "owner": owner, "executable": it.executable})
        })
    };
    Server::start(move |request| {
        let request = request.json();
        let at_slot = |value: Value| json!({"context": {"slot": 1}, "value": value});
        let result = match request["method"].as_str().unwrap() {
            "getGenesisHash" => json!(DEVNET),
            "getMultipleAccounts" => {
                let addresses = request["params"][0].as_array().unwrap();
                at_slot(json!(Vec::from_iter(addresses.iter().map(&read))))
            }
            "simulateTransaction" => at_slot(json!({"err": null, "unitsConsumed": 1000})),
            "getLatestBlockhash" => {
                at_slot(json!({"blockhash": DEVNET, "lastValidBlockHeight": 150}))
            }
            _ => json!([]),
        };
        Reply::json(200, json!({"jsonrpc": "2.0", "id": 0, "result": result}))
    })
}

#[test]
fn each_deposit_compares_the_upgrade_authority_with_the_one_that_was_trusted() {
    let mut fuin = cli!();
    let (vault, guardian) = (fuin.field("init", "vault"), fuin.field("vault show", "guardian"));
    let (first, second) = (stranger(), stranger());
    let authority = Arc::new(Mutex::new(Some(first)));
    let node = devnet(Sandbox::open(fuin.home().join("sandbox.db")).unwrap(), authority.clone());
    let (name, program) = (node.url().replace("http://", ""), Programs::default().fuin);
    fuin.write("fuin/config.toml", format!("[programs.\"{name}\"]\nfuin = \"{program}\"\n"));
    fuin.set_env("SOLANA_RPC_URL", &node.url());
    let deposit = format!("vault deposit 0.1SOL --vault {vault} --guardian {guardian} --unsigned");
    let trusting = |key| format!("{deposit} --trust-authority {key}");
    let page = Dashboard::start(&fuin);
    let on_page = || {
        [json!({"action": "deposit", "amount": "0.1 SOL"}), json!({"action": "create_vault"})].map(
            |args| page.call_with("act", json!({"wallet": guardian, "vault": vault, "args": args})),
        )
    };
    let is_accepted = || {
        assert!(fuin.json(&deposit)["unsigned"].is_object());
        on_page().iter().for_each(|reply| assert!(reply["unsigned"].is_object(), "{reply}"));
    };
    let is_refused = |key: Pubkey| {
        let said = fuin.refused(&deposit, "InvalidArgument");
        assert!(said.contains(&format!("--trust-authority {key}")), "{said}");
        on_page().iter().for_each(|reply| assert_eq!(reply["error"]["message"], said, "{reply}"));
        said
    };

    is_refused(first);
    fuin.refused(&trusting(second), "InvalidArgument");
    fuin.json(&trusting(first));
    is_accepted();

    *authority.lock().unwrap() = Some(second);
    assert!(is_refused(second).contains(&format!("{first}, which you trusted before")));
    for harmless in [Some(guardian.parse().unwrap()), None] {
        *authority.lock().unwrap() = harmless;
        is_accepted();
    }
}
