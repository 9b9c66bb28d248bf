//! A JSON-RPC node that says whatever a test tells it to.

use std::time::Duration;

use fuin_sdk::chain::rpc::Rpc;
use fuin_tests::server::{Reply, Server};
use serde_json::{Value, json};

pub fn node(answer: impl Fn(&str, &Value) -> Reply + Send + Sync + 'static) -> (Server, Rpc) {
    let server = Server::start(move |request| {
        let request = request.json();
        answer(request["method"].as_str().unwrap(), &request["params"])
    });
    let rpc = connect(&server);
    (server, rpc)
}

pub fn connect(server: &Server) -> Rpc {
    let url = format!("{}/?api-key=hunter2", server.url());
    Rpc::new(&url).unwrap().with_patience(Duration::from_secs(2))
}

pub fn result(value: Value) -> Reply {
    Reply::json(200, json!({ "jsonrpc": "2.0", "id": 0, "result": value }))
}

pub fn at_slot(slot: u64, value: Value) -> Reply {
    result(json!({ "context": { "slot": slot }, "value": value }))
}

pub fn error(code: i64, message: &str) -> Reply {
    let error = json!({ "code": code, "message": message });
    Reply::json(200, json!({ "jsonrpc": "2.0", "id": 0, "error": error }))
}

pub fn status(slot: u64, commitment: &str) -> Value {
    json!({ "slot": slot, "confirmations": 1, "status": { "Ok": null }, "err": null, "confirmationStatus": commitment })
}

/// The parameters of each call of `method` so far.
pub fn calls(server: &Server, method: &str) -> Vec<Value> {
    let requests = server.requests().into_iter().map(|request| request.json());
    requests.filter(|it| it["method"] == method).map(|it| it["params"].clone()).collect()
}
