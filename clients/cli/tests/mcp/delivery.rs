//! An outcome counts as delivered only once its reply has been written to a client that wants it.

use std::{
    fmt,
    io::{Read, Write},
    net::{Shutdown, TcpStream},
    sync::{
        Arc, Barrier,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
};

use fuin_mcp::Tool;
use fuin_session::{Call, Session};
use fuin_tests::{cli::Cli, wire::call};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::in_process::{self, post};

#[derive(Deserialize, JsonSchema)]
struct NoArgs {}

#[derive(Serialize, JsonSchema)]
struct Bought {
    is_repeat: bool,
}

impl fmt::Display for Bought {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Bought.")
    }
}

/// Hosts a tool whose first call meets the test at the gate twice: on starting, and to finish.
struct Shop {
    _fuin: Cli,
    url: in_process::Url,
    session: String,
    gate: Arc<Barrier>,
}

impl Shop {
    fn open() -> Self {
        let (fuin, gate) = (crate::sandbox(), Arc::new(Barrier::new(2)));
        let (inside, is_first) = (gate.clone(), AtomicBool::new(true));
        let buy = Tool::spend("buy", "Buys.", move |session: &Session, NoArgs {}| {
            let ticket = session.ticket(Call::new("buy", &()).without_duplicate_minute(), None)?;
            if is_first.swap(false, SeqCst) {
                inside.wait();
                inside.wait();
            }
            let is_repeat = ticket.is_repeat();
            ticket.finish();
            Ok(Bought { is_repeat })
        });
        let url = in_process::host(&fuin, fuin_mcp::Toolset::new("shop", "Sells.", vec![buy]));
        Self { _fuin: fuin, session: in_process::session(&url, "2025-06-18"), url, gate }
    }

    fn post(&self, message: &Value) -> Value {
        post(&self.url, &[("mcp-session-id", &self.session)], message).json().unwrap_or_default()
    }

    /// The next identical call gets the lost outcome, and the ones after it are new.
    fn assert_delivered_once(&self) {
        let repeats = [2, 3, 4].map(|id| {
            self.post(&call(id, "buy", json!({})))["result"]["structuredContent"]["is_repeat"]
                .take()
        });
        assert_eq!(repeats, [true, false, false]);
    }
}

#[test]
fn a_cancelled_call_is_not_delivered() {
    let shop = Shop::open();
    thread::scope(|scope| {
        let cancelled = scope.spawn(|| shop.post(&call(1, "buy", json!({}))));
        shop.gate.wait();
        let params = json!({"requestId": 1});
        shop.post(
            &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}),
        );
        assert_eq!(cancelled.join().unwrap(), Value::Null);
    });
    shop.gate.wait();
    shop.assert_delivered_once();
}

#[test]
fn a_call_whose_client_hung_up_is_not_delivered() {
    for accept in ["application/json", "text/event-stream"] {
        let shop = Shop::open();
        let mut client = TcpStream::connect(("127.0.0.1", shop.url.port().unwrap())).unwrap();
        let (body, session) = (call(1, "buy", json!({})).to_string(), &shop.session);
        let head = format!(
            "POST /mcp HTTP/1.1\r\nhost: localhost\r\naccept: {accept}\r\nmcp-session-id: {session}\r\n\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        client.write_all((head + &body).as_bytes()).unwrap();
        shop.gate.wait();
        client.shutdown(Shutdown::Write).unwrap();
        // This returns once the server has noticed, and closed its end.
        client.read_to_end(&mut Vec::new()).unwrap();
        shop.gate.wait();
        shop.assert_delivered_once();
    }
}
