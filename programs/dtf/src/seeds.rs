//! The seeds of the program's accounts.

use anchor_lang::prelude::*;

#[constant]
pub const FACTORY_SEED: &[u8] = b"factory";
/// Then the creator and the symbol.
#[constant]
pub const BASKET_SEED: &[u8] = b"basket";
/// Then the basket.
#[constant]
pub const SHARES_SEED: &[u8] = b"shares";
/// Then the basket and the owner.
#[constant]
pub const ZAP_SEED: &[u8] = b"zap";
/// Then whoever pays its rent, and a nonce.
#[constant]
pub const PARKED_SEED: &[u8] = b"parked";
/// Then the basket.
#[constant]
pub const AUCTION_SEED: &[u8] = b"auction";
