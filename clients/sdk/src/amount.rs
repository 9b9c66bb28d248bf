//! Amounts as people type and read them. No float is involved.

use std::fmt;
use std::str::FromStr;

use fuin_common::Usd;

use crate::printable::printable;

/// The longest text that is read as an amount.
const MAX_LEN: usize = 96;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AmountError {
    #[error(
        "\"{0}\" has no unit. Write it like {0}USDC or {0}SOL, or {0}USD for a limit in dollars."
    )]
    NoUnit(String),
    #[error(
        "\"{0}\" has a comma, which may group thousands or mark decimals. Write {spelling}.",
        spelling = without_comma(.0)
    )]
    Comma(String),
    #[error(
        "\"{text}\" has more than the {decimals} decimals that its unit has. The nearest below is {nearest}."
    )]
    TooPrecise { text: String, decimals: u8, nearest: String },
    #[error("\"{0}\" is too large.")]
    TooLarge(String),
    #[error("\"{0}\" is not an amount. Write it like 100USD, $100, 1.5SOL or \"20 USDC\".")]
    Malformed(String),
    #[error(
        "\"{0}\" is not a plain number. This takes digits alone, such as 5 or 1.5, with no sign or unit."
    )]
    NotANumber(String),
}

/// A number with its unit: `100USD`, `$100`, `1.5SOL`, `20 usdc`, `3 <mint>`, or `unlimited`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Amount {
    Usd(Usd),
    /// `number` is in whole tokens. It becomes base units once the asset's decimals are known.
    Token {
        number: String,
        asset: String,
    },
    /// Lifts a cap. It is never an amount to send.
    Unlimited,
}

impl FromStr for Amount {
    type Err = AmountError;

    fn from_str(text: &str) -> Result<Self, AmountError> {
        let text = trimmed(text)?;
        if text.eq_ignore_ascii_case("unlimited") {
            return Ok(Self::Unlimited);
        }
        let (in_dollars, rest) =
            text.strip_prefix('$').map_or((false, text), |rest| (true, rest.trim_start()));
        let end =
            rest.find(|c: char| !matches!(c, '0'..='9' | '.' | ',' | '_')).unwrap_or(rest.len());
        let (number, unit) = (&rest[..end], rest[end..].trim_start());
        let as_typed = |error| match error {
            AmountError::Malformed(_) => malformed(text),
            other => other,
        };
        digits(number).map_err(as_typed)?;
        match unit {
            "" if !in_dollars => Err(AmountError::NoUnit(number.into())),
            _ if unit.is_empty() || unit == "$" || unit.eq_ignore_ascii_case("usd") => {
                Ok(Self::Usd(Usd(parse_units(number, Usd::DECIMALS)?)))
            }
            _ if in_dollars || !unit.chars().all(|c| c.is_ascii_alphanumeric()) => {
                Err(malformed(text))
            }
            _ => Ok(Self::Token { number: number.into(), asset: unit.into() }),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Usd(usd) => f.write_str(&format_usd(*usd)),
            Self::Token { number, asset } => write!(f, "{number} {asset}"),
            Self::Unlimited => f.write_str("unlimited"),
        }
    }
}

/// Reads a plain decimal number of whole units as base units, exactly.
pub fn parse_units(number: &str, decimals: u8) -> Result<u64, AmountError> {
    let number = trimmed(number)?;
    let (whole, fraction) = digits(number).map_err(|error| match error {
        AmountError::Malformed(text) => AmountError::NotANumber(text),
        other => other,
    })?;
    let places = usize::from(decimals);
    let (kept, beyond) = fraction.split_at(places.min(fraction.len()));
    let units = format!("0{whole}{kept:0<places$}")
        .parse()
        .or(Err(AmountError::TooLarge(number.into())))?;
    if beyond.bytes().any(|digit| digit != b'0') {
        return Err(AmountError::TooPrecise {
            text: number.into(),
            decimals,
            nearest: format_units(units, decimals),
        });
    }
    Ok(units)
}

/// Base units as whole units, with no trailing zeros: `1.5`, `20`.
pub fn format_units(units: u64, decimals: u8) -> String {
    let places = usize::from(decimals);
    let padded = format!("{units:0>width$}", width = places + 1);
    let (whole, fraction) = padded.split_at(padded.len() - places);
    match fraction.trim_end_matches('0') {
        "" => whole.into(),
        fraction => format!("{whole}.{fraction}"),
    }
}

