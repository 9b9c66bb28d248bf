//! An outcome counts as delivered once its reply has been written, unless that turns out unread.

use std::{
    fmt,
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc, Barrier,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
};

use fuin_mcp::Tool;
use fuin_session::{Call, Session};
use fuin_tests::{
    cli::Cli,
    wire::{Wire, call, request},
};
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
    fuin: Cli,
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
        Self { fuin, session: in_process::session(&url, "2025-06-18"), url, gate }
    }

    fn post(&self, message: &Value) -> Value {
        post(&self.url, &[("mcp-session-id", &self.session)], message).json().unwrap_or_default()
    }

    fn ask_raw(&self, accept: &str) -> TcpStream {
        let mut client = TcpStream::connect(("127.0.0.1", self.url.port().unwrap())).unwrap();
        let (body, session) = (call(1, "buy", json!({})).to_string(), &self.session);
        let head = format!(
            "POST /mcp HTTP/1.1\r\nhost: localhost\r\naccept: {accept}\r\nmcp-session-id: {session}\r\n\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        client.write_all((head + &body).as_bytes()).unwrap();
        client
    }

    /// Lets the first call through, and returns what `ask` made of it.
    fn serve<T: Send>(&self, ask: impl FnOnce() -> T + Send) -> T {
        thread::scope(|scope| {
            let asking = scope.spawn(ask);
            self.gate.wait();
            self.gate.wait();
            asking.join().unwrap()
        })
    }

    fn is_repeat(&self, id: u64) -> bool {
        let reply = self.post(&call(id, "buy", json!({})));
        reply["result"]["structuredContent"]["is_repeat"].as_bool().unwrap()
    }

    /// The next identical call gets the lost outcome, and the ones after it are new.
    fn assert_delivered_once(&self) {
        assert_eq!([2, 3, 4].map(|id| self.is_repeat(id)), [true, false, false]);
    }
}

fn cancel(id: u64) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
}

#[test]
fn a_cancelled_call_is_not_delivered() {
    let shop = Shop::open();
    thread::scope(|scope| {
        let cancelled = scope.spawn(|| shop.post(&call(1, "buy", json!({}))));
        shop.gate.wait();
        shop.post(&cancel(1));
        assert_eq!(cancelled.join().unwrap(), Value::Null);
    });
    shop.gate.wait();
    shop.assert_delivered_once();
}

#[test]
fn a_call_whose_client_hung_up_is_not_delivered() {
    for accept in ["application/json", "text/event-stream"] {
        let shop = Shop::open();
        let mut client = shop.ask_raw(accept);
        shop.gate.wait();
        client.shutdown(Shutdown::Write).unwrap();
        // This returns once the server has noticed, and closed its end.
        client.read_to_end(&mut Vec::new()).unwrap();
        shop.gate.wait();
        shop.assert_delivered_once();
    }
}

#[test]
fn a_cancellation_that_crosses_its_reply_takes_back_that_delivery_and_no_other() {
    let shop = Shop::open();
    assert!(!shop.serve(|| shop.is_repeat(1)));
    shop.post(&cancel(1));
    shop.assert_delivered_once();

    // Of a call that was made anew since, of no call, and from another session.
    shop.post(&cancel(3));
    shop.post(&cancel(99));
    let other = in_process::session(&shop.url, "2025-06-18");
    post(&shop.url, &[("mcp-session-id", &other)], &cancel(4));
    assert!(!shop.is_repeat(5));
}

#[test]
fn a_client_that_closes_has_its_reply_only_if_it_read_it() {
    for accept in ["application/json", "text/event-stream"] {
        for reads in [false, true] {
            let shop = Shop::open();
            let (mut client, mut bytes) = (shop.serve(|| shop.ask_raw(accept)), [0; 4096]);
            let mut arrived = 0;
            crate::eventually("the reply arrives", || {
                arrived = client.peek(&mut bytes).unwrap();
                String::from_utf8_lossy(&bytes[..arrived]).contains("is_repeat")
            });
            if reads {
                client.read_exact(&mut bytes[..arrived]).unwrap();
            }
            drop(client);
            assert_eq!(shop.is_repeat(2), !reads, "{accept}");
        }
    }
}

