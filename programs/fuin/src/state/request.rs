use std::io::Write;

use anchor_lang::prelude::*;

use super::{ACCOUNT_VERSION, Link, SECONDS_PER_DAY, SellerId, v1, version_of};
use crate::error::{Checked, FuinError, ensure};

#[constant]
pub const REQUEST_SEED: &[u8] = b"request";
/// In bytes.
pub const MAX_REASON_LEN: usize = 200;
/// How long the guardian has to decide, and the longest that an approval may last.
#[constant]
pub const REQUEST_SECONDS: u32 = 7 * SECONDS_PER_DAY;

/// An agent's question to the guardian. Seeds: `["request", intent, nonce]`.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, PartialEq, Eq)]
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
    pub reason: String,
    /// Tells this filing from any other that ever stands at its address. 0 if it was filed under
    /// version 1.
    pub serial: u64,
    /// It was rejected after it had been approved.
    pub taken_back: bool,
    pub spare: [u8; 15],
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestStatus {
    Pending,
    Approved,
    Rejected,
    Used,
}

/// One exact action above an approval threshold, or an exchange to allow. Amounts are base units.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, PartialEq, Eq)]
pub enum Ask {
    Transfer {
        mint: Pubkey,
        amount: u64,
        recipient: Pubkey,
    },
    /// An x402 payment to any seller.
    Payment {
        mint: Pubkey,
        amount: u64,
    },
    Swap {
        mint: Pubkey,
        amount: u64,
        output_mint: Pubkey,
    },
    /// A deposit in a basket.
    Basket {
        mint: Pubkey,
        amount: u64,
        basket: Pubkey,
    },
    Program {
        program: Pubkey,
    },
    /// A redemption of a basket's shares, worth `amount`.
    Redeem {
        mint: Pubkey,
        amount: u64,
        basket: Pubkey,
    },
    /// An x402 payment to one seller.
    PaymentTo {
        mint: Pubkey,
        amount: u64,
        seller: SellerId,
    },
}

impl Request {
    /// Reads an account's data of any known version. `version` says which it was.
    #[inline(never)]
    pub fn read(data: &[u8]) -> Checked<Self> {
        let version = version_of::<Self>(data).ok_or(FuinError::InvalidAccount)?;
        ensure(matches!(version, v1::VERSION | ACCOUNT_VERSION), FuinError::UnknownVersion)?;
        // Version 1 ends after the reason, or goes on in zeros.
        let body = [&data[Self::DISCRIMINATOR.len()..], &[0; 24]].concat();
        Self::deserialize(&mut &body[..]).or(Err(FuinError::InvalidAccount))
    }

    /// The account's data, discriminator included.
    #[inline(never)]
    pub fn data(&self) -> Vec<u8> {
        let mut data = Self::DISCRIMINATOR.to_vec();
        self.serialize(&mut data).expect("a Vec takes any write");
        data
    }

    /// Uses up the approval in `data`, if `holder` filed it and it `asks` for the action at hand.
    #[inline(never)]
    pub fn consume(
        data: &mut [u8],
        holder: Link,
        now: i64,
        asks: &dyn Fn(&Self) -> bool,
    ) -> Checked {
        use FuinError::*;
        const STATUS: usize = 9;
        let request = Self::read(data)?;
        ensure(request.version == ACCOUNT_VERSION, AccountOutdated)?;
        let filed_by_holder = request.intent == *holder.address
            && request.vault == *holder.vault
            && request.intent_serial == holder.serial;
        ensure(filed_by_holder && asks(&request), RequestMismatch)?;
        ensure(request.status == RequestStatus::Approved, RequestNotApproved)?;
        ensure(!request.is_expired(now), RequestExpired)?;
        data[STATUS] = RequestStatus::Used as u8;
        Ok(())
    }

    pub fn is_expired(&self, now: i64) -> bool {
        now >= self.expires_at
    }

    /// Whether it can still be approved or used.
    pub fn is_open(&self, now: i64) -> bool {
        matches!(self.status, RequestStatus::Pending | RequestStatus::Approved)
            && !self.is_expired(now)
    }
}

// What `#[account]` would derive, but with the version checked.

impl Discriminator for Request {
    const DISCRIMINATOR: &'static [u8] = b"\x7d\xac\x96\xa1\xa2\x73\x27\x47";
}

impl Owner for Request {
    fn owner() -> Pubkey {
        crate::ID
    }
}

impl AccountDeserialize for Request {
    fn try_deserialize_unchecked(data: &mut &[u8]) -> Result<Self> {
        let request = Self::read(data)?;
        ensure(request.version == ACCOUNT_VERSION, FuinError::AccountOutdated)?;
        Ok(request)
    }
}

impl AccountSerialize for Request {
    fn try_serialize<W: Write>(&self, writer: &mut W) -> Result<()> {
        Ok(writer.write_all(&self.data()).or(Err(FuinError::InvalidAccount))?)
    }
}
