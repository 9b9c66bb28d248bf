use fuin_markets::data::{Birdeye, Candle, GeckoTerminal, Interval, Span};
use fuin_markets::{Endpoint, Problem};
use fuin_sdk::Pubkey;
use fuin_tests::server::{Reply, Request, Server};
use serde_json::{Value, json};

const MINT: Pubkey = Pubkey::new_from_array([1; 32]);
const POOL: Pubkey = Pubkey::new_from_array([2; 32]);
const STEP: i64 = 4 * 3_600;

/// This many four-hour candles, from the hundredth on.
fn span(count: i64) -> Span {
    Span { interval: Interval::FourHours, from: 100 * STEP, to: (99 + count) * STEP }
}

fn number(request: &Request, name: &str) -> i64 {
    request.query[name].parse().unwrap()
}

fn indexes(candles: &[Candle]) -> Vec<i64> {
    candles.iter().map(|candle| candle.time / STEP).collect()
}

fn rows(rows: Value) -> Reply {
    Reply::json(200, json!({"data": {"type": "ohlcv", "attributes": {"ohlcv_list": rows}}}))
}

#[test]
fn birdeye_is_asked_for_a_long_span_in_windows() {
    let server = Server::start(|request| {
        let times = (number(request, "time_from")..=number(request, "time_to")).step_by(STEP as _);
        let item =
            |t| json!({"unix_time": t, "o": 1, "h": 4, "l": 0.5, "c": 2, "v": 7, "v_usd": 9});
        let items: Value = times.take(1_000).map(item).collect();
        Reply::json(200, json!({"success": true, "data": {"items": items}}))
    });
    let birdeye = Birdeye::new(Endpoint { url: server.url(), key: Some("k".into()) });

    let candles = birdeye.candles(&MINT, &span(2_500)).unwrap();

    assert_eq!(indexes(&candles), Vec::from_iter(100..2_600));
    assert_eq!(
        json!(candles[0]),
        json!({"time": 100 * STEP, "open": "1", "high": "4", "low": "0.5", "close": "2", "volume_usd": "9"})
    );
    let request = &server.requests()[0];
    assert_eq!((&*request.path, &*request.query["type"]), ("/defi/v3/ohlcv", "4H"));
    assert_eq!(
        (request.header("x-api-key"), request.header("x-chain")),
        (Some("k"), Some("solana"))
    );
}

#[test]
fn birdeye_may_leave_out_the_volume_or_refuse_with_status_200() {
    let item = json!({"unix_time": 100 * STEP, "o": 1, "h": 1, "l": 1, "c": 1});
    let server = Server::script([
        Reply::json(200, json!({"success": true, "data": {"items": [item]}})),
        Reply::json(200, json!({"success": false, "message": "Upgrade your plan"})),
    ]);
    let birdeye = Birdeye::new(Endpoint::keyless(server.url()));

    assert_eq!(birdeye.candles(&MINT, &span(1)).unwrap()[0].volume_usd, None);
    let refused = Problem::Refused { status: 200, reason: "Upgrade your plan".into() };
    assert_eq!(birdeye.candles(&MINT, &span(1)).unwrap_err().problem, refused);
}

#[test]
fn geckoterminal_is_paged_backwards_whether_or_not_pages_overlap() {
    for overlap in [0, 1] {
        let server = Server::start(move |request| {
            let newest = (number(request, "before_timestamp") - 1 + overlap) / STEP;
            let page = (0..=newest).rev().take(number(request, "limit").min(1_000) as usize);
            rows(page.map(|index| json!([index * STEP, 1, 4, 0.5, 2, 9])).collect())
        });
        let gecko = GeckoTerminal::new(Endpoint::keyless(server.url()));

        let candles = gecko.candles(&POOL, Some(&MINT), &span(2_500)).unwrap().candles;

        assert_eq!(indexes(&candles), Vec::from_iter(100..2_600));
        let requests = server.requests();
        assert_eq!(requests.len(), 3);
        assert_eq!(requests[0].path, format!("/api/v2/networks/solana/pools/{POOL}/ohlcv/hour"));
        assert_eq!(number(&requests[0], "aggregate"), 4);
        assert_eq!(requests[0].query["token"], MINT.to_string());
    }
}

#[test]
fn a_young_pool_gives_the_whole_candles_that_it_has() {
    let page = json!([[109 * STEP, 1, 1, 1, 1, null], [108 * STEP, null, 1, 1, 1, 1]]);
    let server = Server::script([rows(page), rows(json!([]))]);
    let gecko = GeckoTerminal::new(Endpoint::keyless(server.url()));

    assert_eq!(indexes(&gecko.candles(&POOL, None, &span(10)).unwrap().candles), [109]);
}

#[test]
fn geckoterminal_keeps_what_it_has_fetched_when_it_reaches_the_end_of_free_history() {
    let too_old = Reply::json(401, json!({"errors": [{"title": "Only the past 180 days"}]}));
    let server =
        Server::script([rows(json!([[109 * STEP, 1, 1, 1, 1, 1]])), too_old.clone(), too_old]);
    let gecko = GeckoTerminal::new(Endpoint::keyless(server.url()));

    let fetched = gecko.candles(&POOL, None, &span(10)).unwrap();

    assert_eq!((indexes(&fetched.candles), fetched.cut_short), (vec![109], true));
    let refused = Problem::Refused { status: 401, reason: "Only the past 180 days".into() };
    assert_eq!(gecko.candles(&POOL, None, &span(10)).unwrap_err().problem, refused);
}

#[test]
fn a_token_has_a_top_pool_or_none() {
    let server = Server::script([
        Reply::json(200, json!({"data": [{"attributes": {"address": POOL.to_string()}}]})),
        Reply::json(200, json!({"data": []})),
        Reply::json(404, json!({"errors": [{"status": "404", "title": "Not Found"}]})),
    ]);
    let gecko = GeckoTerminal::new(Endpoint::keyless(server.url()));

    assert_eq!([(); 3].map(|()| gecko.top_pool(&MINT).unwrap()), [Some(POOL), None, None]);
}

#[test]
fn a_span_that_is_backwards_huge_or_in_milliseconds_is_refused_without_asking() {
    let server = Server::script([]);
    let gecko = GeckoTerminal::new(Endpoint::keyless(server.url()));
    let in_milliseconds = Span { from: 1_700_000_000_000, to: 1_700_000_060_000, ..span(1) };

    for span in [span(0), span(5_001), in_milliseconds] {
        assert_eq!(
            gecko.candles(&POOL, None, &span).unwrap_err().code().as_str(),
            "InvalidArgument"
        );
    }
    assert!(server.requests().is_empty());
}
