//! Our reader of price accounts, beside Pyth's own.

use anchor_lang::AccountDeserialize;
use anchor_lang::prelude::{Clock, Pubkey};
use fuin_common::Price;
use fuin_common::pyth::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pyth_solana_receiver_sdk::price_update::PriceUpdateV2;

const FEED: [u8; 32] = [7; 32];
const NOW: i64 = 1_800_000_000;

fn account(mid: u64, confidence: u64, age: i64) -> [u8; ACCOUNT_LEN] {
    let price = Price { mid, confidence, exponent: -8 };
    Update { price, published_at: NOW - age }.to_account_data(&FEED)
}

fn read(owner: &Pubkey, data: &[u8]) -> Result<Price, PriceError> {
    Update::parse(owner, data, &FEED)?.usable(60, NOW)
}

#[test]
fn each_fault_has_its_error() {
    let [first, second] = &RECEIVERS;
    assert_eq!(read(second, &account(100, 2, 60)).map(|price| price.mid), Ok(100));
    assert_eq!(read(first, &account(100, 2, 61)), Err(PriceError::Stale));
    assert_eq!(read(first, &account(100, 3, 0)), Err(PriceError::Uncertain));
    assert_eq!(read(first, &account(0, 0, 0)), Err(PriceError::Invalid));
    assert_eq!(read(first, &account(100, 0, 0)[..133]), Err(PriceError::Invalid));
    assert_eq!(read(&PUSH_ORACLES[0], &account(100, 0, 0)), Err(PriceError::Invalid));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn agrees_with_pyths_sdk_on_damaged_accounts(
        mid in 1..u64::MAX / 2,
        age in -5..90i64,
        damage in prop::collection::vec((0..ACCOUNT_LEN, any::<u8>()), 0..3),
    ) {
        let mut data = account(mid, mid / 100, age);
        for (at, byte) in damage {
            data[at] = byte;
        }
        let clock = Clock { unix_timestamp: NOW, ..Clock::default() };
        let theirs = PriceUpdateV2::try_deserialize(&mut &data[..])
            .ok()
            .and_then(|update| update.get_price_no_older_than(&clock, 60, &FEED).ok())
            .filter(|price| price.price > 0 && u128::from(price.conf) * 50 <= price.price as u128)
            .map(|price| Price { mid: price.price as u64, confidence: price.conf, exponent: price.exponent });
        prop_assert_eq!(read(&RECEIVERS[0], &data).ok(), theirs);
    }
}
