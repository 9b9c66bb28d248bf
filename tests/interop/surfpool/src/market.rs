//! The few mainnet accounts that a vault needs, which an offline validator lacks.

use anyhow::{Context, Result};
use fuin_common::{Price, pyth};
use surfpool_sdk::{Pubkey, Surfnet};

const TOKEN: Pubkey = Pubkey::from_str_const("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA");
const CLOCK: Pubkey = Pubkey::from_str_const("SysvarC1ock11111111111111111111111111111111");

/// More than the rent of any account here.
const LAMPORTS: u64 = 1_000_000_000;

/// USDC and wrapped SOL, with their decimals.
const MINTS: [(&str, u8); 2] = [
    ("EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v", 6),
    ("So11111111111111111111111111111111111111112", 9),
];

/// Pyth's feeds for SOL and USDC, with their prices in dollars.
const FEEDS: [(&str, u64); 2] = [
    ("ef0d8b6fda2ceba41da15d4095d1da392a0d2f8ed0c6c7bc0f4cfac8c280b56d", 100),
    ("eaa020c61cc479712813461ce153894a96a6c00b21ed0cfc2798d1f9a9e9c94a", 1),
];

pub fn create_mints(surfnet: &Surfnet) -> Result<()> {
    for (address, decimals) in MINTS {
        // No authorities and no supply, then the decimals and the "initialised" flag.
        let mut mint = [0; 82];
        mint[44..46].copy_from_slice(&[decimals, 1]);
        surfnet.cheatcodes().set_account(&address.parse()?, LAMPORTS, &mint, &TOKEN)?;
    }
    Ok(())
}

/// Stamps each feed with the validator's own time, which falls behind the wall clock under load.
pub fn publish_prices(surfnet: &Surfnet) -> Result<()> {
    let clock = surfnet.rpc_client().get_account_data(&CLOCK)?;
    let published_at = i64::from_le_bytes(*clock.last_chunk().context("no clock")?);
    for (feed, dollars) in FEEDS {
        let feed: [u8; 32] = hex::FromHex::from_hex(feed)?;
        let price = Price { mid: dollars * 100_000_000, confidence: 0, exponent: -8 };
        let data = pyth::Update { price, published_at }.to_account_data(&feed);
        for (oracle, receiver) in pyth::PUSH_ORACLES.iter().zip(&pyth::RECEIVERS) {
            let address = pyth::push_account(oracle, &feed);
            surfnet.cheatcodes().set_account(&address, LAMPORTS, &data, receiver)?;
        }
    }
    Ok(())
}
