//! Where the program's accounts live.

use anchor_lang::prelude::Pubkey;

pub const FACTORY_SEED: &[u8] = b"factory";
pub const BASKET_SEED: &[u8] = b"basket";
pub const SHARES_SEED: &[u8] = b"shares";
pub const ZAP_SEED: &[u8] = b"zap";

/// The factory's address and bump.
pub fn find_factory() -> (Pubkey, u8) {
    Pubkey::find_program_address(&[FACTORY_SEED], &crate::ID)
}

pub fn factory() -> Pubkey {
    find_factory().0
}

/// # Panics
/// If `symbol` is longer than a seed may be: 32 bytes.
pub fn basket(creator: &Pubkey, symbol: &str) -> Pubkey {
    find(&[BASKET_SEED, creator.as_ref(), symbol.as_bytes()])
}

pub fn share_mint(basket: &Pubkey) -> Pubkey {
    find(&[SHARES_SEED, basket.as_ref()])
}

pub fn zap(basket: &Pubkey, owner: &Pubkey) -> Pubkey {
    find(&[ZAP_SEED, basket.as_ref(), owner.as_ref()])
}

fn find(seeds: &[&[u8]]) -> Pubkey {
    Pubkey::find_program_address(seeds, &crate::ID).0
}
