use anchor_lang::prelude::*;

use super::SECONDS_PER_DAY;

#[constant]
pub const REQUEST_SEED: &[u8] = b"request";
/// In bytes.
pub const MAX_REASON_LEN: usize = 200;
/// How long the guardian has to decide, and the longest that an approval may last.
#[constant]
pub const REQUEST_SECONDS: u32 = 7 * SECONDS_PER_DAY;

/// An agent's question to the guardian. Seeds: `["request", intent, nonce]`.
#[account]
#[derive(Debug, InitSpace, PartialEq, Eq)]
pub struct Request {
    pub version: u8,
    pub status: RequestStatus,
    pub vault: Pubkey,
    pub intent: Pubkey,
    pub intent_serial: u64,
    pub agent: Pubkey,
    /// Paid the rent, and gets it back.
    pub payer: Pubkey,
    pub created_at: i64,
    /// While pending, when the question lapses. Once approved, when the approval does.
    pub expires_at: i64,
    pub ask: Ask,
    /// The agent's own words, which prove nothing.
    #[max_len(MAX_REASON_LEN)]
    pub reason: String,
}

#[derive(AnchorSerialize, AnchorDeserialize, InitSpace, Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestStatus {
    Pending,
    Approved,
    Rejected,
    Used,
}

/// One exact action above an approval threshold, or an exchange to allow. Amounts are base units.
#[derive(AnchorSerialize, AnchorDeserialize, InitSpace, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ask {
    Transfer { mint: Pubkey, amount: u64, recipient: Pubkey },
    Payment { mint: Pubkey, amount: u64 },
    Swap { mint: Pubkey, amount: u64, output_mint: Pubkey },
    Basket { mint: Pubkey, amount: u64, basket: Pubkey },
    Program { program: Pubkey },
}

impl Request {
    pub fn is_expired(&self, now: i64) -> bool {
        now >= self.expires_at
    }

    /// Whether it can still be approved or used.
    pub fn is_open(&self, now: i64) -> bool {
        matches!(self.status, RequestStatus::Pending | RequestStatus::Approved)
            && !self.is_expired(now)
    }
}
