//! Money in replies. Each type is a decimal string of whole units in JSON, and carries its unit in text.

use std::{fmt, iter::Sum, str::FromStr};

use fuin_sdk::{
    TokenAmount, Usd,
    amount::{AmountError, format_units, format_usd, parse_units},
};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// `"4"` in JSON, and `$4.00` in text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
#[schemars(with = "String", inline, description = "")]
pub struct Dollars(pub Usd);

/// Dollars or one token, such as a budget. `"1.5"` in JSON, and `1.5 SOL` in text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(with = "String", inline, description = "")]
pub enum Money {
    Usd(Usd),
    Token(TokenAmount),
}

/// An exact number whose unit stands in another field, for a reply that the journal stores and reads back.
#[derive(Clone, Copy, Debug, JsonSchema)]
#[schemars(with = "String", inline, description = "")]
pub struct Number {
    units: u64,
    decimals: u8,
}

impl Dollars {
    pub const CENT: Usd = Usd(10_000);

    /// Rounded down, for a table.
    pub fn whole_cents(self) -> Self {
        Self(Usd(self.0.0 - self.0.0 % Self::CENT.0))
    }
}

impl Money {
    /// The name of the dollar, where a field names a unit.
    pub const USD: &str = "USD";

    /// In base units, or millionths of a dollar.
    pub fn units(self) -> u64 {
        self.number().units
    }

    pub fn number(self) -> Number {
        match self {
            Self::Usd(Usd(units)) => Number { units, decimals: Usd::DECIMALS },
            Self::Token(TokenAmount { token, units }) => Number { units, decimals: token.decimals },
        }
    }
}

impl Number {
    /// As [`Money`] in that unit would be shown.
    pub fn with_unit(self, unit: &str) -> String {
        let scale = Usd::DECIMALS.checked_sub(self.decimals).map(|places| 10u64.pow(places.into()));
        match scale.and_then(|scale| self.units.checked_mul(scale)) {
            Some(micros) if unit == Money::USD => format_usd(Usd(micros)),
            _ => format!("{self} {unit}"),
        }
    }
}

impl Sum for Dollars {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        Self(Usd(parts.fold(0, |sum, part| part.0.0.saturating_add(sum))))
    }
}

impl fmt::Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Money::Usd(self.0).fmt(f)
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usd(usd) => f.write_str(&format_usd(*usd)),
            Self::Token(tokens) => tokens.fmt(f),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format_units(self.units, self.decimals))
    }
}

impl Serialize for Dollars {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Money::Usd(self.0).serialize(serializer)
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.number().serialize(serializer)
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl FromStr for Number {
    type Err = AmountError;

    fn from_str(text: &str) -> Result<Self, AmountError> {
        let places = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let decimals = places.try_into().unwrap_or(u8::MAX);
        Ok(Self { units: parse_units(text, decimals)?, decimals })
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use fuin_sdk::Token;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stored_number_is_shown_as_its_money_was() {
        for (money, unit, stored, shown) in [
            (Money::Usd(Usd(4_500_000)), "USD", "4.5", "$4.50"),
            (Money::Token(Token::SOL.units(1)), "SOL", "0.000000001", "0.000000001 SOL"),
        ] {
            assert_eq!((json!(money), money.to_string()), (json!(stored), shown.into()));
            let read: Number = serde_json::from_value(json!(money)).unwrap();
            assert_eq!(read.with_unit(unit), shown);
        }
    }
}
