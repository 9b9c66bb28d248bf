use fuin_sdk::{Keypair, Signature, Signer};
use fuin_x402::{Challenge, Error, evm, sign_in::Wallet, wire::decode_header};
use serde_json::{Value, json};

use crate::with;

fn info() -> Value {
    json!({
        "domain": "shop.example",
        "uri": "https://shop.example/jobs/7",
        "version": "1",
        "nonce": "5f1c0de2",
        "issuedAt": "2027-01-02T10:00:00Z",
        "resources": ["https://shop.example/jobs/7"],
    })
}

fn sign(info: Value, wallet: Wallet) -> Result<Value, Error> {
    let chains = json!([
        {"chainId": "eip155:8453", "type": "eip191"},
        {"chainId": "solana:sandbox", "type": "ed25519"},
    ]);
    let extension = json!({"sign-in-with-x": {"info": info, "supportedChains": chains}});
    let challenge = Challenge::from_json(json!({"accepts": [], "extensions": extension}))?;
    let url = "https://shop.example/jobs/7".parse().unwrap();
    Ok(decode_header(challenge.sign_in().unwrap().sign(&url, wallet)?.as_bytes()).unwrap())
}

fn last_lines(chain: &str) -> String {
    format!(
        "URI: https://shop.example/jobs/7\nVersion: 1\nChain ID: {chain}\nNonce: 5f1c0de2\n\
         Issued At: 2027-01-02T10:00:00Z\nResources:\n- https://shop.example/jobs/7"
    )
}

#[test]
fn a_solana_key_signs_the_standard_text() {
    let key = Keypair::new();
    let proof = sign(with(info(), "statement", json!("Hello")), Wallet::Solana(&key)).unwrap();

    let (address, rest) = (key.pubkey(), last_lines("sandbox"));
    let text = format!(
        "shop.example wants you to sign in with your Solana account:\n{address}\n\nHello\n\n{rest}"
    );
    let signature: Signature = proof["signature"].as_str().unwrap().parse().unwrap();
    assert!(signature.verify(address.as_ref(), text.as_bytes()));
    assert_eq!((&proof["chainId"], &proof["type"]), (&json!("solana:sandbox"), &json!("ed25519")));
}

#[test]
fn a_base_key_signs_the_text_of_eip_4361() {
    let key = evm::Payer::from_secret(&[7; 32]).unwrap();
    let proof = sign(info(), Wallet::Base(&key)).unwrap();

    let (address, rest) = (key.address(), last_lines("8453"));
    let text = format!(
        "shop.example wants you to sign in with your Ethereum account:\n{address}\n\n\n{rest}"
    );
    let signature: alloy_primitives::Signature =
        proof["signature"].as_str().unwrap().parse().unwrap();
    assert_eq!(signature.recover_address_from_msg(text).unwrap(), address);
}

#[test]
fn nothing_is_signed_for_another_site_or_with_added_lines() {
    for (field, value, fault) in [
        ("domain", json!("other.example"), "another site"),
        ("uri", json!("https://other.example/"), "another site"),
        ("statement", json!("Hello\n\nURI: https://other.example/"), "control character"),
        ("nonce", Value::Null, "`nonce` is missing"),
    ] {
        let refusal =
            sign(with(info(), field, value), Wallet::Solana(&Keypair::new())).unwrap_err();
        assert!(matches!(&refusal, Error::SignInRefused(why) if why.contains(fault)), "{refusal}");
    }
}
