use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use fuin_io::http::{Http, Method, Response};
use fuin_payments::proxy::{Options, Proxy};
use fuin_tests::server::Reply;
use serde_json::{Value, json};

use crate::scene::Scene;
use crate::seller::Seller;

fn start(scene: &Scene, upstream: Option<String>) -> Proxy {
    scene.grant(5).sign();
    Proxy::start(&scene.session(scene.agent), Options { upstream, ..Options::default() }).unwrap()
}

fn post(url: &str, header: (&str, &str)) -> Response {
    let url = url.parse().unwrap();
    let send = Http::default()
        .send(Method::POST, &url, |it| it.header(header.0, header.1).json(&json!({"q": 1})));
    send.unwrap()
}

#[test]
fn a_client_pays_with_only_another_base_url() {
    let scene = Scene::new();
    let seller = Seller::new(&scene, |it| {
        it.collect(
            Reply::text(201, "made").header("x-job", "7").header("Fuin-Error", "VaultFrozen"),
        )
    });
    let proxy = start(&scene, Some(seller.url("v1/")));

    let url = format!("{}/{}/chat?x=a%20b", proxy.url, proxy.token());
    let replies = [(); 2].map(|()| post(&url, ("authorization", "Bearer theirs")));

    for reply in replies {
        assert_eq!(
            (reply.status.as_u16(), reply.header("x-job"), &*reply.text()),
            (201, Some("7"), "made")
        );
        assert_eq!(reply.header("fuin-error"), None, "a seller cannot pass for Fuin");
    }
    let paid = seller.server.requests().pop().unwrap();
    assert_eq!((&*paid.path, &*paid.query["x"], paid.json()), ("/v1/chat", "a b", json!({"q": 1})));
    assert_eq!(paid.header("authorization"), Some("Bearer theirs"));
    scene.assert_money("0.02", "0", "0.02");
}

#[test]
fn the_token_is_needed_and_never_reaches_the_seller() {
    let scene = Scene::new();
    let (seller, proxy) = (Seller::honest(&scene), start(&scene, None));
    let url = format!("{}/{}", proxy.url, seller.url("a"));

    assert_eq!(post(&url, ("authorization", "Bearer guess")).status, 401);
    assert!(seller.server.requests().is_empty());
    assert_eq!(post(&url, ("authorization", &format!("Bearer {}", proxy.token()))).text(), "goods");

    assert!(seller.server.requests().iter().all(|it| it.header("authorization").is_none()));
}

