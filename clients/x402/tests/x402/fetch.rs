//! Every name here is answered by an injected resolver, and every address is a server of the test's.

use std::io::Read;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use fuin_io::http::{HttpError, Limits};
use fuin_tests::server::{Reply, Server};
use fuin_x402::{AddressFilter, Challenge, Error, Fetched, Fetcher, Request};
use serde_json::json;

use crate::{base_offer, v2};

fn fetcher(loopback: bool, hosts: &[&str]) -> Fetcher {
    let hosts = hosts.iter().map(|host| host.to_string()).collect();
    Fetcher::new(AddressFilter { loopback, hosts })
        .with_resolver(|_| Ok(vec![Ipv4Addr::LOCALHOST.into()]))
}

fn named(server: &Server, name: &str) -> String {
    server.url().replace("127.0.0.1", name)
}

fn get(fetcher: &mut Fetcher, url: &str) -> Result<Fetched, Error> {
    fetcher.fetch(Request::new("get", url)?)
}

fn body(mut fetched: Fetched) -> Result<Vec<u8>, Error> {
    let (mut whole, mut buffer) = (Vec::new(), [0; 64]);
    while let count @ 1.. = fetched.read(&mut buffer)? {
        whole.extend_from_slice(&buffer[..count]);
    }
    Ok(whole)
}

fn open_server() -> Server {
    Server::start(|_| Reply::text(200, "hello"))
}

fn redirect(status: u16, to: String) -> Server {
    Server::start(move |_| Reply::text(status, "").header("location", &to))
}

