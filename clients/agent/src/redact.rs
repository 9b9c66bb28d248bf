//! Takes secrets out of what a run shows and saves.

use serde_json::Value;
use url::Url;
use zeroize::Zeroizing;

use fuin_session::secrets;

pub(super) const REMOVED: &str = "[removed]";
/// Anything shorter would match ordinary words and amounts.
const SHORTEST_SECRET: usize = 8;

/// The values known to be secret. Each is removed wherever it turns up, as when a server echoes it.
#[derive(Default)]
pub(super) struct Secrets(Vec<Zeroizing<String>>);

impl Secrets {
    pub fn from_environment() -> Self {
        let mut secrets = Self::default();
        for (name, value) in std::env::vars_os() {
            let (name, value) =
                (name.to_string_lossy(), Zeroizing::new(value.display().to_string()));
            if names_a_secret(&name) || name.ends_with("RPC_URL") && value.starts_with("http") {
                secrets.add(&value);
            }
        }
        secrets
    }

    pub fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if secret.len() >= SHORTEST_SECRET && !self.0.iter().any(|known| **known == secret) {
            // Longest first, so that a secret inside another does not leave the rest of it behind.
            let place = self.0.partition_point(|known| known.len() > secret.len());
            self.0.insert(place, Zeroizing::new(secret.to_owned()));
        }
    }

    /// Learns every string in `value`.
    pub fn add_all(&mut self, value: &Value) {
        match value {
            Value::String(text) => {
                self.add(text);
                // A scheme such as Bearer is not part of the credential.
                if let [_, credential] = text.split(' ').collect::<Vec<_>>()[..] {
                    self.add(credential);
                }
            }
            Value::Array(items) => items.iter().for_each(|item| self.add_all(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.add_all(field)),
            _ => {}
        }
    }

    /// Learns the credentials in a call's arguments: fields and URL parameters named like one.
    pub fn learn(&mut self, arguments: &Value) {
        match arguments {
            Value::Object(fields) => fields.iter().for_each(|(name, field)| {
                if names_a_secret(name) { self.add_all(field) } else { self.learn(field) }
            }),
            Value::Array(items) => items.iter().for_each(|item| self.learn(item)),
            Value::String(text) => {
                let Ok(url) = Url::parse(text) else { return };
                let raw = url.query().unwrap_or_default().split('&');
                for (name, value) in raw.filter_map(|pair| pair.split_once('=')) {
                    if names_a_secret(name) || ["key", "token"].contains(&name) {
                        self.add(value);
                    }
                }
                self.add(url.password().unwrap_or_default());
            }
            _ => {}
        }
    }

    pub fn scrub(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.scrubbed(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub(item)),
            Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| match field {
                Value::String(text) if names_a_secret(name) => *text = REMOVED.to_owned(),
                _ => self.scrub(field),
            }),
            _ => {}
        }
    }

    pub fn scrubbed(&self, text: &str) -> String {
        let known = self.0.iter().map(|secret| secret.as_str());
        secrets::keys_in(text).chain(known).fold(text.to_owned(), |text, secret| {
            text.replace(&format!("[{secret}]"), REMOVED).replace(secret, REMOVED)
        })
    }
}

/// In this product a bare "token" is an asset and a bare "key" a name, so neither counts.
fn names_a_secret(name: &str) -> bool {
    const ENDINGS: [&str; 12] = [
        "apikey",
        "privatekey",
        "secretkey",
        "accesskey",
        "secret",
        "password",
        "passphrase",
        "authorization",
        "cookie",
        "accesstoken",
        "authtoken",
        "apitoken",
    ];
    let plain = name.to_ascii_lowercase().replace(['-', '_'], "");
    ENDINGS.iter().any(|ending| plain.ends_with(ending)) || name.ends_with("_TOKEN")
}

#[cfg(test)]
mod tests {
    use fuin_sdk::{Keypair, Signer};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pasted_key_is_removed_and_a_signature_is_kept() {
        let key = Keypair::new();
        let signature = key.sign_message(b"paid");
        let text = format!("use {}, {:?} for {signature}", key.to_base58_string(), key.to_bytes());

        let scrubbed = Secrets::default().scrubbed(&text);

        assert_eq!(scrubbed, format!("use [removed], [removed] for {signature}"));
    }

    #[test]
    fn a_credential_in_arguments_is_removed_wherever_it_is_echoed() {
        let mut secrets = Secrets::default();
        secrets.learn(&json!({
            "url": "https://shop.example/?city=Reykjavik&key=url-credential",
            "headers": {"Authorization": "Bearer header-credential"},
        }));
        let mut result =
            json!({"echo": ["header-credential url-credential Reykjavik"], "password": "x"});

        secrets.scrub(&mut result);

        assert_eq!(result, json!({"echo": ["[removed] [removed] Reykjavik"], "password": REMOVED}));
    }
}
