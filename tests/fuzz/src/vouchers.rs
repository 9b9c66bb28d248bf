//! The shop serves a voucher only if its payer signed it, and it adds the price or repeats the last.
//!
//! The channel has less than one price left, so only a repeat may be served, and no input changes the
//! shop. An input is a credential's payload. Addresses differ in each run, so `CHANNEL` in it stands for
//! the channel's, and a signature of `PAYER` or `OTHER` for that key's signature of the written total.

use fuin_demo::shop::{Pricing, Scheme, Shop};
use fuin_io::http::header::HeaderMap;
use fuin_io::http::{Response, StatusCode};
use fuin_sdk::{Token, Usd};
use fuin_x402::Challenge;
use fuin_x402::channel::{Bill, voucher_message};
use serde_json::{Value, json};

use crate::Target;
use crate::scene::{self, USDC};

const PRICE: u64 = 1_000;
const DEPOSIT: u64 = 10_000;
const LAST_TOTAL: u64 = 9_500;

pub fn target() -> Target {
    let (session, folder) = scene::session();
    let (sandbox, payer, other) = (session.sandbox().unwrap(), scene::key(3), scene::key(4));
    let pricing = Pricing { price: Some(Usd(PRICE)), scheme: Scheme::Session, replays: false };
    let shop = Shop::open(&session, "http://shop.example", pricing).unwrap();
    let ask = move |header: Option<(&'static str, String)>| {
        shop.answer(&"/weather".parse().unwrap(), &headers(header))
    };
    let asked = headers(ask(None).header);
    let response =
        Response { status: StatusCode::PAYMENT_REQUIRED, headers: asked, body: Vec::new() };
    let terms = Challenge::from_response(&response).unwrap();
    let bill = Bill::read(&terms.offers[0], &payer.address()).unwrap().unwrap();
    let pay = move |payload| ask(Some(terms.payment(&terms.offers[0], payload).header())).status;

    sandbox.fund(&payer.address(), &Token::SOL.mint, 1_000_000_000).unwrap();
    sandbox.fund(&payer.address(), &USDC.mint, DEPOSIT).unwrap();
    let (channel, chain) = (bill.channel(&USDC, DEPOSIT, 0), session.chain().unwrap());
    let recent = chain.recent_blockhash().unwrap();
    let (opening, _) = bill.open(&channel, payer.signer(), recent, 0).unwrap();
    let mut last = bill.call(&channel, &opening, LAST_TOTAL, payer.signer()).unwrap();
    assert_eq!([pay(opening), pay(last.clone())], [204, 200]);

    let address = channel.address();
    last["voucher"]["signature"] = json!("PAYER");
    last["voucher"]["signer"] = json!("OTHER");
    let seed = last.to_string().replace(&address.to_string(), "CHANNEL");
    Target::new([seed], move |input| {
        let _kept = &folder;
        let text = String::from_utf8_lossy(input).replace("CHANNEL", &address.to_string());
        let Ok(mut payload) = serde_json::from_str::<Value>(&text) else { return false };
        let voucher = &payload["voucher"];
        let total = voucher["voucher"]["cumulativeAmount"].as_str().and_then(|it| it.parse().ok());
        let is_repeat = total == Some(LAST_TOTAL)
            && voucher["signature"] == "PAYER"
            && payload["channelId"] == address.to_string()
            && payload["action"] != "open";
        let signer = [("PAYER", &payer), ("OTHER", &other)]
            .into_iter()
            .find(|it| voucher["signature"] == it.0);
        if let Some((_, key)) = signer {
            let message = voucher_message(&address, total.unwrap_or(LAST_TOTAL));
            payload["voucher"]["signature"] =
                json!(key.signer().sign_message(&message).to_string());
        }
        let served = pay(payload) == 200;
        assert!(is_repeat || !served);
        served
    })
}

fn headers(only: Option<(&'static str, String)>) -> HeaderMap {
    only.into_iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}
