use base64::Engine;
use fuin_sdk::chain::{Hash, RecentBlockhash};
use fuin_sdk::{Keypair, Pubkey, Signer, Token, VersionedTransaction, token::TOKEN_PROGRAM};
use fuin_x402::{Challenge, Error, solana::Bill, wire::BASE64};
use serde_json::{Value, json};

use crate::{base_offer, response, v2, with};

fn address(byte: u8) -> Pubkey {
    Pubkey::new_from_array([byte; 32])
}

fn request(details: Value) -> Value {
    let recipient = address(2).to_string();
    json!({"amount": "1000", "currency": "USDC", "recipient": recipient, "methodDetails": details})
}

fn header(method: &str, request: &Value) -> String {
    let request = mpp::base64url_encode(request.to_string().as_bytes());
    format!(
        r#"Payment id="c1", realm="shop", method="{method}", intent="charge", request="{request}""#
    )
}

fn read(header: &str, body: &Value) -> Result<Challenge, Error> {
    Challenge::from_response(&response(Some(("www-authenticate", header)), body.to_string()))
}

/// The transaction that pays `request`.
fn sign(request: &Value, payer: &Keypair) -> Result<VersionedTransaction, Error> {
    let offer = read(&header("solana", request), &json!({}))?.offers.remove(0);
    let token = Token { mint: address(1), program: TOKEN_PROGRAM, decimals: 6 };
    let recent = RecentBlockhash { blockhash: Hash::default(), last_valid_height: 9 };
    let (payload, _) = Bill::read(&offer, &payer.pubkey())?.sign(&token, payer, recent)?;
    assert_eq!(payload["type"], "transaction");
    let bytes = BASE64.decode(payload["transaction"].as_str().unwrap()).unwrap();
    Ok(wincode::deserialize(&bytes).unwrap())
}

#[test]
fn a_challenge_is_read_beside_others_and_echoed_untouched() {
    let request = request(json!({"network": "mainnet-beta"}));
    let both = format!("{}, {}", header("tempo", &request), header("solana", &request));

    let challenge = read(&both, &v2(base_offer())).unwrap();
    let [_, offer] = &challenge.offers[..] else { panic!() };
    let (name, value) = challenge.payment(offer, json!({"type": "transaction"})).header();

    assert_eq!((offer.network.to_string(), offer.amount), ("solana".into(), 1_000));
    let credential = mpp::parse_authorization(&value).unwrap();
    assert_eq!((name, &*credential.challenge.id), ("authorization", "c1"));
    assert!(both.contains(credential.challenge.request.raw()));
    let refusal = read(&header("tempo", &request), &json!({})).unwrap_err();
    assert!(refusal.to_string().contains("the MPP method is tempo"));
}

#[test]
fn splits_come_out_of_the_amount_and_only_the_sellers_memos_are_sent() {
    let splits = json!([{"recipient": address(4).to_string(), "amount": "300", "memo": "fee"}]);
    let details =
        json!({"feePayer": true, "feePayerKey": address(3).to_string(), "splits": splits});

    let sent =
        sign(&with(request(details), "externalId", json!("order")), &Keypair::new()).unwrap();

    let [_, _, first, second, memos @ ..] = sent.message.instructions() else { panic!() };
    assert_eq!(
        [&first.data[1..9], &second.data[1..9]],
        [700u64.to_le_bytes(), 300u64.to_le_bytes()]
    );
    assert_eq!(memos.iter().map(|memo| &*memo.data).collect::<Vec<_>>(), [&b"order"[..], b"fee"]);
    assert_eq!(sent.message.static_account_keys()[0], address(3));
    assert_eq!(sent.verify_with_results(), [false, true]);
}

#[test]
fn with_no_sponsor_the_agent_pays_the_fee_and_no_rent() {
    let payer = Keypair::new();
    assert_eq!(sign(&request(json!({})), &payer).unwrap().verify_with_results(), [true]);

    let split = |amount: &str| json!({"recipient": address(4).to_string(), "amount": amount});
    for (split, fault) in [
        (with(split("1"), "ataCreationRequired", json!(true)), "would pay the rent"),
        (split("1000"), "leave nothing"),
        (with(split("1"), "memo", json!("x".repeat(1_200))), "do not fit"),
    ] {
        let refusal = sign(&request(json!({"splits": [split]})), &payer).unwrap_err();
        assert!(refusal.to_string().contains(fault), "{refusal}");
    }
}

#[test]
fn a_sessions_splits_add_up_to_the_whole_at_most() {
    let bill = |second: u16| {
        let share = |byte, bps| json!({"recipient": address(byte).to_string(), "shareBps": bps});
        let splits = [share(4, 6_000), share(5, second)];
        let request = request(json!({"gracePeriodSeconds": 900, "distributionSplits": splits}));
        let header = header("solana", &request).replace(r#""charge""#, r#""session""#);
        fuin_x402::channel::Bill::read(&read(&header, &json!({})).unwrap().offers[0], &address(9))
    };

    assert_eq!(bill(4_000).unwrap().unwrap().payees().count(), 3);
    assert!(bill(4_001).unwrap_err().to_string().contains("add up to more than the whole"));
}
