//! Reads Pyth's `PriceUpdateV2` accounts.
//!
//! Pyth's own SDK accepts one receiver program for each build, and two are live, so this parses the
//! account itself. A test holds it in agreement with that SDK.

use anchor_lang::prelude::{Pubkey, pubkey};

use crate::bytes::{key_at, u64_at};
use crate::{Price, same};

/// The programs that may own a price account.
pub const RECEIVERS: [Pubkey; 2] = [
    pubkey!("rec5EKMGg6MxZYaMdyBfgwp4d5rB9T1VQH5pJv5LtFJ"),
    pubkey!("rec2HHDDnjLfj4kE7VyEtFA1HPGQLK33259532cRyHp"),
];

/// The programs whose addresses hold push feeds, in the order of [`RECEIVERS`].
pub const PUSH_ORACLES: [Pubkey; 2] = [
    pubkey!("pythWSnswVUd12oZpeFP8e9CVaEqJg25g1Vtc2biRsT"),
    pubkey!("pyt2F414BA6dPttK6RddPZUdHfapoBN24GL5wbrPCou"),
];

pub const ACCOUNT_LEN: usize = 134;
/// A confidence interval may be at most one part in this many of the price: 2%.
const CONFIDENCE_PARTS: u64 = 50;

const DISCRIMINATOR: [u8; 8] = [0x22, 0xf1, 0x23, 0x63, 0x9d, 0x7e, 0xf4, 0xcd];
const LEVEL: usize = 40;
const FULLY_VERIFIED: u8 = 1;
// A partly verified update has one more byte before these, and is refused before they are read.
const FEED_ID: usize = 41;
const PRICE: usize = 73;
const CONFIDENCE: usize = 81;
const EXPONENT: usize = 89;
const PUBLISH_TIME: usize = 93;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PriceError {
    /// Not Pyth's account, partly verified, another feed, or not above zero.
    Invalid,
    Stale,
    /// The confidence interval is wider than 2%.
    Uncertain,
}

/// A fully verified, positive price of any age.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Update {
    pub price: Price,
    pub published_at: i64,
}

impl Update {
    #[inline]
    pub fn parse(owner: &Pubkey, data: &[u8], feed_id: &[u8; 32]) -> Result<Self, PriceError> {
        let data: &[u8; ACCOUNT_LEN] = data.first_chunk().ok_or(PriceError::Invalid)?;
        let mid = u64_at(data, PRICE);
        let genuine = (same(owner, &RECEIVERS[0]) || same(owner, &RECEIVERS[1]))
            && u64_at(data, 0) == u64::from_le_bytes(DISCRIMINATOR)
            && data[LEVEL] == FULLY_VERIFIED
            && same(key_at(data, FEED_ID), bytemuck::cast_ref(feed_id))
            && mid as i64 > 0;
        if !genuine {
            return Err(PriceError::Invalid);
        }
        let exponent = u64_at(data, EXPONENT) as i32;
        Ok(Self {
            price: Price { mid, confidence: u64_at(data, CONFIDENCE), exponent },
            published_at: u64_at(data, PUBLISH_TIME) as i64,
        })
    }

    /// The price, if money may rest on it at `now`.
    #[inline]
    pub fn usable(&self, max_age_seconds: u32, now: i64) -> Result<Price, PriceError> {
        if self.published_at < now.saturating_sub(max_age_seconds.into()) {
            return Err(PriceError::Stale);
        }
        if self.price.confidence > self.price.mid / CONFIDENCE_PARTS {
            return Err(PriceError::Uncertain);
        }
        Ok(self.price)
    }

    /// The account data that [`Update::parse`] reads back as `self`, for sandboxes and tests.
    pub fn to_account_data(&self, feed_id: &[u8; 32]) -> [u8; ACCOUNT_LEN] {
        let mut data = [0; ACCOUNT_LEN];
        let mut put = |at: usize, bytes: &[u8]| data[at..at + bytes.len()].copy_from_slice(bytes);
        put(0, &DISCRIMINATOR);
        put(LEVEL, &[FULLY_VERIFIED]);
        put(FEED_ID, feed_id);
        put(PRICE, &self.price.mid.to_le_bytes());
        put(CONFIDENCE, &self.price.confidence.to_le_bytes());
        put(EXPONENT, &self.price.exponent.to_le_bytes());
        put(PUBLISH_TIME, &self.published_at.to_le_bytes());
        data
    }
}

/// When a price account was last written, even if with a price that [`Update::parse`] refuses.
pub fn last_published(data: &[u8]) -> Option<i64> {
    data.first_chunk::<ACCOUNT_LEN>().map(|data| u64_at(data, PUBLISH_TIME) as i64)
}

/// The sponsored push account of a feed under one of [`PUSH_ORACLES`].
pub fn push_account(oracle: &Pubkey, feed_id: &[u8; 32]) -> Pubkey {
    const SPONSORED_SHARD: u16 = 0;
    Pubkey::find_program_address(&[&SPONSORED_SHARD.to_le_bytes(), feed_id], oracle).0
}
