//! The tokens that a new sandbox has, at their mainnet addresses.

use fuin_common::Usd;
use fuin_sdk::{Pubkey, presets};

use crate::error::Result;
use crate::ledger::Ledger;
use crate::{Token, market};

/// Wrapped SOL's mint, which also stands for SOL itself.
pub const SOL: Pubkey = presets::SOL.mint;
pub const USDC: Pubkey = presets::USDC.mint;
pub const JUP: Pubkey = presets::JUP.mint;
pub const ETH: Pubkey = presets::ETH.mint;

pub(crate) fn write(ledger: &Ledger) -> Result<()> {
    [
        Token::preset(&presets::SOL, Usd(100_000_000)),
        Token::preset(&presets::USDC, Usd(1_000_000)),
        Token::preset(&presets::JUP, Usd(500_000)),
        Token::preset(&presets::ETH, Usd(2_000_000_000)),
    ]
    .iter()
    .try_for_each(|token| market::list(ledger, token))
}
