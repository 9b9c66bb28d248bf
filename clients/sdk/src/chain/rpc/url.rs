//! Keeps a URL's credentials out of messages. Providers put API keys in the path, the query or the
//! user name, and some repeat them in their errors.

use fuin_io::http::{Url, parse_url};

use crate::chain::ChainError;
use crate::printable::is_unprintable;

/// Shorter parts of a URL, such as `v2` or `rpc`, are not keys, and hiding them would garble text.
const SHORTEST_SECRET: usize = 6;
const LONGEST_MESSAGE: usize = 300;

pub struct SecretUrl {
    url: Url,
    origin: String,
}

impl SecretUrl {
    pub fn parse(text: &str) -> Result<Self, ChainError> {
        let url = parse_url(text).ok_or_else(|| {
            ChainError::Unusable("an RPC address is a URL such as https://HOST".into())
        })?;
        Ok(Self { origin: url.origin().ascii_serialization(), url })
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Makes the endpoint's own words safe to show: no credentials, no control characters, short.
    pub fn scrub(&self, text: &str) -> String {
        let url = &self.url;
        let decoded: Vec<_> = url.query_pairs().map(|(_, value)| value).collect();
        let mut secrets: Vec<&str> = [url.username(), url.password().unwrap_or_default()]
            .into_iter()
            .chain(url.path().split('/'))
            .chain(url.query().unwrap_or_default().split('&').filter_map(|p| p.rsplit('=').next()))
            .chain(decoded.iter().map(AsRef::as_ref))
            .filter(|part| part.len() >= SHORTEST_SECRET)
            .collect();
        secrets.sort_unstable_by_key(|secret| std::cmp::Reverse(secret.len()));
        let hidden = secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "…"));
        hidden
            .chars()
            .map(|c| if is_unprintable(c) { ' ' } else { c })
            .take(LONGEST_MESSAGE)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_hidden_wherever_the_url_holds_it() {
        for url in [
            "https://rpc.example/?api-key=s3cr3t-key",
            "https://rpc.example/v2/s3cr3t-key/",
            "https://user:s3cr3t-key@rpc.example",
            " https://rpc.example?s3cr3t-key\r\n",
        ] {
            let parsed = SecretUrl::parse(url).unwrap();
            assert_eq!(parsed.origin(), "https://rpc.example");
            assert_eq!(parsed.scrub("bad key s3cr3t-key\x1b[2J"), "bad key … [2J");
        }
    }

    #[test]
    fn a_refused_url_is_not_repeated() {
        let error = SecretUrl::parse("wss://rpc.example/s3cr3t-key").err().unwrap();
        assert_eq!(error.to_string(), "an RPC address is a URL such as https://HOST");
    }
}
