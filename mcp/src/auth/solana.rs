//! Sign In With Solana: a wallet signs a message that names this server and a single-use nonce.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use fuin_sdk::{Pubkey, Signature};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use url::Url;

use super::Denied;
use crate::secret;

const STATEMENT: &str = "Sign in to Fuin. This moves no funds.";
const LASTS: SignedDuration = SignedDuration::from_mins(5);
const MAX_OPEN: usize = 10_000;

pub(super) struct Challenges {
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
    pub fn issue(&self, address: Pubkey, allowed: bool, now: Timestamp) -> Result<Value, Denied> {
        let (domain, uri, nonce, expires) =
            (self.resource.authority(), &self.resource, secret::random(), now + LASTS);
        let (issued_at, expiration) = (format!("{now:.0}"), format!("{expires:.0}"));
        let message = format!(
            "{domain} wants you to sign in with your Solana account:\n{address}\n\n{STATEMENT}\n\n\
             URI: {uri}\nVersion: 1\nNonce: {nonce}\nIssued At: {issued_at}\nExpiration Time: {expiration}"
        );
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|_, (_, expires)| *expires > now);
        if allowed && open.len() < MAX_OPEN {
            open.insert(message.clone(), (address, expires));
        }
        let input = json!({
            "domain": domain, "address": address.to_string(), "statement": STATEMENT, "uri": uri, "version": "1",
            "nonce": nonce, "issuedAt": issued_at, "expirationTime": expiration,
        });
        Ok(json!({"message": message, "input": input}))
    }

    /// Returns the wallet that signed. Right or wrong, the attempt uses the challenge up.
    pub fn redeem(&self, message: &str, signature: &str, now: Timestamp) -> Result<Pubkey, Denied> {
        let signature: Signature = signature
            .trim()
            .parse()
            .map_err(|_| Denied::Invalid("The signature is not 64 bytes in base58"))?;
        let challenge = self.open.lock().unwrap_or_else(PoisonError::into_inner).remove(message);
        match challenge {
            Some((address, expires))
                if now < expires && signature.verify(address.as_ref(), message.as_bytes()) =>
            {
                Ok(address)
            }
            _ => Err(Denied::Invalid(
                "It is not a listed wallet's signature on an open challenge from this server",
            )),
        }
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
            let issued = challenges.issue(wallet.pubkey(), true, Timestamp::UNIX_EPOCH).unwrap();
            let message = issued["message"].as_str().unwrap();
            let signature = wallet.sign_message(message.as_bytes()).to_string();
            challenges.redeem(message, &signature, Timestamp::from_second(seconds).unwrap()).ok()
        };
        assert_eq!([redeemed_after(299), redeemed_after(300)], [Some(wallet.pubkey()), None]);
    }
}
