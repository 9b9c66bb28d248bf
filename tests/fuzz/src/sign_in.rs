//! A sign-in is signed only for the site that asked, and holds only the lines that CAIP-122 has.

use fuin_io::http::Url;
use fuin_sdk::Signature;
use fuin_session::Key;
use fuin_x402::{Challenge, sign_in::Wallet, wire::decode_header};
use serde_json::{Value, json};

use crate::{Target, refused, scene};

const SITE: &str = "https://shop.example/jobs/7";

pub fn target() -> Target {
    let least = json!({"domain": "shop.example", "uri": SITE, "version": "1", "nonce": "5f1c0de2"});
    let most = json!({
        "domain": "Shop.Example", "uri": "https://shop.example:443", "version": "1", "nonce": "n",
        "statement": "Sign in\u{a0}\"here\"", "issuedAt": "2027-01-02T10:00:00Z", "expirationTime": "2028",
        "notBefore": "2026", "requestId": "7", "resources": [SITE, "urn:x"],
    });
    let chains = json!([{"chainId": "eip155:8453", "type": "eip191"}, {"chainId": "solana:sandbox", "type": "ed25519"}]);
    let seeds =
        [least, most].map(|info| json!({"info": info, "supportedChains": chains}).to_string());
    let (key, site) = (scene::key(3), SITE.parse().unwrap());
    Target::new(seeds, move |input| {
        serde_json::from_slice(input).is_ok_and(|extension| check(extension, &key, &site))
    })
}

fn check(extension: Value, key: &Key, site: &Url) -> bool {
    let terms = json!({"extensions": {"sign-in-with-x": extension}});
    let signed = Challenge::from_json(terms)
        .and_then(|terms| terms.sign_in().unwrap().sign(site, Wallet::Solana(key.signer())));
    let proof: Value = match signed {
        Ok(header) => decode_header(header.as_bytes()).unwrap(),
        Err(error) => return refused(error),
    };
    let field = |name: &str| proof[name].as_str().filter(|text| !text.is_empty());
    assert_eq!(field("domain").unwrap().to_lowercase(), "shop.example");
    assert_eq!(Url::parse(field("uri").unwrap()).unwrap().origin(), site.origin());

    // The message as a server rebuilds it from the proof.
    let domain = field("domain").unwrap();
    let mut lines = vec![
        format!("{domain} wants you to sign in with your Solana account:"),
        key.address().to_string(),
        String::new(),
    ];
    lines.extend(field("statement").into_iter().flat_map(|text| [text.into(), String::new()]));
    let labelled = [
        ("URI", field("uri")),
        ("Version", field("version")),
        ("Chain ID", field("chainId").unwrap().strip_prefix("solana:")),
        ("Nonce", field("nonce")),
        ("Issued At", field("issuedAt")),
        ("Expiration Time", field("expirationTime")),
        ("Not Before", field("notBefore")),
        ("Request ID", field("requestId")),
    ];
    lines
        .extend(labelled.iter().filter_map(|(label, text)| Some(format!("{label}: {}", (*text)?))));
    if let Some(resources) = proof["resources"].as_array().filter(|all| !all.is_empty()) {
        lines.push("Resources:".into());
        lines.extend(resources.iter().map(|it| format!("- {}", it.as_str().unwrap_or_default())));
    }
    assert!(!lines.concat().contains(char::is_control));
    let signature: Signature = field("signature").unwrap().parse().unwrap();
    assert!(signature.verify(key.address().as_ref(), lines.join("\n").as_bytes()));
    true
}
