//! Which cluster to talk to.

use std::{fmt, str::FromStr};

use url::Url;

use crate::{Code, Error};

const NAMED: [(&str, &str); 4] = [
    ("mainnet", "https://api.mainnet-beta.solana.com/"),
    ("devnet", "https://api.devnet.solana.com/"),
    ("testnet", "https://api.testnet.solana.com/"),
    ("localhost", "http://127.0.0.1:8899/"),
];

#[derive(Clone, PartialEq, Eq)]
pub enum Network {
    Sandbox,
    /// A JSON-RPC endpoint. The URL may hold an API key: show [`Network::name`] instead.
    Rpc(Url),
}

impl Network {
    /// `sandbox`, a public cluster's name, or an endpoint's host and port. It is safe to print.
    pub fn name(&self) -> String {
        let Self::Rpc(url) = self else { return "sandbox".into() };
        if let Some((name, _)) = NAMED.iter().find(|(_, known)| *known == url.as_str()) {
            return (*name).into();
        }
        let host = url.host_str().unwrap_or_default();
        url.port().map_or(host.into(), |port| format!("{host}:{port}"))
    }
}

impl FromStr for Network {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let name = text.to_ascii_lowercase().replace("mainnet-beta", "mainnet");
        if name == "sandbox" {
            return Ok(Self::Sandbox);
        }
        let named = NAMED.iter().find(|(known, _)| *known == name).map(|(_, url)| *url);
        match Url::parse(named.unwrap_or(text)) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self::Rpc(url)),
            _ => Err(Error::new(
                Code::InvalidCluster,
                "The cluster must be sandbox, devnet, mainnet, testnet, localhost, or a URL that \
                 starts with https:// or http://.",
            )),
        }
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_never_holds_credentials() {
        for (typed, name) in [
            (" Devnet ", "devnet"),
            ("mainnet-beta", "mainnet"),
            ("https://me:secret@rpc.example.com/secret?api-key=secret", "rpc.example.com"),
            ("http://127.0.0.1:9000", "127.0.0.1:9000"),
        ] {
            assert_eq!(typed.parse::<Network>().unwrap().name(), name);
        }
        let refused = "rpc.example.com/?api-key=secret".parse::<Network>().unwrap_err();
        assert!(!refused.message.contains("secret"));
    }
}
