//! The parts of a node's replies that are read here.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Value, json};

use crate::Pubkey;
use crate::chain::{Account, TransactionError};

/// A value, and how far the node that gave it had got.
#[derive(Deserialize)]
pub struct InContext<T> {
    pub context: Context,
    pub value: T,
}

#[derive(Deserialize)]
pub struct Context {
    pub slot: u64,
}

/// A value that is written as text: an address, a hash or a signature.
#[derive(Clone, Copy)]
pub struct Base58<T>(pub T);

impl<'de, T: std::str::FromStr> Deserialize<'de> for Base58<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parsed = String::deserialize(deserializer)?.parse();
        parsed.map(Self).map_err(|_| D::Error::custom("malformed base58"))
    }
}

/// Bytes that are written as `[text, "base64"]`.
pub struct Base64(pub Vec<u8>);

impl<'de> Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (text, encoding) = <(String, String)>::deserialize(deserializer)?;
        let bytes = BASE64_STANDARD.decode(text).ok().filter(|_| encoding == "base64");
        bytes.map(Self).ok_or_else(|| D::Error::custom("malformed base64"))
    }
}

pub struct Failure(pub TransactionError);

impl<'de> Deserialize<'de> for Failure {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut error = Value::deserialize(deserializer)?;
        // Nodes before Agave 3 give this one error a text.
        if let Some(cause) = error.pointer_mut("/InstructionError/1")
            && cause.get("BorshIoError").is_some()
        {
            *cause = json!("BorshIoError");
        }
        serde_json::from_value(error).map(Self).map_err(D::Error::custom)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EncodedAccount {
    lamports: u64,
    data: Base64,
    owner: Base58<Pubkey>,
    executable: bool,
}

impl EncodedAccount {
    /// `None` for a closed account, which a simulation shows as one with no lamports.
    pub fn open(self) -> Option<Account> {
        let Self { lamports, data: Base64(data), owner: Base58(owner), executable } = self;
        // Every account is exempt from rent, and some proxies round this number beyond a `u64`.
        (lamports > 0).then_some(Account {
            lamports,
            data,
            owner,
            executable,
            rent_epoch: u64::MAX,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Commitment {
    Processed,
    Confirmed,
    Finalized,
}

/// One entry of `getSignaturesForAddress`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub signature: String,
    pub slot: u64,
    pub err: Option<serde::de::IgnoredAny>,
    pub confirmation_status: Option<Commitment>,
}