#[test]
fn a_refusal_is_a_402_with_its_cause_and_a_key_pays_once() {
    let scene = Scene::new();
    let (seller, proxy) = (Seller::honest(&scene), start(&scene, None));
    let url = |path| format!("{}/{}/{}", proxy.url, proxy.token(), seller.url(path));

    let dear = post(&url("?price=200000"), ("accept", "*/*"));
    assert_eq!((dear.status.as_u16(), dear.header("fuin-error")), (402, Some("PriceAboveMax")));
    let error = dear.json::<Value>().unwrap()["error"].take();
    assert_eq!(error["code"], "PriceAboveMax");
    assert!(error["message"].as_str().unwrap().ends_with("the proxy with a higher --max."));
    (0..2).for_each(|_| assert_eq!(post(&url("a"), ("idempotency-key", "k")).text(), "goods"));

    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn an_answer_is_passed_on_before_it_has_ended() {
    let scene = Scene::new();
    let endless = Reply::text(200, vec![b'x'; 100_000]).trickle(Duration::from_millis(50));
    let seller = Seller::new(&scene, move |visit| visit.collect(endless.clone()));
    let proxy = start(&scene, Some(seller.url("")));

    let url = format!("{}/{}/stream", proxy.url, proxy.token()).parse().unwrap();
    let mut reply = Http::default().stream(Method::GET, &url, |it| it).unwrap();

    let mut first = [0; 2];
    reply.body.read_exact(&mut first).unwrap();
    assert_eq!(&first, b"xx");
}

#[test]
fn any_header_but_a_per_attempt_one_makes_another_call() {
    let scene = Scene::new();
    let seller = Seller::new(&scene, |visit| match visit.earlier {
        0..3 => visit.collect(Reply::text(500, "oops")),
        _ => Reply::text(200, "late"),
    });
    let proxy = start(&scene, Some(seller.url("")));
    let url = format!("{}/{}/price", proxy.url, proxy.token());

    for header in [("x-symbol", "SOL"), ("x-symbol", "BTC"), ("x-request-id", "1")] {
        assert_eq!(post(&url, header).status, 500);
    }
    assert_eq!(post(&url, ("x-stainless-retry-count", "1")).text(), "late");

    assert_eq!(seller.distinct_payments(), 3);
    scene.assert_money("0.03", "0", "0.03");
}

#[test]
fn a_poller_that_paid_and_was_not_served_is_told_how_to_go_on() {
    let scene = Scene::new();
    let seller = Seller::new(&scene, |visit| match visit.earlier {
        0 => visit.collect(visit.ask_again()),
        _ => visit.collect(Reply::text(200, "goods")),
    });
    let proxy = start(&scene, Some(seller.url("")));
    let url = format!("{}/{}/price", proxy.url, proxy.token());
    let poll = || post(&url, ("x-request-id", "1"));

    for _ in 0..2 {
        let error = poll().json::<Value>().unwrap()["error"].take();
        assert_eq!(error["code"], "PaidButNotServed");
        assert!(error["message"].as_str().unwrap().contains("`Fuin-Again: true`"));
    }
    assert_eq!(post(&url, ("fuin-again", "false")).status, 400);
    scene.assert_money("0.01", "0", "0.01");

    assert_eq!(post(&url, ("fuin-again", "true")).text(), "goods");
    assert_eq!(poll().text(), "goods");
    scene.assert_money("0.03", "0", "0.03");
    assert!(seller.server.requests().iter().all(|it| it.header("fuin-again").is_none()));
}

#[test]
fn only_an_answer_that_is_given_again_is_marked_as_a_duplicate() {
    let scene = Scene::new();
    let seller = Seller::new(&scene, |visit| {
        visit.collect(Reply::text(200, "goods").header("Fuin-Duplicate", "theirs"))
    });
    let proxy = start(&scene, Some(seller.url("")));
    let url = format!("{}/{}/a", proxy.url, proxy.token());

    let [first, again] = [(); 2].map(|()| post(&url, ("idempotency-key", "k")));

    assert_eq!([&first, &again].map(|it| it.header("fuin-duplicate")), [None, Some("true")]);
}

/// Sends a request, and waits until its answer has arrived. Nothing is read.
fn ask_raw(proxy: &Proxy, method: &str) -> (TcpStream, String) {
    let mut client = TcpStream::connect(proxy.url.trim_start_matches("http://")).unwrap();
    let request = format!("{method} /{}/a HTTP/1.1\r\nhost: localhost\r\n\r\n", proxy.token());
    client.write_all(request.as_bytes()).unwrap();
    let mut bytes = [0; 8192];
    let count = client.peek(&mut bytes).unwrap();
    (client, String::from_utf8_lossy(&bytes[..count]).into())
}

#[test]
fn an_answer_is_given_again_only_to_a_client_that_left_it_unread() {
    let scene = Scene::new();
    let seller = Seller::honest(&scene);
    let proxy = start(&scene, Some(seller.url("")));

    let duplicates = [
        ("GET", false),
        ("GET", true),
        ("GET", true),
        ("HEAD", true),
        ("HEAD", true),
        // A client that resets every connection is not served one answer for ever.
        ("GET", false),
        ("GET", false),
        ("GET", false),
        ("GET", false),
    ]
    .map(|(method, reads)| {
        let (mut client, answer) = ask_raw(&proxy, method);
        assert_eq!(answer.ends_with("goods\r\n0\r\n\r\n"), method == "GET", "{answer}");
        if reads {
            client.read_exact(&mut vec![0; answer.len()]).unwrap();
        }
        answer.contains("fuin-duplicate")
    });

    assert_eq!(duplicates, [false, true, false, false, false, false, true, false, false]);
    assert_eq!(seller.distinct_payments(), 7);
}

#[test]
fn a_free_json_stream_is_not_held_back() {
    let scene = Scene::new();
    let (seen, wait) = std::sync::mpsc::channel::<()>();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = start(&scene, Some(format!("http://{}/", listener.local_addr().unwrap())));
    let watch = std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        assert!(stream.read(&mut [0; 8192]).unwrap() > 0);
        let head =
            "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ntransfer-encoding: chunked";
        write!(stream, "{head}\r\n\r\n2\r\n{{}}\r\n").unwrap();
        wait.recv().unwrap()
    });

    let url = format!("{}/{}/watch", proxy.url, proxy.token()).parse().unwrap();
    let mut first = [0; 2];
    let mut reply = Http::default().stream(Method::GET, &url, |it| it).unwrap();
    reply.body.read_exact(&mut first).unwrap();
    assert_eq!(&first, b"{}");
    seen.send(()).unwrap();
    watch.join().unwrap();
}

