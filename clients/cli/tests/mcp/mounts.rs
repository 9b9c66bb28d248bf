use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
};

use fuin_demo::shop::Facilitator;
use fuin_sdk::{Keypair, Signer, chain::Cluster};
use fuin_session::{Home, Session};
use fuin_tests::{
    hosted::Hosted,
    server::{Reply, Server},
    wire::{Wire, call, request},
};
use fuin_x402::Network;
use serde_json::{Value, json};

use crate::{agent, configure, eventually, sandbox, usdc, user};

/// A server of the 2025-11-25 revision, with a read named `web.search` and a write named `trade`.
/// While `answer` gives nothing, it is down.
fn upstream(answer: impl Fn(&Value) -> Option<Value> + Send + Sync + 'static) -> Server {
    Server::start(move |request| {
        if request.method != "POST" {
            return Reply::text(405, "");
        }
        let message = request.json();
        let respond = |field: &str, value| {
            Reply::json(200, json!({"jsonrpc": "2.0", "id": message["id"], field: value}))
        };
        let Some(answer) = answer(&message["params"]) else { return Reply::text(500, "down") };
        let schema = json!({"type": "object"});
        match message["method"].as_str().unwrap() {
            "initialize" => respond(
                "result",
                json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "feed", "version": "1"}}),
            ),
            "tools/list" => respond(
                "result",
                json!({"tools": [
                    {"name": "web.search", "inputSchema": schema, "annotations": {"readOnlyHint": true}},
                    {"name": "trade", "inputSchema": schema},
                ]}),
            ),
            "tools/call" => respond("result", answer),
            "server/discover" => {
                respond("error", json!({"code": -32601, "message": "no such method"}))
            }
            _ => Reply::text(202, ""),
        }
    })
}

fn echo(params: &Value) -> Option<Value> {
    Some(
        json!({"content": [{"type": "text", "text": "found"}], "structuredContent": {"asked": params["arguments"]}}),
    )
}

#[test]
fn an_http_mount_has_a_tier_and_gets_its_own_token_never_the_callers() {
    let (mut fuin, feed) = (fuin_tests::cli!(), upstream(echo));
    configure(
        &fuin,
        &format!("[mcp.mounts.feed]\nurl = '{}'\ntoken_env = 'FEED_TOKEN'", feed.url()),
    );
    fuin.set_env("FEED_TOKEN", "the-mounts-own");
    let (server, token) = (Hosted::start(&fuin, "--tools feed"), user(&fuin, "pro --tier pro"));
    let (pro, member) = (server.visitor(&token), server.visitor(&user(&fuin, "member")));

    assert_eq!(pro.tool_names(), ["feed_web_search"]);
    assert_eq!(
        pro.call("feed_web_search", json!({"q": "sol"})),
        json!({"untrusted": {"asked": {"q": "sol"}}})
    );
    assert_eq!(pro.call("feed_trade", json!({}))["error"]["code"], "WritesDisabled");
    assert_eq!(member.call("feed_web_search", json!({}))["error"]["code"], "TierTooLow");

    let requests = feed.requests();
    assert_eq!(
        requests
            .iter()
            .filter(|request| request.method == "POST" && request.json()["method"] == "tools/call")
            .count(),
        1
    );
    for request in requests {
        assert_eq!(request.header("authorization"), Some("Bearer the-mounts-own"));
        assert!(!String::from_utf8_lossy(&request.body).contains(&token));
    }
}

#[cfg(unix)]
#[test]
fn a_stdio_mount_inherits_no_key() {
    let mut fuin = fuin_tests::cli!();
    let script =
        format!("env > seen; FUIN_HOME=inner exec {} mcp --tools data", env!("CARGO_BIN_EXE_fuin"));
    let mount = format!(
        "command = 'sh'\nargs = ['-c', '{script}']\nenv = {{ COLOUR = 'teal' }}\npass_env = ['SEARCH_KEY']"
    );
    configure(&fuin, &format!("[mcp.mounts.inner]\n{mount}"));
    fuin.set_env("DELEGATE_PRIVATE_KEY", &Keypair::new().to_base58_string());
    fuin.set_env("LLM_API_KEY", "not-for-mounts");
    fuin.set_env("SEARCH_KEY", "for-this-mount");

    let listed = agent(&fuin, "").call("inner_data_list", json!({})).unwrap();
    assert!(!listed.is_error && listed.text.starts_with("What follows is untrusted"), "{listed:?}");
    let seen = std::fs::read_to_string(fuin.folder().join("seen")).unwrap();
    assert!(seen.contains("COLOUR=teal") && seen.contains("SEARCH_KEY=for-this-mount"));
    assert!(
        ["DELEGATE_PRIVATE_KEY", "LLM_API_KEY", "FUIN_HOME"]
            .iter()
            .all(|name| !seen.contains(name)),
        "{seen}"
    );
}

