//! Our reader of price accounts agrees with Pyth's, and rounding never favours the spender.
//!
//! An input is the time, the greatest age, an amount and its decimals, and then the account.

use anchor_lang::prelude::Clock;
use anchor_lang::{AccountDeserialize, AnchorDeserialize};
use fuin_common::pyth::{ACCOUNT_LEN, RECEIVERS, Update};
use fuin_common::{Price, Rounding, Tokens};
use pyth_solana_receiver_sdk::price_update::PriceUpdateV2;

use crate::Target;

const FEED: [u8; 32] = [7; 32];
const NOW: i64 = 1_800_000_000;

pub fn target() -> Target {
    let seed = |(mid, exponent)| {
        let price = Price { mid, confidence: mid / 100, exponent };
        let account = Update { price, published_at: NOW - 5 }.to_account_data(&FEED);
        let head = anchor_lang::prelude::borsh::to_vec(&(NOW, 60u32, 1_500_000u64, 6u8)).unwrap();
        [&head[..], &account].concat()
    };
    Target::new([(100_000_000, -8), (7, 2), (1 << 62, -18)].map(seed), check)
}

fn check(mut input: &[u8]) -> bool {
    let Ok((now, max_age, units, decimals)) = <(i64, u32, u64, u8)>::deserialize(&mut input) else {
        return false;
    };
    let ours = Update::parse(&RECEIVERS[0], input, &FEED).and_then(|it| it.usable(max_age, now));

    // A fully verified update leaves its account's last byte unused, and Pyth's reader does without it.
    let update = PriceUpdateV2::try_deserialize(&mut &*input).ok();
    let clock = Clock { unix_timestamp: now, ..Clock::default() };
    let theirs = (update.filter(|_| input.len() >= ACCOUNT_LEN))
        .and_then(|update| update.get_price_no_older_than(&clock, max_age.into(), &FEED).ok())
        .filter(|it| it.price > 0 && u128::from(it.conf) * 50 <= it.price as u128)
        .map(|it| Price { mid: it.price as u64, confidence: it.conf, exponent: it.exponent });
    assert_eq!(ours.ok(), theirs);

    let (Ok(price), tokens) = (ours, Tokens { units, decimals }) else { return false };
    if let (Some(charge), Some(worth)) = (price.charge(tokens), price.value(tokens, Rounding::Down))
    {
        assert!(charge >= worth && (charge.0 > 0 || units == 0));
        let bought = |usd| price.tokens(usd, decimals, Rounding::Down).map(|it| it.units);
        assert!(bought(worth).is_none_or(|it| it <= units));
        assert!(bought(charge).is_none_or(|it| it >= units));
    }
    true
}
