//! Amounts as the page shows them: grouped in thousands, with dollars to the cent.

use fuin_sdk::{Limit, Rounding, TokenAmount, Usd, VaultView, amount::format_usd};
use fuin_session::Dollars;

const CENT: u64 = Dollars::CENT.0;

/// Less than a cent is shown exactly, so that something never reads as nothing.
pub fn dollars(Usd(micros): Usd, rounding: Rounding) -> String {
    let rounded = match rounding {
        _ if micros < CENT => micros,
        Rounding::Down => micros - micros % CENT,
        Rounding::Up => micros.div_ceil(CENT).saturating_mul(CENT),
    };
    exactly(Usd(rounded))
}

pub fn exactly(usd: Usd) -> String {
    format!("${}", grouped(format_usd(usd).trim_start_matches('$')))
}

pub fn number(tokens: TokenAmount) -> String {
    grouped(&tokens.number())
}

/// A value in a tree's unit.
pub fn in_unit(vault: &VaultView, unit: u8, value: u64, rounding: Rounding) -> String {
    match vault.unit_token(unit) {
        _ if Limit::new(value).is_unlimited() => "Unlimited".into(),
        Some(token) => format!("{} {}", number(token.units(value)), token.symbol()),
        None => dollars(Usd(value), rounding),
    }
}

/// In thousandths, rounded up, so that any part at all shows.
pub fn share(part: u64, whole: u64) -> u16 {
    (u128::from(part) * 1000).div_ceil(u128::from(whole).max(1)).min(1000) as u16
}

pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{} {}", grouped(&number.to_string()), if number == 1 { one } else { many })
}

fn grouped(number: &str) -> String {
    let mut text = number.to_owned();
    let whole = number.find('.').unwrap_or(number.len());
    for at in (1..whole).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dollars_are_grouped_and_rounded_the_way_that_is_asked() {
        let shown = |micros| [Rounding::Down, Rounding::Up].map(|way| dollars(Usd(micros), way));
        assert_eq!(shown(0), ["$0.00", "$0.00"]);
        assert_eq!(shown(1), ["$0.000001", "$0.000001"]);
        assert_eq!(shown(999_990_001), ["$999.99", "$1,000.00"]);
        assert_eq!(shown(123_456_789_000_000), ["$123,456,789.00", "$123,456,789.00"]);
    }
}
