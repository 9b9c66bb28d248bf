//! Tools that ask the human first, or report progress, over each transport and revision.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::SeqCst},
    },
    thread,
};

use fuin_mcp::{Admission, Client, HttpServer, Tool, Toolbox, Toolset};
use fuin_session::{Home, Key, Session};
use fuin_tests::{cli::Cli, hosted::Visitor};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{VERSIONS, sandbox};

#[derive(Deserialize, Serialize, JsonSchema)]
struct Count {
    count: u32,
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.count.fmt(f)
    }
}

struct Counter {
    fuin: Cli,
    total: Arc<AtomicU32>,
}

impl Counter {
    fn new() -> Self {
        Self { fuin: fuin_tests::cli!(), total: Arc::default() }
    }

    fn toolbox(&self) -> Toolbox {
        let total = self.total.clone();
        let add = Tool::write("add", "Adds.", move |_: &Session, Count { count }| {
            Ok(Count { count: total.fetch_add(count, SeqCst) + count })
        });
        let add = add.confirm(|_, args: &Count| Ok(format!("Add {args}?")));
        let walk = Tool::read("walk", "Takes steps.", |session: &Session, Count { count }| {
            (1..=count).for_each(|step| {
                session.progress(step.into(), Some(count.into()), format!("step {step}"))
            });
            Ok(Count { count })
        });
        let session = Session::open(Home::at(self.fuin.home()), Some("sandbox"))
            .unwrap()
            .with_agent(Key::generate());
        Toolbox::with_toolsets(session, vec![Toolset::new("counter", "Counts.", vec![add, walk])])
            .unwrap()
    }

    fn serve(&self) -> Visitor {
        let server =
            HttpServer::bind(self.toolbox(), ([127, 0, 0, 1], 0).into(), Admission::Anyone)
                .unwrap();
        let visitor = Visitor::new(server.url().clone(), "");
        thread::spawn(move || server.serve_until(std::future::pending()));
        visitor
    }
}

#[test]
fn only_a_yes_from_the_human_runs_the_tool() {
    for version in VERSIONS {
        let counter = Counter::new();
        let bridge = format!("mcp --connect {}", counter.serve().url);
        for (consent, code, total) in [
            (None, Some("ConfirmationRequired"), 0),
            (Some(false), Some("NotConfirmed"), 0),
            (Some(true), None, 3),
        ] {
            let mut client =
                Client::spawn_with(&mut counter.fuin.command(&bridge), version, consent).unwrap();
            let outcome = client.call("add", json!({"count": 3})).unwrap();
            assert_eq!(
                (outcome.code(), counter.total.load(SeqCst)),
                (code, total),
                "{version:?} {outcome:?}"
            );
            assert_eq!(client.questions, Vec::from_iter(consent.map(|_| "Add 3?")));
        }
    }
}

#[test]
fn a_confirmation_is_good_for_one_call_with_the_same_arguments() {
    let counter = Counter::new();
    let visitor = counter.serve();
    let ask = || {
        visitor.request("tools/call", json!({"name": "add", "arguments": {"count": 3}}))["result"]["requestState"].take()
    };
    let retry = |count: u32, state: &Value| {
        let yes = json!({"confirm": {"action": "accept", "content": {"confirm": true}}});
        let call = json!({"name": "add", "arguments": {"count": count}, "inputResponses": yes, "requestState": state});
        visitor.request("tools/call", call)["result"]["structuredContent"].take()
    };

    assert_eq!(retry(3, &json!("made up"))["error"]["code"], "StaleConfirmation");
    assert_eq!(retry(5000, &ask())["error"]["code"], "StaleConfirmation");
    let state = ask();
    assert_eq!(retry(3, &state)["count"], 3);
    assert_eq!(retry(3, &state)["error"]["code"], "StaleConfirmation");
    assert_eq!(counter.total.load(SeqCst), 3);
}

#[test]
fn a_call_in_process_has_no_human_to_ask() {
    let counter = Counter::new();
    assert_eq!(
        counter.toolbox().call("add", json!({"count": 3})).code(),
        Some("ConfirmationRequired")
    );
    assert_eq!(counter.total.load(SeqCst), 0);
}

#[test]
fn progress_crosses_http_and_the_bridge() {
    let counter = Counter::new();
    let bridge = format!("mcp --connect {}", counter.serve().url);
    for version in VERSIONS {
        let mut client =
            Client::spawn_with(&mut counter.fuin.command(&bridge), version, None).unwrap();
        assert_eq!(client.call("walk", json!({"count": 3})).unwrap().text, "[sandbox] 3");
        assert_eq!(client.progress, ["step 1", "step 2", "step 3"], "{version:?}");
    }
}

#[test]
fn an_older_client_on_stdio_is_asked_during_the_call() {
    let fuin = sandbox();
    fuin.json("sandbox fund bot 1000USDC");
    let basket = fuin.field("dtf launch ONE SOL=100% --key bot", "address");
    let heir = fuin.field("key new heir", "address");
    for (consent, code, pending) in [
        (None, Some("ConfirmationRequired"), None),
        (Some(false), Some("NotConfirmed"), None),
        (Some(true), None, Some(&*heir)),
    ] {
        let mut command = fuin.command("mcp --key bot --tools dtf --writes all");
        let mut client = Client::spawn_with(&mut command, crate::WITH_SESSION, consent).unwrap();
        assert_eq!(
            client
                .call("transfer_admin", json!({"vault": basket, "newAdmin": heir}))
                .unwrap()
                .code(),
            code
        );
        assert_eq!(fuin.json("dtf show ONE")["pendingAdmin"].as_str(), pending);
    }
}
