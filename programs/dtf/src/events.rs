//! What the program logs, for indexers.

use anchor_lang::prelude::*;

use crate::Mode;

#[event]
pub struct Launched {
    pub basket: Pubkey,
    pub creator: Pubkey,
}

#[event]
pub struct ZapOpened {
    pub basket: Pubkey,
    pub owner: Pubkey,
    pub mode: Mode,
    /// USDC for a deposit, shares for a redemption.
    pub amount: u64,
}

#[event]
pub struct LegFilled {
    pub zap: Pubkey,
    pub mint: Pubkey,
    pub amount_in: u64,
    pub amount_out: u64,
}

#[event]
pub struct ZapClosed {
    pub basket: Pubkey,
    pub owner: Pubkey,
    pub mode: Mode,
    /// Shares for a deposit, USDC for a redemption.
    pub received: u64,
}

#[event]
pub struct ZapCancelled {
    pub basket: Pubkey,
    pub owner: Pubkey,
}

#[event]
pub struct AssetsProposed {
    pub basket: Pubkey,
    pub effective_at: i64,
}

#[event]
pub struct Rebalanced {
    pub basket: Pubkey,
    pub input: Pubkey,
    pub output: Pubkey,
    pub amount_in: u64,
    pub amount_out: u64,
}

#[event]
pub struct FeedChangeProposed {
    pub mint: Pubkey,
    pub effective_at: i64,
}

#[event]
pub struct AuctionStarted {
    pub basket: Pubkey,
    pub mint: Pubkey,
}

#[event]
pub struct AuctionWon {
    pub basket: Pubkey,
    pub mint: Pubkey,
    pub buyer: Pubkey,
    pub amount: u64,
    /// In USDC's base units.
    pub price: u64,
}
