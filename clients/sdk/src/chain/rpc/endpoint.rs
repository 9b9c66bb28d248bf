//! Keeps a URL's credentials out of messages. Providers put API keys in the path, the query or the
//! user name, and some repeat them in their errors.

use solana_rpc_client_api::client_error::reqwest::Url;

use crate::chain::ChainError;

/// Shorter parts of a URL, such as `v2` or `rpc`, are not keys, and hiding them would garble text.
const SHORTEST_SECRET: usize = 6;
const LONGEST_MESSAGE: usize = 300;

pub struct Endpoint {
    url: Url,
    origin: String,
}

impl Endpoint {
    pub fn parse(text: &str) -> Result<Self, ChainError> {
        let url = Url::parse(text.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| ChainError("an RPC address is a URL such as https://HOST".into()))?;
        Ok(Self { origin: url.origin().ascii_serialization(), url })
    }

    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    pub fn is_loopback(&self) -> bool {
        matches!(self.url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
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
        hidden.chars().map(|c| if c.is_control() { ' ' } else { c }).take(LONGEST_MESSAGE).collect()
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
            let endpoint = Endpoint::parse(url).unwrap();
            assert_eq!(endpoint.origin(), "https://rpc.example");
            assert_eq!(endpoint.scrub("bad key s3cr3t-key\x1b[2J"), "bad key … [2J");
        }
    }

    #[test]
    fn a_refused_url_is_not_repeated() {
        let error = Endpoint::parse("wss://rpc.example/s3cr3t-key").err().unwrap();
        assert_eq!(error.0, "an RPC address is a URL such as https://HOST");
    }
}
