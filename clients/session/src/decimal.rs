use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};

/// An amount as its sender wrote it, in a JSON string or a JSON number. No arithmetic is done on it
/// until it is parsed exactly, against its asset's decimals.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Decimal(String);

impl Decimal {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Decimal {
    fn from(text: &str) -> Self {
        Self(text.trim().into())
    }
}

impl From<String> for Decimal {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Digits)
    }
}

struct Digits;

impl de::Visitor<'_> for Digits {
    type Value = Decimal;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an amount, as a string or a number")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Decimal, E> {
        Ok(text.into())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Decimal, E> {
        Ok(number.to_string().into())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Decimal, E> {
        Ok(number.to_string().into())
    }

    /// The JSON parser has made a float already. Its shortest form is the digits that were sent, as
    /// long as there were at most 15.
    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Decimal, E> {
        let text = number.to_string();
        if text.replace(['.', '-'], "").trim_start_matches('0').len() > 15 {
            return Err(E::custom("a JSON number cannot hold so many digits; send it as a string"));
        }
        Ok(text.into())
    }
}

impl JsonSchema for Decimal {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Decimal".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "type": "string" }, { "type": "number" }] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_keeps_its_digits() {
        for (json, digits) in [
            ("0.29", "0.29"),
            ("1.005", "1.005"),
            ("1e-9", "0.000000001"),
            ("18446744073709551615", "18446744073709551615"),
            ("\" 1.50 \"", "1.50"),
        ] {
            assert_eq!(serde_json::from_str::<Decimal>(json).unwrap().as_str(), digits);
        }
    }

    #[test]
    fn a_number_that_lost_digits_is_refused() {
        let refused = serde_json::from_str::<Decimal>("123456789.123456789").unwrap_err();
        assert!(refused.to_string().contains("send it as a string"));
    }
}
