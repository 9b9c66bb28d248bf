use anchor_lang::prelude::*;
use bytemuck::{Pod, Zeroable};
use fuin_common::pyth::Update;
use fuin_common::{Price, Tokens};

use super::Window;
use crate::error::Checked;

/// The oldest that a guardian may let a price be.
#[constant]
pub const MAX_PRICE_AGE_SECONDS: u32 = 1_800;

/// A row of the vault's asset table. Rows are never removed, so intents may name them by index.
#[derive(
    AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable,
)]
#[repr(C)]
pub struct Asset {
    /// Wrapped SOL's mint stands for SOL too.
    pub mint: Pubkey,
    /// The vault's associated token account, the only one that agents can reach.
    pub token_account: Pubkey,
    /// The one Pyth push account that prices this asset. Unused while `max_age_seconds` is 0.
    pub price_account: Pubkey,
    pub feed_id: [u8; 32],
    /// Micro-dollars charged for one whole token, in place of the feed. 0 means none.
    pub fixed_price: u64,
    /// Base units that all agents together may spend in a UTC day. `u64::MAX` means no cap.
    pub daily_cap: u64,
    pub today: Window,
    /// The oldest price that is accepted. 0 means that there is no feed.
    pub max_age_seconds: u32,
    pub decimals: u8,
    pub enabled: u8,
    pub token_2022: u8,
    pub padding: [u8; 1],
}

impl Asset {
    #[inline(always)]
    pub fn has_feed(&self) -> bool {
        self.max_age_seconds != 0
    }

    #[inline(always)]
    pub fn tokens(&self, units: u64) -> Tokens {
        Tokens { units, decimals: self.decimals }
    }

    /// The price in the account at `self.price_account`, given that account's owner and data.
    #[inline]
    pub fn read_price(&self, owner: &Pubkey, data: &[u8], now: i64) -> Checked<Price> {
        Ok(Update::parse(owner, data, &self.feed_id)?.usable(self.max_age_seconds, now)?)
    }
}
