//! Seeded fuzzing of everything that reads a seller's words. `PROPTEST_CASES` makes it longer.

use fuin_sdk::Pubkey;
use fuin_x402::{Challenge, Receipt, catalogue, evm, solana, wire::encode_header};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{base_offer, response, solana_offer, v1, v2};

fn sound_terms() -> impl Strategy<Value = Value> {
    select(vec![v2(base_offer()), v2(solana_offer()), v1(base_offer())])
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        (0..4u8).prop_map(Value::from),
        "(?s).{0,12}|[-+ ]?[0-9]{0,22}|eip155:[0-9]{0,22}|0x[0-9a-f]{40}".prop_map(Value::from),
    ];
    leaf.prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            ("memo|feePayer|url|amount", inner).prop_map(|(key, value)| json!({key: value})),
        ]
    })
}

/// The JSON pointer of every value in `value`.
fn places(value: &Value, here: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, child)| (key.clone(), child)).collect(),
        Value::Array(items) => (0..).map(|index: u8| index.to_string()).zip(items).collect(),
        _ => vec![],
    };
    let below =
        children.into_iter().flat_map(|(key, child)| places(child, format!("{here}/{key}")));
    below.chain([here.clone()]).collect()
}

/// Whatever is accepted says what the seller wrote, and no error passes on a control character.
fn check(read: Result<Challenge, fuin_x402::Error>, sent: &Value) {
    let challenge = match read {
        Ok(challenge) => challenge,
        Err(error) => return assert!(!error.to_string().contains(char::is_control)),
    };
    let entries = sent["accepts"].as_array().cloned().unwrap_or(vec![sent["accepts"].clone()]);
    for offer in &challenge.offers {
        let written = entries.iter().any(|entry| {
            let is_amount = |field| {
                entry[field].to_string().trim_matches(['"', ' ']).parse() == Ok(offer.amount)
            };
            entry["payTo"].as_str().map(str::trim) == Some(&offer.pay_to)
                && ["amount", "maxAmountRequired"].into_iter().any(is_amount)
        });
        assert!(written, "{offer:?} is not in {sent}");
        challenge.payment(offer, Value::Null).header();
        match evm::Bill::read(offer) {
            Ok(bill) => {
                assert_eq!(bill.token.address, offer.asset.parse::<evm::Address>().unwrap())
            }
            Err(error) => assert!(error.to_string().is_ascii()),
        }
        if let Ok(bill) = solana::Bill::read(offer, &Pubkey::default()) {
            assert_eq!(
                (bill.amount, bill.pay_to.to_string()),
                (offer.amount, offer.pay_to.clone())
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(402),
        failure_persistence: None,
        ..ProptestConfig::with_cases(2_000)
    })]

    #[test]
    fn terms_with_values_replaced(
        mut terms in sound_terms(),
        edits in prop::collection::vec((any::<Index>(), any_json()), 1..4),
    ) {
        for (place, value) in edits {
            let place = place.get(&places(&terms, String::new())).clone();
            *terms.pointer_mut(&place).unwrap() = value;
        }
        let header = encode_header(&terms);
        check(Challenge::from_response(&response(Some(("payment-required", &header)), "")), &terms);
        Receipt::from_headers(&response(Some(("payment-response", &header)), "").headers);
        prop_assert!(catalogue::read(&json!([terms])).is_ok());
    }

    #[test]
    fn terms_with_bytes_replaced(
        terms in sound_terms(),
        edits in prop::collection::vec((any::<Index>(), any::<u8>()), 1..4),
    ) {
        let mut body = terms.to_string().into_bytes();
        for (place, byte) in edits {
            *place.get_mut(&mut body) = byte;
        }
        let sent = serde_json::from_slice(&body).unwrap_or_default();
        check(Challenge::from_response(&response(None, body)), &sent);
    }

    #[test]
    fn noise_in_the_header(header in "[ -~]{0,80}|[A-Za-z0-9+/]{0,80}={0,3}") {
        let read = Challenge::from_response(&response(Some(("payment-required", &header)), ""));
        prop_assert!(read.is_err());
        check(read, &Value::Null);
    }
}
