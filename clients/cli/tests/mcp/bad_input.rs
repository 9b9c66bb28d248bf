//! Every request is answered, within the same limits on stdio and HTTP.

use std::{io::Write, thread};

use fuin_io::http::Method;
use fuin_tests::{
    hosted::Hosted,
    wire::{Wire, call, request},
};
use serde_json::{Value, json};

use crate::sandbox;

/// The text, and the id, code and a word of its answer.
fn bad_requests() -> Vec<(String, Value, i64, &'static str)> {
    let balance = |asset: Value| call(7, "get-balance", json!({"asset": asset})).to_string();
    let nested = (0..70).fold(json!(0), |inner, _| json!([inner]));
    let batch = json!(vec![request(7, "ping", json!({})); 33]).to_string();
    vec![
        ("not json".into(), Value::Null, -32700, "not JSON"),
        (balance("CUT".into()).replace("CUT", r"\ud83d"), json!(7), -32700, "not JSON"),
        (balance(1.into()).replace(":1", ":NaN"), json!(7), -32700, "not JSON"),
        (balance(vec![0; 50_001].into()), json!(7), -32600, "50000 JSON values"),
        (balance(nested), json!(7), -32600, "64 deep"),
        (batch, Value::Null, -32600, "32 messages"),
        (call(7, "get-balance", json!(5)).to_string(), json!(7), -32602, "JSON object"),
        (request(7, "tools/call", json!({})).to_string(), json!(7), -32602, "name"),
        ("[]".into(), Value::Null, -32600, "A request is an object"),
        (r#"{"jsonrpc":"2.0","id":"x"}"#.into(), json!("x"), -32600, "A request is an object"),
        (r#"{"id":7,"method":"ping"}"#.into(), json!(7), -32600, "A request is an object"),
    ]
}

#[track_caller]
fn assert_error(reply: &Value, id: &Value, code: i64, word: &str) {
    assert_eq!((&reply["id"], reply["error"]["code"].as_i64()), (id, Some(code)), "{reply}");
    assert!(reply["error"]["message"].as_str().unwrap().contains(word), "{reply}");
}

#[test]
fn stdio_answers_what_it_cannot_read_and_goes_on() {
    let fuin = fuin_tests::cli!();
    let mut wire = Wire::initialized(&mut fuin.command("mcp"), "2025-06-18");
    for (text, id, code, word) in bad_requests() {
        assert_error(&wire.ask(text), &id, code, word);
    }
    let long = call(7, "get-balance", json!({"asset": "x".repeat(8 << 20)}));
    assert_error(&wire.ask(long), &json!(7), -32600, "8 MiB");

    for unanswered in ["", "\r", r#"{"method":"notifications/x"}"#, r#"{"id":1,"result":{}}"#] {
        wire.send(unanswered);
    }
    let pong = wire.ask(format!("\u{feff}{}\r", request(8, "ping", json!({}))));
    assert_eq!(pong, json!({"jsonrpc": "2.0", "id": 8, "result": {}}));
}

#[test]
fn http_answers_what_it_cannot_read() {
    let fuin = sandbox();
    let server = Hosted::start(&fuin, "--no-auth");
    for (text, id, code, word) in bad_requests() {
        let response = server.visitor("").send(Method::POST, "/mcp", |request| {
            request.header("content-type", "application/json").body(text)
        });
        assert!([400, 413].contains(&response.status.as_u16()), "{}", response.status);
        assert_error(&response.json().unwrap(), &id, code, word);
    }
}

#[test]
fn arguments_that_a_client_turned_into_strings_are_read() {
    let fuin = sandbox();
    fuin.json("intent sign --agent bot --budget 50USD --expires 1d");
    let mut wire = Wire::initialized(&mut fuin.command("mcp --key bot"), "2025-06-18");
    let arguments = json!({
        "child_actor": "scout", "budget": "1USD", "uses": "3", "permissions": r#"["transfer"]"#,
        "predicate": r#"{"read_only": "true"}"#, "toolCallId": "call_1", "chatInput": "Hello",
    });
    let derived = wire.ask(call(1, "derive-child-intent", arguments.to_string().into()));
    assert_ne!(derived["result"]["isError"], true, "{derived}");

    let scout = fuin.json("intent show scout");
    assert_eq!((&scout["max_uses"], &scout["predicate"]["read_only"]), (&json!(3), &json!(true)));
}

#[test]
fn a_client_that_reads_late_gets_every_reply() {
    const REQUESTS: u64 = 300;
    let fuin = fuin_tests::cli!();
    let mut wire = Wire::initialized(&mut fuin.command("mcp --tools wallet"), "2025-06-18");
    let mut stdin = wire.stdin.take().unwrap();
    let sending = thread::spawn(move || {
        (1..=REQUESTS)
            .try_for_each(|id| writeln!(stdin, "{}", request(id, "tools/list", json!({}))))
    });
    sending.join().unwrap().unwrap();
    let mut ids: Vec<_> = (0..REQUESTS).filter_map(|_| wire.receive()["id"].as_u64()).collect();
    ids.sort();
    assert!(ids.into_iter().eq(1..=REQUESTS));
    assert!(wire.server.wait().unwrap().success());
}