/// At least cents, and never rounded: `$5.00`, `$0.000001`.
pub fn format_usd(usd: Usd) -> String {
    let plain = format_units(usd.0, Usd::DECIMALS);
    let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
    format!("${whole}.{fraction:0<2}")
}

fn trimmed(text: &str) -> Result<&str, AmountError> {
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.len() > MAX_LEN { Err(malformed(text)) } else { Ok(text) }
}

/// `1500 or 1.5` for `1,500`, and `1.5` for `1,5`.
fn without_comma(number: &str) -> String {
    let Some((whole, rest)) = number
        .split_once(',')
        .filter(|(whole, rest)| !whole.contains('.') && !rest.contains([',', '.']))
    else {
        return "it with no grouping, and a point for decimals".into();
    };
    let decimal = format!("{whole}.{rest}");
    let decimal = decimal.trim_end_matches('0').trim_end_matches('.');
    if rest.len() == 3 { format!("{whole}{rest} or {decimal}") } else { decimal.into() }
}

fn malformed(text: &str) -> AmountError {
    AmountError::Malformed(printable(text, MAX_LEN))
}

/// The digits before and after the point.
fn digits(number: &str) -> Result<(String, &str), AmountError> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if number.contains(',') {
        // `1,000.50` and `1,000,000` have one reading. `1,000` and `1,5` have two.
        let groups: Vec<_> = whole.split(',').collect();
        let grouped =
            (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3);
        if !grouped || fraction.contains(',') || (fraction.is_empty() && groups.len() < 3) {
            return Err(AmountError::Comma(printable(number, MAX_LEN)));
        }
    }
    let whole = whole.replace([',', '_'], "");
    let all = || whole.bytes().chain(fraction.bytes());
    if all().next().is_none() || !all().all(|digit| digit.is_ascii_digit()) {
        return Err(malformed(number));
    }
    Ok((whole, fraction))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn dollars_are_read_however_they_are_typed() {
        for text in [
            "1500USD",
            "$1500",
            " 1500 usd\r\n",
            "$ 1,500.00",
            "1_500$",
            "\u{feff}$1500 USD",
            "1500\u{a0}Usd",
        ] {
            assert_eq!(text.parse(), Ok(Amount::Usd(Usd(1_500_000_000))), "{text:?}");
        }
    }

    #[test]
    fn numbers_that_floats_get_wrong_are_exact() {
        assert_eq!(parse_units("0.29", 9), Ok(290_000_000));
        assert_eq!(parse_units("1.005", 6), Ok(1_005_000));
        assert_eq!(parse_units(".5", 1), Ok(5));
        assert_eq!(parse_units("7.000", 0), Ok(7));
    }

    #[test]
    fn each_mistake_is_named() {
        let error = |text: &str| text.parse::<Amount>().unwrap_err();
        assert_eq!(error("100"), AmountError::NoUnit("100".into()));
        assert_eq!(error("1,000SOL"), AmountError::Comma("1,000".into()));
        assert_eq!(error("1.000,50USD"), AmountError::Comma("1.000,50".into()));
        assert_eq!(error("$99999999999999"), AmountError::TooLarge("99999999999999".into()));
        assert!(error("$0.0000019").to_string().ends_with("The nearest below is 0.000001."));
        assert!(error("$1,000").to_string().ends_with("Write 1000 or 1."));
        assert!(error("2,50SOL").to_string().ends_with("Write 2.5."));
        for text in ["", "SOL", "-1SOL", "1.2.3SOL", "$5 SOL", "1 000 SOL", ".SOL"] {
            assert_eq!(error(text), AmountError::Malformed(text.into()));
        }
    }

    #[test]
    fn dollars_show_cents_and_lose_nothing() {
        assert_eq!([0, 1, 5_100_000].map(Usd).map(format_usd), ["$0.00", "$0.000001", "$5.10"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_is_printed_reads_back(units: u64, decimals in 0..=30u8) {
            prop_assert_eq!(parse_units(&format_units(units, decimals), decimals), Ok(units));
        }

        #[test]
        fn any_text_is_an_amount_that_survives_printing_or_a_clean_error(text in "[$0-9.,_ a-zA-Z\u{1b}é€-]{0,12}") {
            match text.parse::<Amount>() {
                Ok(amount) => prop_assert_eq!(amount.to_string().parse(), Ok(amount)),
                Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
            }
        }
    }
}
