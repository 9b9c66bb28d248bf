//! Amounts as the page shows them: grouped in thousands, with dollars to the cent.

use fuin_sdk::{Limit, Rounding, Token, TokenAmount, Usd, VaultView, amount::format_usd, presets};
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

/// How to name a token in a form, so that it is read back as that token.
pub fn spelling(token: Token) -> String {
    presets::by_mint(&token.mint).map_or_else(|| token.mint.to_string(), |it| it.symbol.into())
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

pub fn grouped(number: &str) -> String {
    if let Some(size) = number.strip_prefix('-') {
        return format!("-{}", grouped(size));
    }
    let mut text = number.to_owned();
    let whole = number.find('.').unwrap_or(number.len());
    for at in (1..whole).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// An amount without its commas, if they stand exactly where the page puts them.
pub fn ungrouped(amount: &str) -> String {
    let rest = amount.trim().trim_start_matches('$');
    let number = rest.split(|c: char| !matches!(c, '0'..='9' | '.' | ',')).next().unwrap_or(rest);
    let plain = number.replace(',', "");
    let is_grouped = !number.starts_with('0') && grouped(&plain) == number;
    if is_grouped { amount.replacen(number, &plain, 1) } else { amount.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commas_that_group_thousands_are_dropped() {
        let read = ["8,830 USDC", "$1,250,000.50", "1,000SOL"].map(ungrouped);
        assert_eq!(read, ["8830 USDC", "$1250000.50", "1000SOL"]);
        for unclear in ["1,5 SOL", "0,500 SOL", "1.000,50 USD", "12,34,567 USD", ",500 USD"] {
            assert_eq!(ungrouped(unclear), unclear);
        }
    }

    #[test]
    fn dollars_are_grouped_and_rounded_the_way_that_is_asked() {
        let shown = |micros| [Rounding::Down, Rounding::Up].map(|way| dollars(Usd(micros), way));
        assert_eq!(shown(0), ["$0.00", "$0.00"]);
        assert_eq!(shown(1), ["$0.000001", "$0.000001"]);
        assert_eq!(shown(999_990_001), ["$999.99", "$1,000.00"]);
        assert_eq!(shown(123_456_789_000_000), ["$123,456,789.00", "$123,456,789.00"]);
    }
}
