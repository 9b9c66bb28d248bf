use std::time::Duration;

use fuin_io::http::{Http, HttpError, Limits, Method, Url, host};
use fuin_tests::server::{Reply, Server};

fn url(server: &Server) -> Url {
    format!("{}/v1/SECRET?key=SECRET", server.url()).parse().unwrap()
}

#[test]
fn a_reply_comes_back_whole_whatever_its_status() {
    let server = Server::script([Reply::text(402, "pay").header("price", "5")]);

    let reply = Http::default().send(Method::POST, &url(&server), |it| it.body("hi")).unwrap();

    assert_eq!((reply.status.as_u16(), reply.header("price")), (402, Some("5")));
    assert_eq!(reply.text(), "pay");
    assert_eq!(server.requests()[0].body, b"hi");
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Server::script([]);
    let server = Server::script([Reply::text(307, "").header("location", elsewhere.url())]);

    assert_eq!(Http::default().get(&url(&server)).unwrap().status, 307);
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_body_over_the_limit_is_refused_whether_or_not_its_length_is_given() {
    let body = |bytes| Reply::text(200, vec![b'x'; bytes]);
    let server = Server::script([body(8), body(9), body(9).trickle(Duration::ZERO)]);
    let (http, url) = (Http::new(Limits { body_bytes: 8, ..Limits::default() }), url(&server));

    assert_eq!(http.get(&url).unwrap().body.len(), 8);
    for _ in 0..2 {
        assert_eq!(http.get(&url).unwrap_err(), HttpError::TooLarge { host: host(&url), limit: 8 });
    }
}

#[test]
fn the_time_limit_covers_a_body_that_trickles() {
    let slow = Reply::text(200, vec![b'x'; 1000]).trickle(Duration::from_millis(20));
    let server = Server::script([slow]);
    let (time, url) = (Duration::from_millis(200), url(&server));

    let error = Http::new(Limits { time, ..Limits::default() }).get(&url).unwrap_err();

    assert_eq!(error, HttpError::TimedOut { host: host(&url), after: time });
}

#[test]
fn errors_name_the_host_and_nothing_that_could_be_a_key() {
    let server = Server::script([Reply::hang_up()]);
    let (http, mut url) = (Http::default(), url(&server));
    url.set_password(Some("SECRET")).unwrap();

    let broken = http.get(&url).unwrap_err();
    let unsent = http.send(Method::GET, &url, |it| it.header("key", "SECRET\n")).unwrap_err();

    assert!(matches!(&broken, HttpError::Interrupted { host: name, .. } if *name == host(&url)));
    assert!(matches!(unsent, HttpError::Unsent { .. }));
    assert!(!format!("{broken} {broken:?} {unsent} {unsent:?}").contains("SECRET"));
}

#[test]
fn a_stream_may_outlast_the_limits_but_may_not_fall_silent() {
    let body = |pause| Reply::text(200, vec![b'x'; 30]).trickle(Duration::from_millis(pause));
    let server = Server::script([body(50), body(60_000)]);
    let (time, url) = (Duration::from_secs(1), url(&server));
    let http = Http::new(Limits { time, body_bytes: 8 });
    let read = || std::io::read_to_string(http.stream(Method::GET, &url, |it| it).unwrap().body);

    assert_eq!(read().unwrap(), "x".repeat(30));
    let silent = read().unwrap_err().downcast::<HttpError>().unwrap();
    assert_eq!(silent, HttpError::TimedOut { host: host(&url), after: time });
}

#[tokio::test(flavor = "current_thread")]
async fn a_client_is_made_called_and_dropped_inside_a_runtime() {
    let server = Server::script([Reply::text(200, "hello")]);
    assert_eq!(Http::default().get(&url(&server)).unwrap().text(), "hello");
}
