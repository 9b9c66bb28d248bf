use fuin_io::http::Method;
use fuin_mcp::Client;
use fuin_tests::hosted::{Hosted, Visitor};
use serde_json::{Value, json};

use crate::{configure, sandbox, turned_away, usdc, user};

#[test]
fn nothing_but_health_is_served_without_a_token() {
    let fuin = fuin_tests::cli!();
    let token = user(&fuin, "ops");
    let server = Hosted::start(&fuin, "");
    let stranger = server.visitor("");

    assert_eq!(stranger.get("/mcp/health").text(), r#"{"status":"ok"}"#);
    for response in [
        stranger.get("/tools"),
        stranger.post("/mcp", &json!({})),
        stranger.get(&format!("/tools?access_token={token}")),
    ] {
        turned_away(&response, 401, "AuthenticationRequired");
        assert_eq!(response.header("www-authenticate"), Some(r#"Bearer realm="fuin""#));
    }
    turned_away(&server.visitor("fuin_guess").get("/tools"), 401, "InvalidToken");
    assert_eq!(server.visitor(&token).get("/tools").json::<Value>().unwrap()["tier"], "member");
}

#[test]
fn it_never_opens_up_beyond_a_loopback_sandbox() {
    let fuin = fuin_tests::cli!();
    fuin.json("key new bot");
    fuin.refused("mcp --http 0.0.0.0:0 --no-auth", "AuthenticationRequired");
    fuin.refused("mcp --http 0 --no-auth --url localhost", "AuthenticationRequired");
    assert!(fuin.refused("mcp --http 0.0.0.0:0", "InvalidConfig").contains("public_url"));
    assert!(fuin.refused("mcp --http 0 --key bot", "InvalidArgument").contains("fuin user add"));
    configure(&fuin, "[mcp]\npublic_url = 'https://fuin.example.com/mcp'");
    fuin.refused("mcp --http 0 --no-auth", "AuthenticationRequired");
    configure(&fuin, "[mcp]\npublic_url = 'http://fuin.example.com/mcp'");
    assert!(fuin.refused("mcp --http 0", "InvalidConfig").contains("https://"));
}

#[test]
fn only_the_configured_host_and_origins_get_in() {
    let fuin = fuin_tests::cli!();
    configure(
        &fuin,
        "[mcp]\npublic_url = 'https://fuin.example.com'\norigins = ['https://app.example.com']",
    );
    let server = Hosted::start(&fuin, "");
    let ops = server.visitor(&user(&fuin, "ops"));
    let with = |name: &str, value: &str| {
        ops.send(Method::GET, "/tools", |request| request.header(name, value))
    };

    assert_eq!(with("host", "Fuin.example.com").status, 200);
    turned_away(&with("host", "other.example.com"), 403, "HostNotAllowed");
    assert_eq!(
        with("origin", "https://app.example.com").header("access-control-allow-origin"),
        Some("https://app.example.com")
    );
    for origin in [
        "https://other.example.com",
        "https://app.example.com:8443",
        "http://localhost:3000",
        "null",
    ] {
        turned_away(&with("origin", origin), 403, "OriginNotAllowed");
    }
}

#[test]
fn a_user_past_their_rate_waits_and_others_do_not() {
    let fuin = fuin_tests::cli!();
    configure(&fuin, "[mcp]\nrequests_per_minute = 2");
    let server = Hosted::start(&fuin, "");
    let (busy, calm) = (server.visitor(&user(&fuin, "busy")), server.visitor(&user(&fuin, "calm")));

    assert_eq!([busy.get("/tools").status, busy.get("/tools").status], [200, 200]);
    let third = busy.get("/tools");
    turned_away(&third, 429, "RateLimited");
    assert!((1..=31).contains(&third.header("retry-after").unwrap().parse().unwrap()));
    assert_eq!(calm.get("/tools").status, 200);
}

#[test]
fn each_member_of_a_batch_counts_towards_the_rate() {
    let fuin = fuin_tests::cli!();
    configure(&fuin, "[mcp]\nrequests_per_minute = 2");
    let server = Hosted::start(&fuin, "");
    let batch = [1, 2, 3].map(|id| json!({"jsonrpc": "2.0", "id": id, "method": "ping"}));

    let replies = server
        .visitor(&user(&fuin, "busy"))
        .post("/mcp", &json!(batch))
        .json::<serde_json::Value>()
        .unwrap();

    let is_slowed = |reply: &&serde_json::Value| reply.to_string().contains("Too many requests");
    let slowed = replies.as_array().unwrap().iter().filter(is_slowed);
    assert_eq!(slowed.map(|reply| &reply["id"]).collect::<Vec<_>>(), [3]);
}

#[test]
fn a_run_of_bad_tokens_is_slowed_without_shutting_users_out() {
    let fuin = fuin_tests::cli!();
    let server = Hosted::start(&fuin, "");
    let (ops, stale) = (server.visitor(&user(&fuin, "ops")), server.visitor("fuin_stale"));
    assert!((0..1000).any(|_| stale.get("/tools").status == 429));
    assert_eq!(ops.get("/tools").status, 200);
    turned_away(&server.visitor("").get("/tools"), 401, "AuthenticationRequired");
}

#[test]
fn an_oversized_body_is_refused() {
    let fuin = fuin_tests::cli!();
    let server = Hosted::start(&fuin, "");
    let ops = server.visitor(&user(&fuin, "ops"));
    let one_byte_over = vec![b' '; (8 << 20) + 1];
    let response = ops.send(Method::POST, "/mcp", |request| {
        request.header("content-type", "application/json").body(one_byte_over)
    });
    assert_eq!(response.status, 413);
    assert_eq!(ops.post("/auth/solana/verify", &json!({"message": "x".repeat(5000)})).status, 413);
}

#[test]
fn the_query_narrows_the_toolsets_and_cannot_widen_them() {
    let fuin = fuin_tests::cli!();
    let (server, token) = (Hosted::start(&fuin, "--tools vault,wallet"), user(&fuin, "ops"));
    let narrowed = Visitor::new(server.url.join("?tools=Wallet,data").unwrap(), &token);

    let names = narrowed.tool_names();
    assert!(
        names.contains(&"auth_info".into())
            && !names.contains(&"data_list".into())
            && !names.contains(&"get-balance".into())
    );
    for tool in ["data_list", "get-balance"] {
        assert_eq!(narrowed.request("tools/call", json!({"name": tool}))["error"]["code"], -32602);
    }
    turned_away(&narrowed.get("/tools?tools=valut"), 400, "UnknownToolset");
}

#[test]
fn another_users_session_id_is_no_session() {
    let fuin = fuin_tests::cli!();
    let server = Hosted::start(&fuin, "");
    let (owner, other) =
        (server.visitor(&user(&fuin, "owner")), server.visitor(&user(&fuin, "other")));
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let opened = owner
        .post("/mcp", &json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}));
    let resume = |visitor: &Visitor, method| {
        let ping = json!({"jsonrpc": "2.0", "id": 2, "method": "ping"});
        visitor.send(method, "/mcp", |request| {
            request.header("mcp-session-id", opened.header("mcp-session-id").unwrap()).json(&ping)
        })
    };

    for method in [Method::POST, Method::GET, Method::DELETE] {
        turned_away(&resume(&other, method), 404, "UnknownSession");
    }
    turned_away(&resume(&server.visitor(""), Method::POST), 401, "AuthenticationRequired");
    assert!(resume(&owner, Method::POST).text().contains(r#""result":{}"#));
}

#[test]
fn a_stdio_client_pays_through_the_bridge() {
    let mut fuin = sandbox();
    let added = fuin.json("user add buyer");
    fuin.json(&format!(
        "delegate issue --agent {} --budget 10USD --expires 1d",
        added["address"].as_str().unwrap()
    ));
    let (server, shop) = (Hosted::start(&fuin, ""), fuin.field("key new till", "address"));
    let bridge = format!("mcp --connect {} --tools vault", server.url);

    let refused = Client::spawn(&mut fuin.command(&bridge)).unwrap().tools().unwrap_err();
    assert!(refused.message.contains("bearer token"), "{refused}");

    fuin.set_env("FUIN_TOKEN", added["token"].as_str().unwrap());
    let mut client = Client::spawn(&mut fuin.command(&bridge)).unwrap();
    assert!(client.tools().unwrap().iter().all(|tool| tool["_meta"]["category"] == "vault"));
    let paid = client
        .call("transfer-spl", json!({"mint": "USDC", "destination": shop, "amount_ui": 4}))
        .unwrap();
    assert!(paid.data["signature"].is_string(), "{paid:?}");
    assert_eq!(usdc(&fuin, &shop), "4");
}

#[test]
fn the_log_is_json_and_holds_no_token_or_argument() {
    let fuin = fuin_tests::cli!();
    let (server, token) = (Hosted::start(&fuin, "--tools data"), user(&fuin, "ops"));
    server.visitor(&token).call("data_store", json!({"label": "quince", "data": "quince"}));
    server.visitor(&token).call("data_store", json!({"quince": 1}));

    let log = std::fs::read_to_string(fuin.folder().join("server.log")).unwrap();
    let events: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        events.iter().any(|event| event["user"] == "ops" && event["tool"] == "data_store"),
        "{log}"
    );
    assert!(!log.contains(&token) && !log.contains("quince"), "{log}");
}
