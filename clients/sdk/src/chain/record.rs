use crate::{Pubkey, Signature};

/// A transaction that succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub signature: Signature,
    pub slot: u64,
    /// Seconds since the Unix epoch.
    pub time: i64,
    pub fee_payer: Pubkey,
    /// In the order they ran, so each is followed by those that it invoked.
    pub instructions: Vec<Executed>,
    pub logs: Vec<String>,
}

/// An instruction that ran, with lookup tables resolved.
#[derive(Clone, Debug, PartialEq, Eq)]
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
