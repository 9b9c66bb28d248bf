use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::value::RawValue;

const MAX_CHARS: usize = 128;
const DECIMALS: usize = 18;
const QUOTIENT_DECIMALS: usize = 12;

/// A number, digit for digit as a service wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Figure(String);

impl Figure {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// In units of 10^-18. `None` for a negative or huge number, or one with an exponent.
    pub(crate) fn fixed(&self) -> Option<u128> {
        if !self.0.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
            return None;
        }
        let (whole, fraction) = self.0.split_once('.').unwrap_or((&self.0, ""));
        format!("{whole}{fraction:0<DECIMALS$.DECIMALS$}").parse().ok()
    }

    pub(crate) fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let one = 10u128.pow(QUOTIENT_DECIMALS as u32);
        let quotient = self.fixed()?.checked_mul(one)?.checked_div(divisor.fixed()?)?;
        let text = format!("{}.{:0QUOTIENT_DECIMALS$}", quotient / one, quotient % one);
        (quotient > 0).then(|| Self(text.trim_end_matches('0').trim_end_matches('.').to_owned()))
    }
}

impl<'de> Deserialize<'de> for Figure {
    /// Services write numbers both bare and in quotes.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <Box<RawValue>>::deserialize(deserializer)?;
        let text = raw.get().trim_matches('"');
        if text.len() > MAX_CHARS || text.parse::<serde_json::Number>().is_err() {
            return Err(D::Error::custom("expected a number"));
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