#[test]
fn loopback_is_refused_however_it_is_written() {
    let server = open_server();
    for host in ["127.0.0.1", "127.1", "0x7f000001", "2130706433", "[::ffff:7f00:1]", "shop.test"] {
        let refusal = get(&mut fetcher(false, &[]), &named(&server, host)).unwrap_err();
        assert_eq!(refusal.code().as_str(), "AddressRefused", "{host}");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn the_sandbox_and_the_operator_can_each_allow_loopback() {
    let server = open_server();
    for mut fetcher in [fetcher(true, &[]), fetcher(false, &["shop.test"])] {
        assert_eq!(
            body(get(&mut fetcher, &named(&server, "shop.test")).unwrap()).unwrap(),
            b"hello"
        );
    }
}

#[test]
fn an_allowed_host_cannot_redirect_to_one_that_is_not() {
    let inner = open_server();
    for target in [inner.url(), named(&inner, "inner.test")] {
        let shop = redirect(302, target);
        let refusal = get(&mut fetcher(false, &["shop.test"]), &named(&shop, "shop.test"));
        assert_eq!(refusal.unwrap_err().code().as_str(), "AddressRefused");
    }
    assert!(inner.requests().is_empty());
}

#[test]
fn a_name_is_resolved_once_so_a_second_answer_cannot_differ() {
    let (server, lookups) = (open_server(), Arc::new(AtomicUsize::new(0)));
    let counted = lookups.clone();
    let mut fetcher = fetcher(true, &[]).with_resolver(move |_| {
        counted.fetch_add(1, Ordering::Relaxed);
        Ok(vec![Ipv4Addr::LOCALHOST.into()])
    });

    for _ in 0..2 {
        get(&mut fetcher, &named(&server, "shop.test")).unwrap();
    }
    assert_eq!((lookups.load(Ordering::Relaxed), server.requests().len()), (1, 2));
}

#[test]
fn a_redirect_to_another_origin_carries_the_body_but_no_credential_or_payment() {
    let other = open_server();
    let shop = redirect(307, other.url());
    let challenge = Challenge::from_json(v2(base_offer())).unwrap();
    let payment = challenge.payment(&challenge.offers[0], json!("signed"));
    let request = Request::new("POST", &shop.url()).unwrap().header("X-Api-Key", "mine").unwrap();
    let mut fetcher = fetcher(true, &[]);

    let paid =
        fetcher.send(request.body(b"hi".into(), "text/plain").unwrap(), Some(payment.header()));
    fetcher.follow(paid.unwrap()).unwrap();

    let (first, second) = (&shop.requests()[0], &other.requests()[0]);
    assert!(first.header("x-api-key").and(first.header("payment-signature")).is_some());
    assert!(second.header("x-api-key").or(second.header("payment-signature")).is_none());
    assert_eq!((&*second.method, &*second.body), ("POST", &b"hi"[..]));
}

#[test]
fn redirects_must_end_and_stay_on_http() {
    for (location, requests) in [("/again", 6), ("ftp://127.0.0.1/", 1)] {
        let shop = redirect(302, location.into());
        let refusal = get(&mut fetcher(true, &[]), &shop.url()).unwrap_err();
        assert_eq!((refusal.code().as_str(), shop.requests().len()), ("RedirectRefused", requests));
    }
}

#[test]
fn a_large_or_silent_body_is_cut_off() {
    let endless = Reply::text(200, [b'x'; 101]).trickle(Duration::ZERO);
    let silent = Reply::text(200, "x").trickle(Duration::from_secs(60));
    let server = Server::script([Reply::text(200, [b'x'; 101]), endless, silent]);
    let limits = Limits { time: Duration::from_secs(2), body_bytes: 100 };
    let mut fetcher = fetcher(true, &[]).with_limits(limits);
    let mut refusal = || get(&mut fetcher, &server.url()).and_then(body).unwrap_err();

    assert_eq!(refusal().code().as_str(), "ResponseTooLarge");
    assert_eq!(refusal().code().as_str(), "ResponseTooLarge");
    assert!(matches!(refusal(), Error::Http(HttpError::TimedOut { .. })));
}

#[test]
fn a_seller_is_waited_for_as_long_as_its_terms_say() {
    let server = Server::start(|_| Reply::text(200, "x").trickle(Duration::from_millis(200)));
    let limits = Limits { time: Duration::from_millis(1), body_bytes: 100 };
    let mut fetcher = fetcher(true, &[]).with_limits(limits);

    fetcher.wait_at_least(Duration::from_secs(60));

    assert_eq!(get(&mut fetcher, &server.url()).and_then(body).unwrap(), b"x");
}

#[test]
fn a_compressed_body_is_decompressed_within_the_limit() {
    let gzip = |bytes: &[u8]| {
        let mut packed = Vec::new();
        flate2::read::GzEncoder::new(bytes, Default::default()).read_to_end(&mut packed).unwrap();
        Reply::text(200, packed).header("content-encoding", "GZIP")
    };
    let server = Server::script([gzip(b"hello"), gzip(&[0; 1_001])]);
    let limits = Limits { body_bytes: 1_000, ..Limits::default() };
    let mut fetcher = fetcher(true, &[]).with_limits(limits);

    let small = get(&mut fetcher, &server.url()).unwrap();
    assert_eq!(small.header("content-encoding").or(small.header("content-length")), None);
    assert_eq!(body(small).unwrap(), b"hello");
    let large = get(&mut fetcher, &server.url()).and_then(body);
    assert_eq!(large.unwrap_err().code().as_str(), "ResponseTooLarge");
}

#[test]
fn a_request_cannot_choose_its_own_transport_or_payment() {
    let request = || Request::new("GET", "https://shop.example/").unwrap();
    for refused in [
        Request::new("CONNECT", "https://shop.example/"),
        Request::new("GET", "file:///notes.txt"),
        Request::new("GET", "https://me:word@shop.example/"),
        Request::new("GET", "shop.example"),
        request().header("Host", "other.example"),
        request().header("X-PAYMENT", "e30="),
        request().header("X-Note", "one\r\nX-Other: two"),
        request().body(vec![1], "text/plain"),
    ] {
        assert_eq!(refused.unwrap_err().code().as_str(), "InvalidRequest");
    }
}

/// The proxy variables belong to a process, so this test runs itself again with one set.
#[test]
fn a_proxy_carries_public_names_that_do_not_resolve_here() {
    if std::env::var_os("BEHIND_TEST_PROXY").is_none() {
        let proxy = open_server();
        let again = std::process::Command::new(std::env::current_exe().unwrap())
            .arg("a_proxy_carries_public_names")
            .env_clear()
            .envs([("BEHIND_TEST_PROXY", "1"), ("HTTP_PROXY", &proxy.url())])
            .env("NO_PROXY", "direct.test")
            .output()
            .unwrap();
        assert!(again.status.success(), "{}", String::from_utf8_lossy(&again.stdout));
        let requests = proxy.requests();
        let hosts: Vec<_> = requests.iter().map(|request| request.header("host")).collect();
        return assert_eq!(hosts, [Some("shop.test")]);
    }
    let mut fetcher = fetcher(false, &[]).with_resolver(|_| Ok(vec![]));

    let fetched = get(&mut fetcher, "http://shop.test/").unwrap();
    assert_eq!(
        fetcher.require_authentic(&fetched).unwrap_err().code().as_str(),
        "UnsupportedPaymentTerms"
    );
    assert_eq!(
        get(&mut fetcher, "http://db.internal/").unwrap_err().code().as_str(),
        "AddressRefused"
    );
    let direct = get(&mut fetcher, "http://direct.test/").unwrap_err();
    assert!(direct.to_string().contains("does not resolve"), "{direct}");
}