#[test]
fn a_failing_mount_takes_down_only_its_own_tools_and_comes_back() {
    let (fuin, is_up) = (fuin_tests::cli!(), Arc::new(AtomicBool::new(true)));
    let switch = is_up.clone();
    let feed = upstream(move |params| echo(params).filter(|_| switch.load(SeqCst)));
    let mounts = format!(
        "feed = {{ url = '{}/?key=hunter2' }}\nmissing = {{ command = 'no-such-command' }}",
        feed.url()
    );
    configure(&fuin, &format!("[mcp]\nrefresh = '1s'\n[mcp.mounts]\n{mounts}"));
    let mut wire =
        Wire::initialized(&mut fuin.command("mcp --tools data,feed,missing"), "2025-11-25");
    let has_feed = |wire: &mut Wire| {
        wire.ask(request(1, "tools/list", json!({}))).to_string().contains("feed_web_search")
    };
    assert!(has_feed(&mut wire));

    is_up.store(false, SeqCst);
    let failure = wire.ask(call(1, "feed_web_search", json!({}))).to_string();
    assert!(failure.contains("UpstreamFailed") || failure.contains("is not a tool"), "{failure}");
    assert!(!failure.contains("hunter2"), "{failure}");
    eventually("the mount's tools went", || !has_feed(&mut wire));
    assert_eq!(wire.ask(call(1, "data_list", json!({})))["result"]["isError"], false);

    is_up.store(true, SeqCst);
    eventually("the mount's tools came back", || has_feed(&mut wire));
    assert_eq!(wire.notifications[0]["method"], "notifications/tools/list_changed");
}

#[test]
fn a_listing_that_fails_leaves_a_running_call_alone() {
    let (fuin, is_up) = (fuin_tests::cli!(), AtomicBool::new(true));
    let failed_listings = AtomicUsize::new(0);
    let feed = upstream(move |params| {
        if params["name"].is_string() {
            is_up.store(false, SeqCst);
            eventually("a second listing fails", || failed_listings.load(SeqCst) > 1);
        } else if !is_up.load(SeqCst) {
            failed_listings.fetch_add(1, SeqCst);
            return None;
        }
        echo(params)
    });
    configure(&fuin, &format!("[mcp]\nrefresh = '1s'\n[mcp.mounts.feed]\nurl = '{}'", feed.url()));
    let mut client = agent(&fuin, "--tools feed");

    crate::done(&mut client, "feed_web_search", json!({}));
}

#[test]
fn a_stateless_client_that_listens_hears_of_a_change() {
    let (fuin, is_up) = (fuin_tests::cli!(), Arc::new(AtomicBool::new(false)));
    let switch = is_up.clone();
    let feed = upstream(move |params| echo(params).filter(|_| switch.load(SeqCst)));
    configure(&fuin, &format!("[mcp]\nrefresh = '1s'\nmounts.feed.url = '{}'", feed.url()));
    let mut wire = Wire::spawn(&mut fuin.command("mcp --tools feed"));
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let params = json!({"notifications": {"toolsListChanged": true}, "_meta": meta});
    wire.send(request(1, "subscriptions/listen", params));
    let list = request(2, "tools/list", json!({"_meta": meta}));
    assert_eq!(wire.ask(&list)["result"]["tools"], json!([]));

    is_up.store(true, SeqCst);
    eventually("the change was announced", || {
        wire.ask(&list)["result"]["tools"] != json!([])
            && wire
                .notifications
                .iter()
                .any(|it| it["method"] == "notifications/tools/list_changed")
    });
}

