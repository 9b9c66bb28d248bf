//! What every data client does when its service misbehaves.

use std::time::{SystemTime, UNIX_EPOCH};

use fuin_markets::data::{Birdeye, DexScreener, GeckoTerminal, Interval, JupiterTokens, Span};
use fuin_markets::{Endpoint, Problem, ServiceError};
use fuin_sdk::Pubkey;
use fuin_tests::server::{Reply, Server};
use serde_json::{Value, json};

const KEY: &str = "s3cret-key";
const SPAN: Span = Span { interval: Interval::Hour, from: 0, to: 3_600 };

/// Asks one question, and counts the things in the answer.
type Ask = fn(Endpoint) -> Result<usize, ServiceError>;

/// Each client, with its service's way of saying "nothing found".
fn clients() -> [(Ask, Value); 4] {
    const ANY: Pubkey = Pubkey::new_from_array([7; 32]);
    [
        (|at| Ok(JupiterTokens::new(at).search("JUP")?.len()), json!([])),
        (|at| Ok(DexScreener::new(at).market("solana", "abc")?.iter().count()), json!([])),
        (
            |at| Ok(Birdeye::new(at).candles(&ANY, &SPAN)?.len()),
            json!({"success": true, "data": {"items": []}}),
        ),
        (
            |at| Ok(GeckoTerminal::new(at).candles(&ANY, None, &SPAN)?.candles.len()),
            json!({"data": {"attributes": {"ohlcv_list": []}}}),
        ),
    ]
}

fn answer(ask: Ask, replies: impl IntoIterator<Item = Reply>) -> Result<usize, Problem> {
    let server = Server::script(replies);
    ask(Endpoint { url: server.url(), key: Some(KEY.to_owned()) }).map_err(|error| error.problem)
}

fn busy(seconds: u64) -> Reply {
    Reply::text(429, "Too many requests").header("retry-after", seconds.to_string())
}

#[test]
fn an_empty_reply_is_no_error() {
    for (ask, empty) in clients() {
        assert_eq!(answer(ask, [Reply::json(200, empty)]), Ok(0));
    }
}

#[test]
fn a_short_rate_limit_is_waited_out_once() {
    for (ask, empty) in clients() {
        let empty = Reply::json(200, empty);
        assert_eq!(answer(ask, [busy(0), empty.clone()]), Ok(0));
        let limited = Problem::RateLimited { wait_seconds: Some(0) };
        assert_eq!(answer(ask, [busy(0), busy(0), empty]), Err(limited));
    }
}

#[test]
fn a_long_rate_limit_is_reported_with_its_wait() {
    for (ask, _) in clients() {
        assert_eq!(answer(ask, [busy(40)]), Err(Problem::RateLimited { wait_seconds: Some(40) }));
    }
    let later = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 600;
    let reset = Reply::text(429, "").header("x-ratelimit-reset", later.to_string());
    let problem = answer(clients()[0].0, [reset]).unwrap_err();
    assert!(matches!(problem, Problem::RateLimited { wait_seconds: Some(500..=600) }));
}

#[test]
fn a_malformed_reply_is_never_taken_for_an_empty_one() {
    for (ask, _) in clients() {
        for body in ["", "<html>Just a moment</html>", r#"[{"id":"#, r#"{"other":1}"#, "[7]"] {
            let answer = answer(ask, [Reply::text(200, body)]);
            assert!(matches!(answer, Err(Problem::Malformed(_))), "{body}: {answer:?}");
        }
    }
}

#[test]
fn a_refusal_keeps_its_reason_but_not_our_key_or_terminal_controls() {
    for (ask, _) in clients() {
        let reply = Reply::json(401, json!({"message": format!("\u{1b}[2JBad key {KEY}")}));
        let reason = "[2JBad key [key]".to_owned();
        assert_eq!(answer(ask, [reply]), Err(Problem::Refused { status: 401, reason }));
    }
}

#[test]
fn a_url_without_its_scheme_is_named_as_the_fault() {
    for (ask, _) in clients() {
        assert_eq!(
            ask(Endpoint::keyless("no-scheme")).unwrap_err().code().as_str(),
            "InvalidConfig"
        );
    }
}
