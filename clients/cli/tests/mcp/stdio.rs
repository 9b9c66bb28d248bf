use std::{collections::BTreeSet, fs::File};

use fuin_mcp::Client;
use fuin_tests::wire::{Wire, request};
use serde_json::json;

use crate::{VERSIONS, agent, configure, eventually, sandbox};

fn toolsets(mut client: Client) -> BTreeSet<String> {
    client
        .tools()
        .unwrap()
        .iter()
        .map(|tool| tool["_meta"]["category"].as_str().unwrap().into())
        .collect()
}

#[test]
fn toolsets_come_from_the_flag_or_the_environment() {
    let mut fuin = fuin_tests::cli!();
    assert!(toolsets(agent(&fuin, "")).iter().eq(["guard", "intents", "vault", "x402"]));
    fuin.set_env("FUIN_TOOLSETS", " Data, wallet ");
    assert!(toolsets(agent(&fuin, "")).iter().eq(["data", "wallet"]));
    assert!(toolsets(agent(&fuin, "--tools vault")).iter().eq(["vault"]));
    assert!(fuin.refused("mcp --tools valut", "UnknownToolset").contains("vault"));
    fuin.refused("install cursor --tools valut", "UnknownToolset");
}

#[test]
fn listing_tools_touches_neither_the_chain_nor_the_disk() {
    let fuin = fuin_tests::cli!();
    assert!(!agent(&fuin, "--tools all").tools().unwrap().is_empty());
    assert!(!fuin.home().exists());
}

#[test]
fn every_tool_is_fully_described() {
    for tool in agent(&sandbox(), "--key bot --tools all --writes all").tools().unwrap() {
        let name = &tool["name"];
        assert!(
            tool["annotations"]["destructiveHint"].is_boolean()
                && tool["_meta"]["access"].is_string(),
            "{name}"
        );
        assert!(
            tool["_meta"]["tags"].is_array() && tool["outputSchema"]["type"] == "object",
            "{name}"
        );
    }
}

#[test]
fn the_tool_reference_is_fresh() {
    let written = fuin_tests::cli!().text("mcp --reference");
    let committed =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/tools.md"));
    assert!(written == committed.unwrap(), "run: fuin mcp --reference > docs/tools.md");
}

#[test]
fn errors_and_warnings_leave_stdout_to_json_rpc() {
    let mut fuin = sandbox();
    fuin.set_env("FUIN_LOG", "trace");
    configure(&fuin, "[mcp.mounts.missing]\ncommand = 'no-such-command'");
    let log = fuin.folder().join("stderr");
    let mut command = fuin.command("mcp --key bot");
    // The wire fails on any line that is not JSON-RPC.
    let mut wire = Wire::initialized(command.stderr(File::create(&log).unwrap()), "2025-11-25");
    assert_eq!(wire.ask("not json")["error"]["code"], -32700);
    assert_eq!(wire.ask(request(1, "no/such/method", json!({})))["error"]["code"], -32601);
    eventually("the warning was logged", || {
        std::fs::read_to_string(&log).unwrap().contains("no-such-command")
    });
    assert_eq!(wire.ask(request(2, "ping", json!({})))["result"], json!({}));
}

#[test]
fn a_wrong_tool_or_argument_is_named() {
    let fuin = sandbox();
    for version in VERSIONS {
        let mut client =
            Client::spawn_with(&mut fuin.command("mcp --key bot"), version, None).unwrap();
        assert_eq!(
            client.call("no-such-tool", json!({})).unwrap_err().message,
            r#""no-such-tool" is not a tool of this server."#
        );
        let mut refusal = |arguments| client.call("transfer-sol", arguments).unwrap();
        let misspelt =
            refusal(json!({"destination": "shop", "amount_sol": 1, "idempotencyKey": "a"}));
        assert!(
            misspelt.code() == Some("InvalidArgument") && misspelt.text.contains("idempotency_key"),
            "{misspelt:?}"
        );
        assert!(
            refusal(json!({"destination": "shop", "amount_sol": []})).text.contains("amount_sol")
        );
        assert_eq!(
            refusal(json!({"destination": "shop", "amount_sol": 1, "intent": null})).code(),
            Some("NotFound")
        );
        let numbered =
            refusal(json!({"destination": "shop", "amount_sol": 1, "idempotency_key": 7.5}));
        assert!(numbered.text.contains("idempotency_key must be a JSON string"), "{numbered:?}");
    }
}
