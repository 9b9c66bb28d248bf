//! The `sign-in-with-x` extension: a wallet proves who it is, to collect what it has paid for.

use fuin_io::http::{self, Url};
use fuin_sdk::Signer;
use serde_json::{Value, json};

use crate::error::signing;
use crate::wire::encode_header;
use crate::{Error, evm};

pub const HEADER: &str = "sign-in-with-x";

/// The lines that follow the chain's, in the order that CAIP-122 gives them.
const LAST_LINES: [(&str, &str); 5] = [
    ("Nonce", "nonce"),
    ("Issued At", "issuedAt"),
    ("Expiration Time", "expirationTime"),
    ("Not Before", "notBefore"),
    ("Request ID", "requestId"),
];

/// A seller's request for a sign-in.
#[derive(Clone, Copy, Debug)]
pub struct SignIn<'a> {
    info: &'a Value,
    chains: &'a [Value],
}

/// A key that can sign in.
#[derive(Clone, Copy)]
pub enum Wallet<'a> {
    Solana(&'a dyn Signer),
    Base(&'a evm::Payer),
}

impl<'a> SignIn<'a> {
    pub(crate) fn read(extensions: &'a Value) -> Option<Self> {
        let extension = &extensions[HEADER];
        let info = Some(&extension["info"]).filter(|info| info.is_object())?;
        Some(Self { info, chains: extension["supportedChains"].as_array()? })
    }

    pub fn takes_solana(&self) -> bool {
        self.chain("ed25519", "solana:").is_some()
    }

    pub fn takes_base(&self) -> bool {
        self.chain("eip191", "eip155:").is_some()
    }

    /// The value of the sign-in header, for the server at `url` that asked for it.
    pub fn sign(&self, url: &Url, wallet: Wallet) -> Result<String, Error> {
        self.require_origin(url)?;
        let (kind, namespace, address) = match wallet {
            Wallet::Solana(key) => ("ed25519", "solana:", key.pubkey().to_string()),
            Wallet::Base(key) => ("eip191", "eip155:", key.address().to_string()),
        };
        let chain = self.chain(kind, namespace).ok_or(refused("it takes no key of this kind"))?;
        let message = self.message(wallet, &address, chain)?;
        let signature = match wallet {
            Wallet::Solana(key) => {
                key.try_sign_message(message.as_bytes()).map_err(signing)?.to_string()
            }
            Wallet::Base(key) => key.sign_text(&message)?,
        };
        let mut proof = self.info.clone();
        (proof["address"], proof["signature"]) = (json!(address), json!(signature));
        (proof["chainId"], proof["type"]) = (json!(format!("{namespace}{chain}")), json!(kind));
        Ok(encode_header(&proof))
    }

    /// A proof for another site would let this server sign in there as the agent.
    fn require_origin(&self, url: &Url) -> Result<(), Error> {
        let uri = Url::parse(self.required("uri")?).ok().map(|uri| uri.origin());
        let domain = self.required("domain")?;
        if domain.eq_ignore_ascii_case(&http::host(url)) && uri == Some(url.origin()) {
            return Ok(());
        }
        Err(refused(format!("it is for another site than {}", http::host(url))))
    }

    fn message(&self, wallet: Wallet, address: &str, chain: &str) -> Result<String, Error> {
        let (domain, statement) = (self.required("domain")?, line(&self.info["statement"])?);
        let (account, statement) = match (wallet, statement) {
            (Wallet::Solana(_), Some(text)) => ("Solana", format!("{text}\n\n")),
            (Wallet::Solana(_), None) => ("Solana", String::new()),
            (Wallet::Base(_), Some(text)) => ("Ethereum", format!("{text}\n\n")),
            (Wallet::Base(_), None) => ("Ethereum", "\n".to_owned()),
        };
        let (uri, version) = (self.required("uri")?, self.required("version")?);
        let mut message = format!(
            "{domain} wants you to sign in with your {account} account:\n{address}\n\n\
             {statement}URI: {uri}\nVersion: {version}\nChain ID: {chain}"
        );
        self.required("nonce")?;
        for (label, field) in LAST_LINES {
            message.extend(line(&self.info[field])?.map(|text| format!("\n{label}: {text}")));
        }
        for (index, resource) in self.info["resources"].as_array().into_iter().flatten().enumerate()
        {
            let heading = if index == 0 { "\nResources:" } else { "" };
            message += &format!("{heading}\n- {}", line(resource)?.unwrap_or_default());
        }
        Ok(message)
    }

    /// The first supported chain of a kind, without its namespace.
    fn chain(&self, kind: &str, namespace: &str) -> Option<&'a str> {
        let mut of_kind = self.chains.iter().filter(|chain| chain["type"] == kind);
        of_kind.find_map(|chain| line(&chain["chainId"]).ok()??.strip_prefix(namespace))
    }

    fn required(&self, field: &str) -> Result<&'a str, Error> {
        line(&self.info[field])?.ok_or_else(|| refused(format!("`{field}` is missing")))
    }
}

/// A line break would let the seller add lines of its own to what is signed.
fn line(value: &Value) -> Result<Option<&str>, Error> {
    match value.as_str().filter(|text| !text.is_empty()) {
        Some(text) if text.contains(char::is_control) => {
            Err(refused("a field holds a control character"))
        }
        text => Ok(text),
    }
}

fn refused(why: impl Into<String>) -> Error {
    Error::SignInRefused(why.into())
}
