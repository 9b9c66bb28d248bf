use fuin_io::http::Response;
use fuin_sdk::{Keypair, Signer};
use fuin_tests::{cli::Cli, hosted::Hosted};
use serde_json::{Value, json};

use crate::turned_away;

/// A server on which the wallet may sign in as `ops`.
fn listed() -> (Cli, Hosted, Keypair) {
    let (fuin, wallet) = (fuin_tests::cli!(), Keypair::new());
    fuin.json(&format!("user add ops --tier pro --wallet {}", wallet.pubkey()));
    let server = Hosted::start(&fuin, "");
    (fuin, server, wallet)
}

fn challenge(server: &Hosted, wallet: &Keypair) -> String {
    let asked = server
        .visitor("")
        .post("/auth/solana/challenge", &json!({"address": wallet.pubkey().to_string()}));
    asked.json::<Value>().unwrap()["message"].as_str().unwrap().into()
}

fn verify(server: &Hosted, signer: &Keypair, message: &str) -> Response {
    let signature = signer.sign_message(message.as_bytes()).to_string();
    server
        .visitor("")
        .post("/auth/solana/verify", &json!({"message": message, "signature": signature}))
}

#[test]
fn a_listed_wallet_signs_in_once_for_each_challenge() {
    let (fuin, server, wallet) = listed();
    let message = challenge(&server, &wallet);
    let opening = format!(
        "{} wants you to sign in with your Solana account:\n{}\n\n",
        server.url.authority(),
        wallet.pubkey()
    );
    assert!(message.starts_with(&opening), "{message}");

    let granted: Value = verify(&server, &wallet, &message).json().unwrap();
    let ops = server.visitor(granted["access_token"].as_str().unwrap());
    assert_eq!(ops.get("/tools").json::<Value>().unwrap()["tier"], "pro");
    turned_away(&verify(&server, &wallet, &message), 401, "InvalidToken");

    fuin.json("user update ops --wallet ''");
    turned_away(&ops.get("/tools"), 401, "InvalidToken");
}

#[test]
fn another_signer_domain_or_wallet_is_refused() {
    let (fuin, server, wallet) = listed();
    let (unlisted, other_server) = (Keypair::new(), Hosted::start(&fuin, ""));
    let for_another_domain =
        challenge(&server, &wallet).replacen(server.url.authority(), "other.example.com", 1);
    for (signer, message) in [
        (&unlisted, challenge(&server, &wallet)),
        (&unlisted, challenge(&server, &unlisted)),
        (&wallet, challenge(&other_server, &wallet)),
        (&wallet, for_another_domain),
    ] {
        turned_away(&verify(&server, signer, &message), 401, "InvalidToken");
    }
    assert_eq!(fuin.json("user list")["users"][0]["tokens"], json!([]));
}
