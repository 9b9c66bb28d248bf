use fuin_markets::Endpoint;
use fuin_markets::data::{DexScreener, Figure, JupiterTokens, Token, TokenMarket};
use fuin_sdk::Pubkey;
use fuin_tests::server::{Reply, Server};
use serde_json::{Value, json};

fn text(figure: &Option<Figure>) -> Option<&str> {
    figure.as_ref().map(Figure::as_str)
}

fn mint(byte: u8) -> Pubkey {
    [byte; 32].into()
}

fn search(tokens: Value) -> Vec<Token> {
    let server = Server::script([Reply::json(200, tokens)]);
    JupiterTokens::new(Endpoint::keyless(server.url())).search("usdc").unwrap()
}

fn market(address: &str, reply: Reply) -> Option<TokenMarket> {
    let server = Server::script([reply]);
    let found = DexScreener::new(Endpoint::keyless(server.url())).market("base", address).unwrap();
    assert_eq!(server.requests()[0].path, format!("/token-pairs/v1/base/{address}"));
    found
}

fn pair(base: &str, quote: &str, liquidity: u64) -> Value {
    json!({
        "chainId": "base", "dexId": "uniswap", "pairAddress": format!("{base}{quote}{liquidity}"),
        "baseToken": {"address": base, "name": "Base", "symbol": "B"},
        "quoteToken": {"address": quote, "name": "Quote", "symbol": "Q"},
        "priceUsd": "2500.50", "priceNative": "1000.2",
        "txns": {"h1": {"buys": 3, "sells": 0}}, "volume": {"h24": 812.25},
        "priceChange": {"h24": -1.5}, "liquidity": {"usd": liquidity, "base": 1, "quote": 2},
    })
}

#[test]
fn a_search_sends_its_text_as_text_and_keeps_every_digit() {
    let body = r#"[{"id":"11111111111111111111111111111111","symbol":"A&B","decimals":6,"usdPrice":0.10000000000000000001}]"#;
    let server = Server::script([Reply::text(200, body)]);
    let endpoint = Endpoint { url: format!("{}/proxy/", server.url()), key: Some("k".into()) };

    let tokens = JupiterTokens::new(endpoint).search(" A&B=#1 ").unwrap();

    let request = &server.requests()[0];
    assert_eq!(request.path, "/proxy/tokens/v2/search");
    assert_eq!((&*request.query["query"], request.header("x-api-key")), ("A&B=#1", Some("k")));
    assert_eq!(text(&tokens[0].usd_price), Some("0.10000000000000000001"));
}

#[test]
fn verified_tokens_come_first_and_missing_fields_are_tolerated() {
    let tokens = search(json!([
        {"id": mint(1).to_string()},
        {"id": mint(2).to_string(), "isVerified": null, "usdPrice": null, "audit": {"isSus": null}},
        {"id": mint(3).to_string(), "isVerified": true, "audit": {"devMints": 1}},
    ]));

    let seen: Vec<_> = tokens.iter().map(|token| (token.mint, token.is_suspicious())).collect();
    assert_eq!(seen, [(mint(3), false), (mint(1), false), (mint(2), true)]);
}

#[test]
fn look_alike_symbols_are_found() {
    let symbols = ["USDC", "usdc", "$USDC", "U5DC", "USD\u{421}", "US\u{200b}DC", "USDT", "USDCe"];
    let tokens = search(
        (0..)
            .zip(symbols)
            .map(|(index, it)| json!({"id": mint(index).to_string(), "symbol": it}))
            .collect(),
    );

    let alike: Vec<_> = tokens.iter().map(|token| token.looks_like(&tokens[0])).collect();
    assert_eq!(alike, [false, true, true, true, true, true, false, false]);
}

#[test]
fn the_deepest_pool_that_holds_the_token_gives_its_market() {
    let pairs = json!([pair("0xAB", "q", 9), pair("0xAB", "q", 100), pair("x", "y", 5_000)]);

    let market = market("0xab", Reply::json(200, pairs)).unwrap();

    assert_eq!((market.pair.as_deref(), market.stale), (Some("0xABq100"), false));
    assert_eq!(text(&market.price_usd), Some("2500.50"));
    assert_eq!(text(&market.price_change_24h_pct), Some("-1.5"));
}

#[test]
fn a_token_on_the_quote_side_is_not_given_the_other_tokens_price() {
    let market = market("ours", Reply::json(200, json!([pair("other", "ours", 1)]))).unwrap();

    assert_eq!((market.symbol.as_deref(), text(&market.price_usd)), (Some("Q"), Some("2.5")));
    assert_eq!(market.price_change_24h_pct, None);
}

#[test]
fn a_solana_address_in_another_letter_case_is_another_token() {
    assert_eq!(market("Ours", Reply::json(200, json!([pair("ours", "q", 1)]))), None);
}

#[test]
fn a_market_is_stale_when_it_is_unpriced_idle_or_long_cached() {
    let unpriced =
        json!([{}, {"baseToken": {"address": "a"}, "priceUsd": null, "liquidity": null}]);
    let mut idle = pair("a", "q", 1);
    idle["txns"]["h1"]["buys"] = json!(0);
    let cached = Reply::json(200, json!([pair("a", "q", 1)])).header("age", "301");

    for reply in [Reply::json(200, unpriced), Reply::json(200, json!([idle])), cached] {
        assert!(market("a", reply).unwrap().stale);
    }
}
