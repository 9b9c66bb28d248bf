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
fn an_amount_that_is_not_a_whole_number_of_units_is_refused() {
    for amount in ["0.01", "-1", "+1", "1e3", "0x10", "18446744073709551616", "1.0", "", "１"] {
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
    assert!(fault(None, "{}".into()).contains("`accepts` is no list"));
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
        assert!(Receipt::from_headers(&reply.headers).unwrap().is_pending());
    }
    assert_eq!(Receipt::from_headers(&response(Some(("payment-response", "?")), "").headers), None);
}

#[test]
fn terms_are_read_however_a_seller_writes_them_if_the_meaning_is_clear() {
    let read = |header: Option<&str>, body: &Value| {
        let header = header.map(|value| ("payment-required", value));
        let offer =
            Challenge::from_response(&response(header, body.to_string())).unwrap().offers.remove(0);
        (offer.scheme, offer.network.id().to_owned(), offer.amount, offer.timeout_secs)
    };
    let (sound, none) = (v2(base_offer()), json!({}));
    let offer_with = |field, value| v2(with(base_offer(), field, value));
    let meant = read(None, &sound);

    for terms in [
        offer_with("amount", json!(10_000)),
        offer_with("amount", json!(" 10000 ")),
        offer_with("scheme", json!("Exact")),
        offer_with("network", json!("Base-Mainnet")),
        offer_with("maxTimeoutSeconds", json!("60")),
        offer_with("maxTimeoutSeconds", json!(59.5)),
        with(sound.clone(), "x402Version", json!("2")),
        with(sound.clone(), "x402Version", json!(1)),
        with(sound.clone(), "x402Version", Value::Null),
        with(sound.clone(), "accepts", base_offer()),
        with(v1(base_offer()), "x402Version", json!(2)),
    ] {
        assert_eq!(read(None, &terms), meant, "{terms}");
    }
    let odd = with(sound.clone(), "error", json!("???>>>???"));
    let url_safe = encode_header(&odd).replace('+', "-").replace('/', "_");
    assert_eq!(read(Some(&url_safe), &none), meant);
    assert_eq!(read(Some(&sound.to_string()), &none), meant);
    assert_eq!(read(Some("true"), &sound), meant);
}

#[test]
fn a_payment_identifier_is_sent_when_asked_for_and_follows_the_payload() {
    let extensions = json!({"payment-identifier": {"info": {"required": true}, "schema": {}}});
    let challenge = Challenge::from_json(with(v2(base_offer()), "extensions", extensions)).unwrap();
    let sent = |payload| {
        let payment = challenge.payment(&challenge.offers[0], json!(payload));
        payment.json()["extensions"]["payment-identifier"].clone()
    };

    let first = sent("one");
    assert_eq!((&first["info"]["required"], &first["schema"]), (&json!(true), &json!({})));
    assert_eq!(first["info"]["id"].as_str().unwrap().len(), 36);
    assert!(first == sent("one") && first != sent("two"));
}
