//! A load balancer in front of a validator, with everything wrong that can be.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
    thread::sleep,
    time::Duration,
};

use fuin_io::http::{Http, Method};
use fuin_sdk::chain::rpc;
use fuin_tests::{
    dice::Dice,
    server::{Reply, Server},
};
use serde_json::{Value, json};

/// Longer than a blockhash lasts, with finality on top.
const LAG_SLOTS: u64 = 230;

/// Passes a request on to the validator.
pub fn forwarder(url: &str) -> impl Fn(&Value) -> Value + Send + Sync + use<> {
    let (http, url) = (Http::default(), url.parse().unwrap());
    move |request| http.send(Method::POST, &url, |post| post.json(request)).unwrap().json().unwrap()
}

#[derive(Clone, Copy)]
enum Handling {
    Fair,
    /// Acknowledged every time and never passed on, so its blockhash runs out.
    Swallowed,
    /// It lands, but every question about it goes to a node stuck at this earlier slot.
    Hidden(u64),
}

struct State {
    dice: Dice,
    transactions: HashMap<String, Handling>,
    first_blockhash: Option<Value>,
    faults: BTreeMap<&'static str, u32>,
}

pub struct FaultyProxy {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

impl FaultyProxy {
    pub fn start(url: &str) -> Self {
        let state = State {
            dice: Dice::new(1),
            transactions: HashMap::new(),
            first_blockhash: None,
            faults: BTreeMap::new(),
        };
        let state = Arc::new(Mutex::new(state));
        let (shared, forward) = (state.clone(), forwarder(url));
        let server = Server::start(move |request| answer(&shared, &forward, &request.json()));
        Self { server, state }
    }

    /// How often each fault has happened.
    pub fn faults(&self) -> BTreeMap<&'static str, u32> {
        self.state.lock().unwrap().faults.clone()
    }
}

fn answer(state: &Mutex<State>, forward: &impl Fn(&Value) -> Value, request: &Value) -> Reply {
    let happens = |fault, percent| {
        let mut state = state.lock().unwrap();
        let now = state.dice.within(0..100) < percent;
        *state.faults.entry(fault).or_default() += u32::from(now);
        now
    };
    let reply = |key: &str, value: Value| {
        Reply::json(200, json!({ "jsonrpc": "2.0", "id": request["id"], key: value }))
    };
    let slot = || {
        let question = json!({ "jsonrpc": "2.0", "id": 0, "method": "getSlot", "params": [{ "commitment": "confirmed" }] });
        forward(&question)["result"].as_u64().unwrap()
    };
    let params = &request["params"];

    if happens("429", 4) {
        return Reply::text(429, "Too many requests");
    } else if happens("500", 4) {
        return Reply::text(500, "Internal error");
    } else if happens("delay", 5) {
        sleep(Duration::from_millis(700));
    }
    match request["method"].as_str().unwrap() {
        "sendTransaction" => {
            let signature =
                rpc::decode(params[0].as_str().unwrap()).unwrap().signatures[0].to_string();
            let known = state.lock().unwrap().transactions.get(&signature).copied();
            let handling = known.unwrap_or_else(|| match () {
                () if happens("swallowed", 8) => Handling::Swallowed,
                () if happens("hidden", 8) => Handling::Hidden(slot()),
                () => Handling::Fair,
            });
            state.lock().unwrap().transactions.insert(signature.clone(), handling);
            if matches!(handling, Handling::Swallowed) {
                return reply("result", json!(signature));
            }
        }
        "getSignatureStatuses" => {
            let known =
                state.lock().unwrap().transactions.get(params[0][0].as_str().unwrap()).copied();
            if let Some(Handling::Hidden(stuck)) = known
                && slot() < stuck + LAG_SLOTS
            {
                let unknown = vec![Value::Null; params[0].as_array().unwrap().len()];
                return reply("result", json!({ "context": { "slot": stuck }, "value": unknown }));
            }
        }
        "getLatestBlockhash" => {
            let fresh = forward(request)["result"].clone();
            let first = state.lock().unwrap().first_blockhash.get_or_insert(fresh).clone();
            if happens("old blockhash", 6) {
                return reply("result", first);
            }
        }
        "getMultipleAccounts" if happens("lagging read", 5) => {
            let message = "Minimum context slot has not been reached";
            return reply("error", json!({ "code": -32016, "message": message }));
        }
        _ => {}
    }
    let answered = forward(request);
    if happens("dropped reply", 8) { Reply::hang_up() } else { Reply::json(200, answered) }
}
