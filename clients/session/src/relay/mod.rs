//! The protocol of a relay, which pays fees for agents that hold no SOL, and the agent's side of it.
//!
//! An agent sends its transaction unsigned, and proves who it is with a signature that the chain
//! would not accept. So a relay never holds a transaction that could land, and only the agent, who
//! journals it first, can send one.

mod client;

pub use client::{ENVIRONMENT, Relayer};
use fuin_sdk::{Programs, Pubkey, VersionedTransaction, chain::Executed, history::Call};
use serde::{Deserialize, Serialize};

/// The reply to `GET /`.
#[derive(Debug, Serialize, Deserialize)]
pub struct RelayInfo {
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

/// For each instruction that is an action, the vault that it acts on. An action concerns an intent,
/// and the program takes it only from a signer with a say over that intent.
pub fn actions<'a>(
    programs: &'a Programs,
    instructions: &'a [Executed],
) -> impl Iterator<Item = Option<Pubkey>> + 'a {
    (0..instructions.len()).map(|at| {
        let call = Call::decode(programs, &instructions[at..])?;
        (call.signer.is_some() && call.intent.is_some()).then_some(call.vault)
    })
}
