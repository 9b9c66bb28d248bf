//! Sign In With Solana: a wallet signs a message that names this server and a single-use nonce.
//!
//! Anyone may ask for a challenge, so none is stored: its nonce ends in a tag over its own text.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use fuin_sdk::{Pubkey, Signature};
use hmac::{Hmac, KeyInit, Mac};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use sha2::Sha256;
use url::Url;
use zeroize::Zeroizing;

const STATEMENT: &str = "Sign in to Fuin. This moves no funds.";
const LASTS: SignedDuration = SignedDuration::from_mins(5);
const SALT_BYTES: usize = 16;
const TAG_BYTES: usize = 16;

/// The messages that a server asks wallets to sign.
pub struct Challenges {
    resource: Url,
    secret: Zeroizing<[u8; 32]>,
    /// The tags that have been redeemed, until they expire. Only an allowed wallet can add one.
    used: Mutex<HashMap<[u8; TAG_BYTES], Timestamp>>,
}

impl Challenges {
    pub fn new(resource: Url) -> Self {
        Self { resource, secret: Zeroizing::new(fuin_io::random()), used: Mutex::default() }
    }

    /// Returns the `message` to sign, and the `input` from which a wallet's `signIn` writes the same
    /// text. An address that is not `allowed` gets one too, so that nobody can probe the list, but
    /// it cannot be redeemed.
    pub fn issue(&self, address: Pubkey, allowed: bool, now: Timestamp) -> Value {
        let (domain, uri) = (self.resource.authority(), &self.resource);
        let (issued_at, expiration) = (format!("{now:.0}"), format!("{:.0}", now + LASTS));
        let salt = hex::encode(fuin_io::random::<SALT_BYTES>());
        let before = format!(
            "{domain} wants you to sign in with your Solana account:\n{address}\n\n{STATEMENT}\n\n\
             URI: {uri}\nVersion: 1\nNonce: {salt}"
        );
        let after = format!("\nIssued At: {issued_at}\nExpiration Time: {expiration}");
        let tag = self.mac(allowed, &before, &after).finalize().into_bytes();
        let tag = hex::encode(&tag[..TAG_BYTES]);
        let input = json!({
            "domain": domain, "address": address.to_string(), "statement": STATEMENT, "uri": uri, "version": "1",
            "nonce": format!("{salt}{tag}"), "issuedAt": issued_at, "expirationTime": expiration,
        });
        json!({"message": format!("{before}{tag}{after}"), "input": input})
    }

    /// Returns the wallet that signed, once for each challenge.
    pub fn redeem(&self, message: &str, signature: &Signature, now: Timestamp) -> Option<Pubkey> {
        let (head, after) = message.split_at(message.rfind("\nIssued At: ")?);
        let (before, written) = head.split_at_checked(head.len().checked_sub(2 * TAG_BYTES)?)?;
        let mut tag = [0; TAG_BYTES];
        hex::decode_to_slice(written, &mut tag).ok()?;
        self.mac(true, before, after).verify_truncated_left(&tag).ok()?;

        // From here on, the text is this server's own.
        let address: Pubkey = before.lines().nth(1)?.parse().ok()?;
        let expires: Timestamp = after.rsplit_once(' ')?.1.parse().ok()?;
        if now >= expires || !signature.verify(address.as_ref(), message.as_bytes()) {
            return None;
        }
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        // Kept a while longer, for a caller that read the time before another one cleared them.
        used.retain(|_, expires| *expires + LASTS > now);
        used.insert(tag, expires).is_none().then_some(address)
    }

    /// Over the text on either side of the tag.
    fn mac(&self, allowed: bool, before: &str, after: &str) -> Hmac<Sha256> {
        let mac = Hmac::<Sha256>::new_from_slice(&*self.secret);
        let mac = mac.expect("HMAC takes a key of any length");
        mac.chain_update([u8::from(allowed)]).chain_update(before).chain_update(after)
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

    #[test]
    fn a_challenge_outlasts_any_number_of_others_and_works_once_as_it_was_written() {
        let (challenges, wallet) =
            (Challenges::new("https://fuin.example.com".parse().unwrap()), Keypair::new());
        let now = Timestamp::UNIX_EPOCH;
        let issue = |allowed| {
            challenges.issue(wallet.pubkey(), allowed, now)["message"].as_str().unwrap().to_owned()
        };
        let redeem = |message: &str, signer: &Keypair| {
            challenges.redeem(message, &signer.sign_message(message.as_bytes()), now)
        };
        let (message, stranger) = (issue(true), Keypair::new());
        (0..10_001).for_each(|_| drop(issue(true)));
        assert!(challenges.used.lock().unwrap().is_empty());

        let theirs = message.replace(&wallet.pubkey().to_string(), &stranger.pubkey().to_string());
        assert_eq!([redeem(&message, &stranger), redeem(&theirs, &stranger)], [None, None]);
        let longer = message.replace("00:05:00", "09:05:00");
        for refused in [&*longer, &*issue(false), "", "é\nIssued At: "] {
            assert_eq!(redeem(refused, &wallet), None, "{refused}");
        }
        assert_eq!([(); 2].map(|()| redeem(&message, &wallet)), [Some(wallet.pubkey()), None]);
    }
}
