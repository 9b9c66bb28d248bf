use std::io::{self, Read, Write};

use borsh::{BorshDeserialize, BorshSerialize};

use crate::{Pubkey, Signature};

/// A transaction that succeeded.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Record {
    #[borsh(serialize_with = "write_signature", deserialize_with = "read_signature")]
    pub signature: Signature,
    pub slot: u64,
    /// Seconds since the Unix epoch.
    pub time: i64,
    pub fee_payer: Pubkey,
    /// In the order they ran, so each is followed by those that it invoked.
    pub instructions: Vec<Executed>,
    pub logs: Vec<String>,
    /// In lamports, the priority fee included.
    pub fee: u64,
    /// The accounts whose balances it changed, and the token accounts that it opened. Empty if the chain
    /// kept none.
    pub balances: Vec<Balance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Balance {
    pub address: Pubkey,
    pub lamports: Change,
    pub tokens: Option<TokenBalance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct TokenBalance {
    pub mint: Pubkey,
    pub owner: Pubkey,
    pub decimals: u8,
    pub units: Change,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Change {
    pub before: u64,
    pub after: u64,
}

/// A successful transaction in an address's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listed {
    pub signature: Signature,
    pub slot: u64,
}

/// An instruction that ran, with lookup tables resolved.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Executed {
    pub program: Pubkey,
    pub accounts: Vec<Pubkey>,
    pub data: Vec<u8>,
    /// 1 at the top level.
    pub stack_height: u8,
}

/// A stretch of an address's transactions. Neither bound is included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page {
    /// Start just before this one, or else at the newest.
    pub before: Option<Signature>,
    /// Stop on reaching this older one.
    pub until: Option<Signature>,
    pub limit: usize,
}

impl Page {
    pub fn newest(limit: usize) -> Self {
        Self { before: None, until: None, limit }
    }
}

impl Balance {
    pub fn has_changed(&self) -> bool {
        self.lamports.difference() != 0 || self.tokens.is_some_and(|it| it.units.difference() != 0)
    }
}

impl Change {
    pub fn difference(self) -> i128 {
        i128::from(self.after) - i128::from(self.before)
    }
}

fn write_signature(signature: &Signature, writer: &mut impl Write) -> io::Result<()> {
    signature.as_array().serialize(writer)
}

fn read_signature(reader: &mut impl Read) -> io::Result<Signature> {
    <[u8; 64]>::deserialize_reader(reader).map(Signature::from)
}
