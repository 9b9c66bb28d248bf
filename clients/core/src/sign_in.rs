//! Sign In With Solana: a wallet signs a message that names this server and a single-use nonce.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use fuin_sdk::{Pubkey, Signature};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use url::Url;

const STATEMENT: &str = "Sign in to Fuin. This moves no funds.";
const LASTS: SignedDuration = SignedDuration::from_mins(5);
const MAX_OPEN: usize = 10_000;

/// The messages that a server has asked wallets to sign.
pub struct Challenges {
    resource: Url,
    /// By their whole text. Only a message that this server wrote can be redeemed, so none is parsed.
    open: Mutex<HashMap<String, (Pubkey, Timestamp)>>,
}

impl Challenges {
    pub fn new(resource: Url) -> Self {
        Self { resource, open: Mutex::default() }
    }

    /// Returns the `message` to sign, and the `input` from which a wallet's `signIn` writes the same
    /// text. An address that is not `allowed` gets one too, so that nobody can probe the list, but
    /// it is not kept.
    pub fn issue(&self, address: Pubkey, allowed: bool, now: Timestamp) -> Value {
        let (domain, uri, nonce, expires) = (
            self.resource.authority(),
            &self.resource,
            hex::encode(fuin_io::random::<32>()),
            now + LASTS,
        );
        let (issued_at, expiration) = (format!("{now:.0}"), format!("{expires:.0}"));
        let message = format!(
            "{domain} wants you to sign in with your Solana account:\n{address}\n\n{STATEMENT}\n\n\
             URI: {uri}\nVersion: 1\nNonce: {nonce}\nIssued At: {issued_at}\nExpiration Time: {expiration}"
        );
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|_, (_, expires)| *expires > now);
        if allowed {
            // Anyone may ask in a wallet's name. Keeping its owner out then takes a constant flood.
            let oldest = || open.iter().min_by_key(|(_, (_, expires))| *expires);
            if let Some((text, _)) = (open.len() >= MAX_OPEN).then(oldest).flatten() {
                let text = text.clone();
                open.remove(&text);
            }
            open.insert(message.clone(), (address, expires));
        }
        let input = json!({
            "domain": domain, "address": address.to_string(), "statement": STATEMENT, "uri": uri, "version": "1",
            "nonce": nonce, "issuedAt": issued_at, "expirationTime": expiration,
        });
        json!({"message": message, "input": input})
    }

    /// Returns the wallet that signed. Right or wrong, the attempt uses the challenge up.
    pub fn redeem(&self, message: &str, signature: &Signature, now: Timestamp) -> Option<Pubkey> {
        let (address, expires) =
            self.open.lock().unwrap_or_else(PoisonError::into_inner).remove(message)?;
        (now < expires && signature.verify(address.as_ref(), message.as_bytes())).then_some(address)
    }
}

#[cfg(test)]
mod tests {
    use fuin_sdk::{Keypair, Signer};

    use super::*;

    #[test]
    fn a_challenge_lasts_five_minutes() {
        let (challenges, wallet) =
            (Challenges::new("https://fuin.example.com/mcp".parse().unwrap()), Keypair::new());
        let redeemed_after = |seconds| {
            let issued = challenges.issue(wallet.pubkey(), true, Timestamp::UNIX_EPOCH);
            let message = issued["message"].as_str().unwrap();
            let signature = wallet.sign_message(message.as_bytes());
            challenges.redeem(message, &signature, Timestamp::from_second(seconds).unwrap())
        };
        assert_eq!([redeemed_after(299), redeemed_after(300)], [Some(wallet.pubkey()), None]);
    }
}