#[test]
fn an_answer_that_has_expired_is_refused_until_the_client_has_heard_that() {
    let scene = Scene::new();
    let seller = Seller::honest(&scene);
    let proxy = start(&scene, Some(seller.url("")));
    let url = format!("{}/{}/a", proxy.url, proxy.token());
    let refusal = |name| post(&url, ("fuin-request", name)).header("fuin-error").map(str::to_owned);

    assert_eq!(refusal("1"), None);
    post(&url, ("fuin-unread", "1"));
    scene.world.warp(2 * fuin_tests::world::DAY);
    assert_eq!(refusal("2").unwrap(), "AlreadyPaid");
    post(&url, ("fuin-unread", "2"));
    assert_eq!(refusal("3").unwrap(), "AlreadyPaid");
    scene.assert_money("0.01", "0", "0.01");

    assert_eq!(refusal("4"), None);
    scene.assert_money("0.02", "0", "0.02");
}

#[test]
fn a_client_can_say_that_an_answer_never_reached_its_caller() {
    let scene = Scene::new();
    let seller = Seller::honest(&scene);
    let proxy = start(&scene, Some(seller.url("")));
    let url = format!("{}/{}/a", proxy.url, proxy.token());
    let is_duplicate = |name| post(&url, ("fuin-request", name)).header("fuin-duplicate").is_some();
    let give_up = |name| assert_eq!(post(&url, ("fuin-unread", name)).status, 204);

    assert!(!is_duplicate("1"));
    give_up("1");
    assert!(is_duplicate("2"));
    give_up("1");
    give_up("unknown");
    assert!(!is_duplicate("3"));

    assert!(seller.server.requests().iter().all(|it| it.header("fuin-request").is_none()));
    scene.assert_money("0.02", "0", "0.02");
}

/// A seller that numbers its answers. The first meets the test at the barrier on arriving, and again
/// before it is given.
fn held_seller(scene: &Scene) -> (Seller, Arc<Barrier>) {
    let barrier = Arc::new(Barrier::new(2));
    let held = barrier.clone();
    let seller = Seller::new(scene, move |visit| {
        if visit.earlier == 0 {
            held.wait();
            held.wait();
        }
        visit.collect(Reply::text(200, format!("answer {}", visit.earlier)))
    });
    (seller, barrier)
}

fn ask(proxy: &Proxy) -> TcpStream {
    let mut stream = TcpStream::connect(proxy.url.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    let token = proxy.token();
    let request = format!("GET /{token}/a HTTP/1.1\r\nhost: proxy\r\nconnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

fn heard(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn identical_requests_side_by_side_each_get_their_own_answer() {
    let scene = Scene::new();
    let (seller, barrier) = held_seller(&scene);
    let proxy = start(&scene, Some(seller.url("")));

    let first = ask(&proxy);
    barrier.wait();
    assert!(heard(ask(&proxy)).contains("answer 1"));
    barrier.wait();
    assert!(heard(first).contains("answer 0"));

    scene.assert_money("0.02", "0", "0.02");
}

#[test]
fn one_retry_joins_the_call_whose_client_has_gone() {
    let scene = Scene::new();
    let (seller, barrier) = held_seller(&scene);
    let proxy = start(&scene, Some(seller.url("")));

    let first = ask(&proxy);
    barrier.wait();
    first.shutdown(Shutdown::Write).unwrap();
    assert_eq!(heard(first), "");
    let (sender, answers) = std::sync::mpsc::channel();
    for stream in [ask(&proxy), ask(&proxy)] {
        let sender = sender.clone();
        std::thread::spawn(move || sender.send(heard(stream)));
    }
    drop(sender);

    assert!(answers.recv().unwrap().contains("answer 1"));
    barrier.wait();
    let joined = answers.recv().unwrap();
    assert!(joined.contains("answer 0") && joined.contains("fuin-duplicate: true"), "{joined}");
    scene.assert_money("0.02", "0", "0.02");
}