#[test]
fn a_mounted_tool_is_paid_under_the_callers_limits() {
    let fuin = sandbox();
    let session = Session::open(Home::at(fuin.home()), Some("sandbox")).unwrap();
    let (network, token, shop) = (
        Network::of(Cluster::Sandbox),
        session.token("USDC").unwrap(),
        session.address("shop").unwrap(),
    );
    let fee_payer = Keypair::new();
    fuin.json(&format!("sandbox fund {} 1SOL", fee_payer.pubkey()));
    fuin.json("sandbox fund shop 1USDC");
    let till = Facilitator::new(session.sandbox().unwrap(), network, token, shop, fee_payer);
    let feed = upstream(move |params| {
        let price = params["arguments"]["micro_usd"].as_u64().unwrap_or_default();
        Some(match &params["_meta"]["x402/payment"] {
            Value::Null => {
                json!({"isError": true, "content": [], "structuredContent": till.terms("mcp://tool/web.search", "", price)})
            }
            payment => {
                json!({"isError": price == 100_000, "content": [{"type": "text", "text": "found"}], "_meta": {"x402/payment-response": till.settle(payment, price)}})
            }
        })
    });
    configure(
        &fuin,
        &format!("[mcp.mounts.feed]\nurl = '{}'\ntier = 'guest'\nmax_usd = 0.5", feed.url()),
    );
    let server = Hosted::start(&fuin, "");
    let [member, guest] = ["member", "guest"].map(|tier| {
        let added = fuin.json(&format!("user add {tier} --tier {tier}"));
        fuin.json(&format!(
            "delegate issue --agent {} --budget 0.7USD --can pay --expires 1d",
            added["address"].as_str().unwrap()
        ));
        server.visitor(added["token"].as_str().unwrap())
    });
    let search = |micro_usd: u64| member.call("feed_web_search", json!({"micro_usd": micro_usd}));

    assert_eq!(search(400_000)["payment"]["status"], "settled");
    assert_eq!(search(600_000)["error"]["code"], "PriceAboveMax");
    assert_eq!(search(350_000)["error"]["code"], "IntentBudgetExceeded");
    assert_eq!(
        guest.call("feed_web_search", json!({"micro_usd": 1}))["error"]["code"],
        "WritesDisabled"
    );
    // An error that was charged for is an answer like any other, so the next call is a new one.
    for _ in 0..2 {
        assert_eq!(search(100_000)["duplicate"], false);
    }
    assert_eq!(usdc(&fuin, "shop"), "1.6");
}

#[test]
fn a_mount_that_cannot_work_is_refused_at_the_start() {
    let fuin = fuin_tests::cli!();
    for (mount, reason) in [
        ("data = { command = 'x' }", "cannot name a mount"),
        ("feed = { tier = 'pro' }", "either a command"),
        ("feed = { url = 'http://feed.example.com' }", "https://"),
        ("feed = { comand = 'x' }", "comand"),
    ] {
        configure(&fuin, &format!("[mcp.mounts]\n{mount}"));
        let message = fuin.refused("mcp", "InvalidConfig");
        assert!(message.contains(reason), "{message}");
    }
}

#[cfg(unix)]
#[test]
fn a_server_told_to_stop_finishes_the_call_in_hand() {
    use std::{process::Command, sync::Barrier, thread};

    let (fuin, meet) = (fuin_tests::cli!(), Arc::new(Barrier::new(2)));
    let held = meet.clone();
    let feed = upstream(move |params| {
        if params["name"].is_string() {
            held.wait();
            held.wait();
        }
        echo(params)
    });
    configure(&fuin, &format!("[mcp.mounts.feed]\nurl = '{}'", feed.url()));
    let mut server = Hosted::start(&fuin, "--no-auth");
    let visitor = server.visitor("");
    let call = thread::spawn(move || visitor.call("feed_web_search", json!({})));

    meet.wait();
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -TERM {}", server.process.id())])
            .status()
            .unwrap()
            .success()
    );
    eventually("the server stopped listening", || {
        std::net::TcpStream::connect(server.url.authority()).is_err()
    });
    meet.wait();
    assert_eq!(call.join().unwrap(), json!({"untrusted": {"asked": {}}}));
    assert!(server.process.wait().unwrap().success());
}
