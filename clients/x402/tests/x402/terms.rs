use fuin_x402::wire::{decode_header, encode_header};
use fuin_x402::{Challenge, Receipt};
use serde_json::{Value, json};

use crate::{base_offer, response, v1, v2, with};

#[test]
fn version_two_comes_in_a_header_and_is_echoed_untouched() {
    let offer = with(base_offer(), "future", json!({"z": [1.5, null], "a": true}));
    let terms = with(v2(offer.clone()), "extensions", json!({"bazaar": {"info": {}}}));
    let header = encode_header(&terms);

    let challenge = Challenge::from_response(&response(Some(("payment-required", &header)), "{}"));
    let challenge = challenge.unwrap();
    let (name, value) = challenge.payment(&challenge.offers[0], json!("signed")).header();

    assert_eq!(name, "payment-signature");
    assert_eq!(
        decode_header::<Value>(value.as_bytes()).unwrap(),
        json!({
            "x402Version": 2,
            "accepted": offer,
            "payload": "signed",
            "resource": terms["resource"],
            "extensions": terms["extensions"],
        })
    );
}

#[test]
fn version_one_comes_in_the_body_and_keeps_its_network_name() {
    let body = format!("\u{feff}{}\r\n", v1(base_offer()));

    let challenge = Challenge::from_response(&response(None, body)).unwrap();
    let offer = &challenge.offers[0];
    let payment = challenge.payment(offer, json!("signed"));

    assert_eq!((offer.amount, offer.network.id()), (10_000, "eip155:8453"));
    assert_eq!(payment.header().0, "x-payment");
    assert_eq!(
        *payment.json(),
        json!({"x402Version": 1, "scheme": "exact", "network": "base", "payload": "signed"})
    );
}

#[test]
fn an_amount_is_plain_digits_in_a_string() {
    for amount in ["0.01", "-1", "+1", "1e3", "0x10", "18446744073709551616", " 1", "", "１"] {
        let refusal = Challenge::from_json(v2(with(base_offer(), "amount", json!(amount))));
        assert!(refusal.unwrap_err().to_string().contains("`amount`"), "{amount:?}");
    }
}

#[test]
fn one_broken_offer_does_not_hide_the_others() {
    let terms = with(v2(base_offer()), "accepts", json!([7, {"scheme": "exact"}, base_offer()]));
    assert_eq!(Challenge::from_json(terms).unwrap().offers.len(), 1);
}

#[test]
fn unreadable_terms_name_their_fault() {
    let fault = |header, body: String| {
        Challenge::from_response(&response(header, body)).unwrap_err().to_string()
    };
    let body = |field, value| with(v2(base_offer()), field, value).to_string();

    assert!(fault(None, "<html>".into()).contains("the body is not JSON"));
    assert!(fault(None, "[".repeat(100_000)).contains("the body is not JSON"));
    assert!(fault(Some(("payment-required", "%%%")), "{}".into()).contains("not base64"));
    assert!(fault(None, "{}".into()).contains("`x402Version` is missing"));
    assert!(fault(None, body("x402Version", json!(3))).contains("version 3"));
    assert!(fault(None, body("accepts", json!([]))).contains("is empty"));
    assert!(fault(None, body("accepts", json!(vec![base_offer(); 65]))).contains("more than 64"));
}

#[test]
fn a_receipt_is_read_from_either_header_with_or_without_padding() {
    let pending = json!({"success": false, "errorReason": "settlement_pending", "payer": null});
    let header = encode_header(&pending);

    for name in ["payment-response", "x-payment-response"] {
        let reply = response(Some((name, header.trim_end_matches('='))), "");
        assert!(Receipt::from_response(&reply).unwrap().is_pending());
    }
    assert_eq!(Receipt::from_response(&response(Some(("payment-response", "?")), "")), None);
}
