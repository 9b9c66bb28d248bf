//! Clients of older revisions, and clients that accept only one form of reply.

use std::fmt;

use fuin_mcp::{Attachment, Client, ProtocolVersion, Resource, Tool, Toolset};
use fuin_session::{Error, Session};
use fuin_tests::{
    cli::Cli,
    wire::{Wire, call, request},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::in_process::{Url, host, post, session};

#[derive(Deserialize, Serialize, JsonSchema)]
struct Order {
    count: u32,
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Bought.")
    }
}

/// Hosts one tool that reports progress and returns a block of each kind.
fn shop(fuin: &Cli) -> Url {
    let media = |mime: &str| Attachment::Media { mime: mime.into(), bytes: vec![0xff] };
    let buy = |session: &Session, order: Order| {
        session.progress(1, None, "wrapping");
        Ok(order)
    };
    let buy = Tool::spend_with("buy", "Buys.", buy, move |_, _| {
        let link =
            Attachment::Link { uri: "shop://1".into(), name: "1".into(), mime: None, size: 1 };
        Ok(vec![media("Image/PNG; a=b"), media("image/tiff"), media("audio/wav"), link])
    });
    let toolset = Toolset::new("shop", "Sells.", vec![buy]).resources("shop://", |_, part| {
        let mime = Some("text/csv".into());
        match part {
            "1" => Ok(Resource { mime, bytes: "é".into(), next: Some("shop://2".into()) }),
            "2" => Ok(Resource { mime, bytes: vec![0xe9], next: None }),
            _ => Err(Error::invalid("There is no such part.")),
        }
    });
    host(fuin, toolset)
}

#[test]
fn each_revision_gets_only_the_blocks_that_it_has() {
    let fuin = fuin_tests::cli!();
    let url = shop(&fuin);
    for (version, kinds) in [
        ("2024-11-05", "text image resource resource text text"),
        ("2025-03-26", "text image resource audio text text"),
        ("2025-06-18", "text image resource audio resource_link"),
        ("2025-11-25", "text image resource audio resource_link"),
    ] {
        let buy = call(1, "buy", json!({"count": 2}));
        let hosted = post(&url, &[("mcp-session-id", &session(&url, version))], &buy);
        let mut bridge =
            Wire::initialized(&mut fuin.command(&format!("mcp --connect {url}")), version);
        for reply in [hosted.json().unwrap(), bridge.ask(buy)] {
            let blocks = reply["result"]["content"].as_array().unwrap();
            assert!(blocks.iter().map(|block| &block["type"]).eq(kinds.split(' ')), "{reply}");
            assert_eq!(
                (&blocks[1]["mimeType"], &blocks[1]["data"]),
                (&json!("image/png"), &json!("/w=="))
            );
            if let Some(fields) = blocks.get(5) {
                assert_eq!(fields["text"], r#"{"count":2,"cluster":"sandbox"}"#);
            }
        }
    }
}

#[test]
fn a_linked_resource_is_read_byte_for_byte() {
    let fuin = fuin_tests::cli!();
    let bridge = format!("mcp --connect {}", shop(&fuin));
    for version in ProtocolVersion::KNOWN_VERSIONS {
        let mut client = Client::spawn_with(&mut fuin.command(&bridge), version, None).unwrap();
        let first = client.read("shop://1").unwrap();
        assert_eq!(first["text"], "é");
        assert_eq!(client.read(first["_meta"]["next"].as_str().unwrap()).unwrap()["blob"], "6Q==");
        assert!(client.read("shop://3").unwrap_err().message.contains("no such part"));
        assert!(client.read("file:///a").unwrap_err().message.contains("no such resource"));
    }
}

#[test]
fn a_batch_is_answered_with_one_array() {
    let fuin = fuin_tests::cli!();
    let url = shop(&fuin);
    let notice = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let batch = json!([call(1, "buy", json!({"count": 2})), notice, request(2, "ping", json!({})), {"id": 3}]);
    let id = session(&url, "2025-03-26");
    let mut bridge =
        Wire::initialized(&mut fuin.command(&format!("mcp --connect {url}")), "2025-03-26");

    for replies in
        [post(&url, &[("mcp-session-id", &id)], &batch).json().unwrap(), bridge.ask(&batch)]
    {
        let mut replies: Vec<Value> = serde_json::from_value(replies).unwrap();
        replies.sort_by_key(|reply| reply["id"].as_u64());
        assert_eq!(replies.len(), 3);
        assert_eq!(replies[0]["result"]["structuredContent"]["count"], 2);
        assert_eq!(replies[1]["result"], json!({}));
        assert_eq!(replies[2]["error"]["code"], -32600);
    }
    assert_eq!(post(&url, &[("mcp-session-id", &id)], &json!([notice])).status, 202);
}

#[test]
fn a_reply_comes_in_a_form_that_the_client_accepts() {
    let fuin = fuin_tests::cli!();
    let url = shop(&fuin);
    let id = session(&url, "2025-06-18");
    let mut buy = call(1, "buy", json!({"count": 2}));
    buy["params"]["_meta"] = json!({"progressToken": 1});
    let answer = |accept| post(&url, &[("mcp-session-id", &id), ("accept", accept)], &buy);

    for accept in ["application/json", "*/*", "Application/JSON; q=0.9, text/plain"] {
        let response = answer(accept);
        assert_eq!(response.header("content-type"), Some("application/json"));
        assert_eq!(response.json::<Value>().unwrap()["result"]["structuredContent"]["count"], 2);
    }
    for accept in ["text/event-stream", "application/json, text/event-stream"] {
        let response = answer(accept);
        assert_eq!(response.header("content-type"), Some("text/event-stream"));
        // Older SDKs fail on an event whose data is empty, so each must be JSON.
        let text = response.text();
        let data = text.lines().filter_map(|line| line.strip_prefix("data:"));
        let events: Vec<Value> = data.map(|data| serde_json::from_str(data).unwrap()).collect();
        assert_eq!((events.len(), &events[0]["params"]["message"]), (2, &json!("wrapping")));
    }
}
