//! An amount is worth exactly its digits, survives printing, and has one spelling in the journal.

use fuin_sdk::amount::{format_units, parse_units};
use fuin_sdk::{Amount, Usd};
use fuin_session::Quantity;

use crate::{Target, refused};

/// Printing may add a space and a zero, which would take longer text past the limit of 96 bytes.
const LONGEST: usize = 94;
const SEEDS: [&str; 8] = [
    "100USD",
    "$ 1,500.25",
    "1_500$",
    "1.5SOL",
    " 20 usdc\r\n",
    "0.25 3NZ9JMVBmGAqocybic2c7LQCJScmgsAZ6vQqTDzcqmJh",
    "18446744073.709551615 SOL",
    "Unlimited",
];

pub fn target() -> Target {
    Target::new(SEEDS, |input| str::from_utf8(input).is_ok_and(check))
}

fn check(text: &str) -> bool {
    let amount = match text.parse::<Amount>() {
        Ok(amount) => amount,
        Err(error) => return refused(error),
    };
    if text.len() > LONGEST {
        return true;
    }
    assert_eq!(amount.to_string().parse().as_ref(), Ok(&amount));
    match amount {
        Amount::Usd(usd) => assert_eq!(Some(usd.0), exactly(text, Usd::DECIMALS)),
        Amount::Token { number, asset } => {
            assert!(text.contains(&number) && text.trim_end().ends_with(&asset));
            for decimals in [0, 6, 9, 19] {
                assert_eq!(parse_units(&number, decimals).ok(), exactly(&number, decimals));
            }
            if let Some(units) = exactly(&number, 6) {
                let spelling = |text: &str| Quantity::named(text).unwrap().spelling().ok();
                let plain = format!("{} {asset}", format_units(units, 6));
                assert_eq!(spelling(text), spelling(&plain));
            }
        }
        Amount::Unlimited => {}
    }
    true
}

/// The digits of `text` times ten to the `decimals`, if that is a whole number that fits.
fn exactly(text: &str, decimals: u8) -> Option<u64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = |part: &str| part.chars().filter_map(|c| c.to_digit(10)).collect::<Vec<_>>();
    let mut fraction = digits(fraction);
    if fraction.iter().skip(decimals.into()).any(|&digit| digit != 0) {
        return None;
    }
    fraction.resize(decimals.into(), 0);
    let mut all = digits(whole).into_iter().chain(fraction);
    all.try_fold(0u64, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()))
}