#[test]
fn the_bridge_passes_on_a_cancellation_that_crosses_its_reply() {
    let shop = Shop::open();
    let mut bridge = shop.fuin.command(&format!("mcp --connect {}", shop.url));
    let mut wire = Wire::initialized(&mut bridge, "2025-06-18");
    shop.serve(|| wire.ask(call(1, "buy", json!({}))));
    wire.send(cancel(1));

    let mut is_repeat = |id| {
        wire.ask(call(id, "buy", json!({})))["result"]["structuredContent"]["is_repeat"].take()
    };
    assert_eq!([is_repeat(2), is_repeat(3)], [true, false]);
}

#[test]
fn a_client_that_cancels_every_call_it_has_read_gets_one_duplicate() {
    let shop = Shop::open();
    let ask = |id| {
        let is_repeat = shop.is_repeat(id);
        shop.post(&cancel(id));
        is_repeat
    };
    shop.serve(|| ask(1));
    assert_eq!([2, 3, 4, 5].map(ask), [true, false, false, false]);
}

#[test]
fn the_bridge_passes_on_a_doubt_as_a_doubt() {
    let shop = Shop::open();
    let mut bridge = shop.fuin.command(&format!("mcp --connect {}", shop.url));
    let mut wire = Wire::initialized(&mut bridge, "2025-06-18");
    let mut ask = |id| {
        let mut reply = wire.ask(call(id, "buy", json!({})));
        wire.send(cancel(id));
        reply["result"]["structuredContent"]["is_repeat"].take()
    };
    shop.serve(|| ask(1));
    assert_eq!([2, 3, 4].map(ask), [true, false, false]);
}

/// A link to `port` that takes the first outcome from the server, and goes down in place of passing
/// it on. Returns its own port, and whether it is down.
fn failing_link(port: u16) -> (u16, Arc<AtomicBool>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let link = (listener.local_addr().unwrap().port(), Arc::new(AtomicBool::new(false)));
    let (is_down, has_failed) = (link.1.clone(), Arc::new(AtomicBool::new(false)));
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut server = TcpStream::connect(("127.0.0.1", port)).unwrap();
            let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            let was_down = is_down.clone();
            thread::spawn(move || {
                while from.peek(&mut [0]).is_ok_and(|count| count > 0) && !was_down.load(SeqCst) {
                    let _ = io::copy(&mut (&mut from).take(1), &mut to);
                }
                from.shutdown(Shutdown::Both)
            });
            let (is_down, has_failed) = (is_down.clone(), has_failed.clone());
            thread::spawn(move || {
                let mut bytes = [0; 8192];
                while let Ok(count @ 1..) = server.read(&mut bytes) {
                    let is_outcome = String::from_utf8_lossy(&bytes[..count]).contains("Bought.");
                    if is_outcome && !has_failed.swap(true, SeqCst) {
                        is_down.store(true, SeqCst);
                        let _ = client.shutdown(Shutdown::Both);
                    }
                    let _ = client.write_all(&bytes[..count]);
                }
            });
        }
    });
    link
}

#[test]
fn the_bridge_reports_a_reply_that_its_own_link_lost_once_that_is_back() {
    let shop = Shop::open();
    let (port, is_down) = failing_link(shop.url.port().unwrap());
    let mut bridge = shop.fuin.command(&format!("mcp --connect http://127.0.0.1:{port}"));
    let mut wire = Wire::initialized(&mut bridge, "2025-06-18");
    let mut ask = |id| wire.ask(call(id, "buy", json!({})))["result"]["structuredContent"].take();

    assert_eq!(shop.serve(|| ask(1))["error"]["code"], "UpstreamFailed");
    assert!(ask(2)["error"]["message"].as_str().unwrap().contains("this call was not sent"));
    is_down.store(false, SeqCst);
    assert_eq!([3, 4].map(|id| ask(id)["is_repeat"].take()), [true, false]);
}

