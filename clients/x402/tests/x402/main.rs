mod catalogue;
mod fetch;
mod fuzz;
mod mpp;
mod sign_in;
mod signing;
mod terms;

use fuin_io::http::{Response, StatusCode, header::HeaderMap};
use fuin_sdk::Pubkey;
use fuin_x402::evm::Usdc;
use serde_json::{Value, json};

const SHOP: &str = "0x1111111111111111111111111111111111111111";

fn base_offer() -> Value {
    json!({
        "scheme": "exact",
        "network": "eip155:8453",
        "amount": "10000",
        "asset": Usdc::BASE.address,
        "payTo": SHOP,
        "maxTimeoutSeconds": 60,
        "extra": {"name": "USD Coin", "version": "2"},
    })
}

fn solana_offer() -> Value {
    let address = |byte| Pubkey::new_from_array([byte; 32]).to_string();
    json!({
        "scheme": "exact",
        "network": "solana-devnet",
        "amount": "10000",
        "asset": address(1),
        "payTo": address(2),
        "extra": {"feePayer": address(3)},
    })
}

fn v2(offer: Value) -> Value {
    json!({"x402Version": 2, "resource": {"url": "https://shop.example/"}, "accepts": [offer]})
}

fn v1(mut offer: Value) -> Value {
    offer["maxAmountRequired"] = offer.as_object_mut().unwrap().remove("amount").unwrap();
    offer["network"] = json!("base");
    json!({"x402Version": 1, "accepts": [offer]})
}

fn with(mut offer: Value, field: &str, value: Value) -> Value {
    offer[field] = value;
    offer
}

fn response(header: Option<(&'static str, &str)>, body: impl Into<Vec<u8>>) -> Response {
    let mut headers = HeaderMap::new();
    if let Some((name, value)) = header {
        headers.insert(name, value.parse().unwrap());
    }
    Response { status: StatusCode::PAYMENT_REQUIRED, headers, body: body.into() }
}
