//! Off the sandbox, no model is given a key that guards a vault.

use base64::prelude::{BASE64_STANDARD, Engine};
use fuin_sdk::{
    Pubkey,
    chain::{Account, Chain, Filter},
};
use fuin_tests::{
    server::{Reply, Server},
    world::World,
};
use serde_json::{Value, json};

use crate::{agent, eventually};

/// A JSON-RPC node that can only read the world's accounts.
fn node(world: &World) -> Server {
    let chain = world.sandbox.clone();
    Server::start(move |request| {
        let request = request.json();
        let (first, options) = (&request["params"][0], &request["params"][1]);
        let result = match request["method"].as_str().unwrap() {
            "getMultipleAccounts" => {
                let found = chain
                    .accounts(&Vec::from_iter(first.as_array().unwrap().iter().map(address)))
                    .unwrap();
                json!({"context": {"slot": 1}, "value": Value::from_iter(found.iter().map(|it| it.as_ref().map(account)))})
            }
            "getProgramAccounts" => {
                let filters =
                    Vec::from_iter(options["filters"].as_array().unwrap().iter().map(filter));
                let found = chain.scan(&address(first), &filters).unwrap();
                found
                    .iter()
                    .map(|(key, it)| json!({"pubkey": key.to_string(), "account": account(it)}))
                    .collect()
            }
            "getGenesisHash" => Pubkey::default().to_string().into(),
            _ => return Reply::text(403, ""),
        };
        Reply::json(200, json!({"jsonrpc": "2.0", "id": request["id"], "result": result}))
    })
}

fn address(text: &Value) -> Pubkey {
    text.as_str().unwrap().parse().unwrap()
}

fn filter(filter: &Value) -> Filter {
    let (offset, bytes) = (&filter["memcmp"]["offset"], &filter["memcmp"]["bytes"]);
    Filter {
        offset: offset.as_u64().unwrap() as usize,
        bytes: BASE64_STANDARD.decode(bytes.as_str().unwrap()).unwrap(),
    }
}

fn account(it: &Account) -> Value {
    let data = [BASE64_STANDARD.encode(&it.data), "base64".into()];
    json!({"lamports": it.lamports, "owner": it.owner.to_string(), "data": data, "executable": false, "rentEpoch": 0})
}

#[test]
fn the_server_exits_on_finding_that_its_key_is_a_guardians() {
    let (world, mut fuin) = (World::new(), fuin_tests::cli!());
    let node = node(&world);
    fuin.set_env("DELEGATE_PRIVATE_KEY", &world.keypair(world.guardian).to_base58_string());

    let mut server = fuin.command(&format!("mcp --url {}", node.url()));
    let piped = std::process::Stdio::piped;
    let mut server = server.stdin(piped()).stdout(piped()).stderr(piped()).spawn().unwrap();
    eventually("the server exited, with its client still connected", || {
        server.try_wait().unwrap().is_some()
    });
    let ended = server.wait_with_output().unwrap();
    assert!(!ended.status.success() && ended.stdout.is_empty());
    assert!(String::from_utf8(ended.stderr).unwrap().contains("[GuardianKeyRefused]"));
}

#[test]
fn an_agents_key_is_served_without_the_sandboxs_tools() {
    let (world, fuin) = (World::new(), fuin_tests::cli!());
    let node = node(&world);
    fuin.json("key new bot");
    let mut client = agent(&fuin, &format!("--key bot --tools intents,data --url {}", node.url()));

    assert!(!client.call("data_store", json!({"label": "note", "data": "text"})).unwrap().is_error);
    assert!(!client.tool_names().unwrap().contains(&"init-swarm-demo".into()));
    assert_eq!(client.call("init-swarm-demo", json!({})).unwrap().code(), Some("SandboxOnly"));
}

#[test]
fn nothing_is_written_while_the_cluster_cannot_say() {
    let (node, fuin) = (Server::start(|_| Reply::text(403, "")), fuin_tests::cli!());
    fuin.json("key new bot");
    let mut client = agent(&fuin, &format!("--key bot --tools data --url {}", node.url()));

    assert_eq!(
        client.call("data_store", json!({"label": "note", "data": "text"})).unwrap().code(),
        Some("ChainUnavailable")
    );
    assert!(!client.call("data_list", json!({})).unwrap().is_error);
}
