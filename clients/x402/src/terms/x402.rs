//! x402 terms, in version 1 or 2. Sellers mix the two and write numbers both ways, so whatever has
//! one clear meaning is accepted.

use alloy_primitives::keccak256;
use fuin_io::http::Response;
use serde_json::{Value, json};

use super::{Challenge, DEFAULT_TIMEOUT_SECS, Offer, readable, units, whole_number, word};
use crate::wire::{TERMS_HEADER, body_json, decode_header};
use crate::{Network, Payment, SignIn};

/// By protocol version: 1, then 2.
const AMOUNT_FIELDS: [&str; 2] = ["maxAmountRequired", "amount"];
const PAYMENT_IDENTIFIER: &str = "payment-identifier";

pub(super) fn from_response(response: &Response) -> Result<Challenge, String> {
    let in_body = || {
        let fault = "there is no PAYMENT-REQUIRED header, and the body is not JSON";
        from_json(body_json(response).map_err(|_| fault)?)
    };
    let names = [TERMS_HEADER, "x-payment-required"];
    match names.iter().find_map(|name| response.headers.get(*name)) {
        Some(header) => (decode_header(header.as_bytes()).and_then(from_json))
            .or_else(|fault| in_body().map_err(|_| fault)),
        None => in_body(),
    }
}

pub(super) fn from_json(raw: Value) -> Result<Challenge, String> {
    let signs_in = SignIn::read(&raw["extensions"]).is_some();
    let accepts = match &raw["accepts"] {
        Value::Array(entries) => entries.as_slice(),
        only @ Value::Object(_) => std::slice::from_ref(only),
        Value::Null if signs_in => &[],
        _ => return Err("`accepts` is no list".to_owned()),
    };
    let version = match (&raw["x402Version"], whole_number(&raw["x402Version"])) {
        (_, Some(1)) => 1,
        (_, Some(2)) => 2,
        (_, Some(other)) => return Err(format!("version {other} is neither 1 nor 2")),
        (Value::Null, _) if accepts.iter().any(|it| it.get(AMOUNT_FIELDS[0]).is_some()) => 1,
        (Value::Null, _) => 2,
        _ => return Err("`x402Version` is not a whole number".to_owned()),
    };
    if accepts.is_empty() && !signs_in {
        return Err("`accepts` is empty".to_owned());
    }
    let offers = readable(accepts.iter().map(|entry| offer(entry, version)).collect())?;
    Ok(Challenge { version: Some(version), offers, raw })
}

fn offer(raw: &Value, version: u8) -> Result<Offer, String> {
    let own = AMOUNT_FIELDS[usize::from(version) - 1];
    let amount = [own].into_iter().chain(AMOUNT_FIELDS).find(|field| !raw[*field].is_null());
    let timeout = &raw["maxTimeoutSeconds"];
    let timeout = whole_number(timeout).or(timeout.as_f64().map(|secs| secs.ceil() as u64));
    Ok(Offer {
        scheme: word(raw, "scheme")?.to_ascii_lowercase(),
        network: Network::new(&word(raw, "network")?),
        amount: units(raw, amount.unwrap_or(own))?,
        asset: word(raw, "asset")?,
        pay_to: word(raw, "payTo")?,
        timeout_secs: timeout.unwrap_or(DEFAULT_TIMEOUT_SECS),
        raw: raw.clone(),
        mpp: None,
    })
}

/// The seller compares what is echoed with what it sent, so that goes back untouched, unknown fields
/// included.
pub(super) fn payment(challenge: &Challenge, offer: &Offer, payload: Value) -> Payment {
    let (terms, entry) = (&challenge.raw, &offer.raw);
    let mut payment = if challenge.version == Some(1) {
        json!({"x402Version": 1, "scheme": entry["scheme"], "network": entry["network"]})
    } else {
        json!({"x402Version": 2, "accepted": entry})
    };
    for echoed in ["resource", "extensions"].into_iter().filter(|name| terms[*name].is_object()) {
        payment[echoed] = terms[echoed].clone();
    }
    // A seller replays its answer for a known id, and refuses that id with any other payload.
    if terms["extensions"][PAYMENT_IDENTIFIER].is_object() {
        let info = &mut payment["extensions"][PAYMENT_IDENTIFIER]["info"];
        if !info.is_object() {
            *info = json!({});
        }
        info["id"] = format!("pay_{}", hex::encode(&keccak256(payload.to_string())[..16])).into();
    }
    payment["payload"] = payload;
    Payment(payment)
}
