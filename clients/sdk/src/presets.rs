//! Well-known assets, with their mints and Pyth feeds.

use anchor_lang::prelude::pubkey;
use fuin_common::Usd;
use fuin_common::pyth::{PUSH_ORACLES, push_account};
use fuin_common::token::NATIVE_MINT;

use crate::Pubkey;
use crate::chain::Cluster;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Preset {
    pub symbol: &'static str,
    /// On mainnet, and in the sandbox.
    pub mint: Pubkey,
    pub devnet_mint: Option<Pubkey>,
    pub decimals: u8,
    pub feed_id: [u8; 32],
    /// Spending is charged at this price, so that a stale feed cannot stop a payment.
    pub face_value: Option<Usd>,
}

const DOLLAR: Option<Usd> = Some(Usd(1_000_000));

pub const SOL: Preset = Preset {
    devnet_mint: Some(NATIVE_MINT),
    ..preset(
        "SOL",
        NATIVE_MINT,
        9,
        "ef0d8b6fda2ceba41da15d4095d1da392a0d2f8ed0c6c7bc0f4cfac8c280b56d",
    )
};
pub const USDC: Preset = Preset {
    devnet_mint: Some(pubkey!("4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU")),
    face_value: DOLLAR,
    ..preset(
        "USDC",
        pubkey!("EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"),
        6,
        "eaa020c61cc479712813461ce153894a96a6c00b21ed0cfc2798d1f9a9e9c94a",
    )
};
pub const USDT: Preset = Preset {
    face_value: DOLLAR,
    ..preset(
        "USDT",
        pubkey!("Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB"),
        6,
        "2b89b9dc8fdf9f34709a5b106b472f0f39bb6ca9ce04b0fd7f2e971688e2e53b",
    )
};
/// Wormhole's wrapped BTC.
pub const BTC: Preset = preset(
    "BTC",
    pubkey!("3NZ9JMVBmGAqocybic2c7LQCJScmgsAZ6vQqTDzcqmJh"),
    8,
    "e62df6c8b4a85fe1a67db44dc12de5db330f7ac66b72dc658afedf0f4a415b43",
);
/// Wormhole's wrapped ETH.
pub const ETH: Preset = preset(
    "ETH",
    pubkey!("7vfCXTUXx5WJV5JADk17DUJ4ksgau7utNKj4b963voxs"),
    8,
    "ff61491a931112ddf1bd8147cd1b641375f79f5825126d665480874634fd0ace",
);
pub const JUP: Preset = preset(
    "JUP",
    pubkey!("JUPyiwrYJFskUPiHa7hkeR8VUtAeFoSYbKedZNsDvCN"),
    6,
    "0a0408d619e9380abad35060f9192039ed5042fa6f82301d0e48bb52be830996",
);
pub const BONK: Preset = preset(
    "BONK",
    pubkey!("DezXAZ8z7PnrnRJjz3wXBoRgixCa6xjnB7YaB1pPB263"),
    5,
    "72b021217ca3fe68922a19aaf990109cb9d84e9ad004b4d2025ad6f529314419",
);
pub const RAY: Preset = preset(
    "RAY",
    pubkey!("4k3Dyjzvzp8eMZWUXbBCjEvwSkkk59S5iCNLY3QrkX6R"),
    6,
    "91568baa8beb53db23eb3fb7f22c6e8bd303d103919e19733f2bb642d3e7987a",
);
pub const WIF: Preset = preset(
    "WIF",
    pubkey!("EKpQGSJtjMFqKZ9KQanSqYXRcF8fBopzLHYxdM65zcjm"),
    6,
    "4ca4beeca86f0d164160323817a4e42b10010a724c2217c6ee41b54cd4cc61fc",
);

pub const ALL: &[Preset] = &[SOL, USDC, USDT, BTC, ETH, JUP, BONK, RAY, WIF];

/// In any letter case.
pub fn by_symbol(symbol: &str) -> Option<&'static Preset> {
    ALL.iter().find(|preset| preset.symbol.eq_ignore_ascii_case(symbol.trim()))
}

pub fn by_mint(mint: &Pubkey) -> Option<&'static Preset> {
    ALL.iter().find(|preset| preset.mint == *mint || preset.devnet_mint == Some(*mint))
}

impl Preset {
    pub fn mint_on(&self, cluster: Cluster) -> Option<Pubkey> {
        match cluster {
            Cluster::Devnet => self.devnet_mint,
            _ => Some(self.mint),
        }
    }

    /// The sponsored push account under Pyth's original programs.
    pub fn price_account(&self) -> Pubkey {
        push_account(&PUSH_ORACLES[0], &self.feed_id)
    }
}

const fn preset(symbol: &'static str, mint: Pubkey, decimals: u8, feed_hex: &str) -> Preset {
    const fn digit(hex: u8) -> u8 {
        (hex as char).to_digit(16).expect("a hex digit") as u8
    }
    let (hex, mut feed_id, mut i) = (feed_hex.as_bytes(), [0; 32], 0);
    while i < feed_id.len() {
        feed_id[i] = digit(hex[2 * i]) << 4 | digit(hex[2 * i + 1]);
        i += 1;
    }
    Preset { symbol, mint, devnet_mint: None, decimals, feed_id, face_value: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn feeds_lead_to_pyths_mainnet_accounts() {
        assert_eq!(SOL.price_account(), pubkey!("7UVimffxr9ow1uXYxsr4LHAcV58mLzhmwaeKvJ1pjLiE"));
        assert_eq!(USDC.price_account(), pubkey!("Dpw1EAVrSB1ibxiDQyTAW6Zip3J4Btk2x4SgApQCeFbX"));
        assert_eq!(BTC.price_account(), pubkey!("4cSM2e6rvbGQUFiJbqytoVMi5GgghSMr8LwVrT9VPSPo"));
        assert_eq!(ETH.price_account(), pubkey!("42amVS4KgzR9rA28tkVYqVXjq9Qa8dcZQMbH5EYFX6XC"));
    }
}
