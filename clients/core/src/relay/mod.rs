//! A fee payer for agents that hold no SOL: the [`Relay`] that signs, and the [`Relayer`] that asks.
//!
//! An agent sends its transaction unsigned, and proves who it is with a signature that the chain
//! would not accept. So a relay never holds a transaction that could land, and only the agent, who
//! journals it first, can send one.

mod inspect;
mod quota;
mod relayer;
mod service;

use fuin_sdk::VersionedTransaction;
pub use relayer::Relayer;
use serde::{Deserialize, Serialize};
pub use service::{Relay, Settings};

use crate::Error;

/// The reply to `GET /`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Terms {
    pub fee_payer: String,
    pub max_fee_lamports: u64,
    /// For each vault and UTC day.
    pub quota_lamports: u64,
}

/// The body of `POST /sign`.
#[derive(Debug, Serialize, Deserialize)]
pub struct SignRequest {
    /// Base64, with the relay as fee payer. Its signatures are ignored.
    pub transaction: String,
    /// For each signer after the fee payer, its signature of [`challenge`].
    pub proofs: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Cosigned {
    pub signature: String,
}

/// What a signer signs for a relay. No transaction's message starts with the byte 0xff.
pub fn challenge(transaction: &VersionedTransaction) -> Vec<u8> {
    [b"\xfffuin relay v1\n", &transaction.message.serialize()[..]].concat()
}

fn refuse(code: &str, why: impl std::fmt::Display) -> Error {
    Error::new(code, format!("The relay will not pay for this: {why}."))
}
