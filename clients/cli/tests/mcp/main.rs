//! The MCP server, driven through the binary over stdio and HTTP.

mod bad_input;
mod confirmation;
mod delivery;
mod guardian_key;
mod hosting;
mod in_process;
mod intents;
mod mounts;
mod oidc;
mod revisions;
mod solana_sign_in;
mod stdio;
mod tiers;
mod tool_list;
mod users;
mod vault;

use std::{
    thread,
    time::{Duration, Instant},
};

use fuin_io::http::Response;
use fuin_mcp::{Client, ProtocolVersion};
use fuin_tests::cli::Cli;
use serde_json::Value;

const STATELESS: &ProtocolVersion = &ProtocolVersion::V_2026_07_28;
const WITH_SESSION: &ProtocolVersion = &ProtocolVersion::V_2025_11_25;
const VERSIONS: [&ProtocolVersion; 2] = [STATELESS, WITH_SESSION];

/// A funded sandbox vault, with the keys `bot` and `shop`.
fn sandbox() -> Cli {
    let fuin = fuin_tests::cli!();
    for line in ["init", "key new bot", "key new shop"] {
        fuin.json(line);
    }
    fuin
}

fn configure(fuin: &Cli, toml: &str) {
    fuin.write("fuin/config.toml", toml);
}

fn agent(fuin: &Cli, flags: &str) -> Client {
    Client::spawn(&mut fuin.command(&format!("mcp {flags}"))).unwrap()
}

/// Calls a tool that must succeed, and returns its `structuredContent`.
#[track_caller]
fn done(client: &mut Client, tool: &str, arguments: Value) -> Value {
    let outcome = client.call(tool, arguments).unwrap();
    assert!(!outcome.is_error, "{tool}: {}", outcome.text);
    outcome.data
}

/// Adds a user, and returns their token.
fn user(fuin: &Cli, name_and_flags: &str) -> String {
    fuin.field(&format!("user add {name_and_flags}"), "token")
}

fn usdc(fuin: &Cli, owner: &str) -> String {
    fuin.field(&format!("balance {owner} --asset USDC"), "amount")
}

/// Asserts a refusal at the HTTP level, and returns its message.
#[track_caller]
fn turned_away(response: &Response, status: u16, code: &str) -> String {
    let body: Value = response.json().unwrap_or_default();
    assert_eq!(
        (response.status.as_u16(), body["error"]["code"].as_str()),
        (status, Some(code)),
        "{}",
        response.text()
    );
    body["error"]["message"].as_str().unwrap().into()
}

#[track_caller]
fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        thread::sleep(Duration::from_millis(100));
    }
}