fn payer() -> Cli {
    let fuin = crate::sandbox();
    fuin.json("delegate issue --agent bot --budget 100USD --expires 30d");
    fuin
}

fn transfer(id: u64) -> Value {
    call(id, "transfer-spl", json!({"mint": "USDC", "destination": "shop", "amount": "1 USDC"}))
}

/// Whether the same transfer, made long after, gets the earlier outcome.
fn is_seen_through(fuin: &Cli, wire: &mut Wire, id: u64) -> bool {
    fuin.json("sandbox warp 1h");
    wire.ask(transfer(id))["result"]["structuredContent"]["duplicate"].as_bool().unwrap()
}

#[test]
fn a_cancellation_that_crosses_its_reply_on_stdio_pays_once() {
    let fuin = payer();
    let mut wire = Wire::initialized(&mut fuin.command("mcp --key bot"), "2025-06-18");
    wire.ask(transfer(1));
    wire.send(cancel(1));
    wire.ask(request(2, "ping", json!({})));

    assert!(is_seen_through(&fuin, &mut wire, 3));
    assert_eq!(crate::usdc(&fuin, "shop"), "1");
}

#[test]
fn a_habit_of_cancelling_is_remembered_from_one_server_to_the_next() {
    let fuin = payer();
    let duplicates = [(); 4].map(|()| {
        let mut wire = Wire::initialized(&mut fuin.command("mcp --key bot"), "2025-06-18");
        let is_duplicate = is_seen_through(&fuin, &mut wire, 1);
        wire.send(cancel(1));
        drop(wire.stdin.take());
        wire.server.wait().unwrap();
        is_duplicate
    });

    assert_eq!(duplicates, [false, true, false, false]);
    assert_eq!(crate::usdc(&fuin, "shop"), "3");
}

#[cfg(target_os = "linux")]
#[test]
fn a_client_that_exits_has_its_reply_only_if_it_read_it() {
    use std::{
        fs::File,
        os::{fd::OwnedFd, unix::net::UnixStream},
        process::Stdio,
    };

    use fuin_tests::wire::initialize;

    let pipe: fn() -> (OwnedFd, OwnedFd) =
        || io::pipe().map(|(a, b)| (a.into(), b.into())).unwrap();
    let socket = || UnixStream::pair().map(|(a, b)| (a.into(), b.into())).unwrap();
    let fuin = payer();
    for (connect, reads) in [(pipe, false), (pipe, true), (socket, false), (socket, true)] {
        fuin.json("sandbox warp 1h");
        let (ours, theirs) = connect();
        let mut server =
            fuin.command("mcp --key bot").stdin(Stdio::piped()).stdout(theirs).spawn().unwrap();
        let (mut input, output) = (server.stdin.take().unwrap(), File::from(ours));
        let read_to = |last: u8| {
            let mut byte = [0];
            while byte != [last] {
                (&output).read_exact(&mut byte).unwrap();
            }
        };
        writeln!(input, "{}", initialize("2025-06-18")).unwrap();
        read_to(b'\n');
        writeln!(input, "{}", transfer(1)).unwrap();
        read_to(if reads { b'\n' } else { b'{' });
        drop((output, input));
        server.wait().unwrap();

        let mut wire = Wire::initialized(&mut fuin.command("mcp --key bot"), "2025-06-18");
        assert_eq!(is_seen_through(&fuin, &mut wire, 1), !reads);
        drop(wire.stdin.take());
        wire.server.wait().unwrap();
    }
    assert_eq!(crate::usdc(&fuin, "shop"), "6");
}
