//! Typed amounts that are not tied to a vault's asset table.

use std::fmt::Display;

use fuin_sdk::{
    Amount, TokenAmount, Usd,
    amount::{AmountError, format_units, parse_units},
};

use crate::{Code, Error, Result, Session};

/// Stands for a whole holding, as in "all USDC".
pub const ALL: &str = "all";

/// What follows the word "all" at the start of `amount`.
pub fn after_all(amount: &str) -> Option<&str> {
    let (word, rest) = amount.trim().split_at_checked(ALL.len())?;
    word.eq_ignore_ascii_case(ALL).then(|| rest.trim())
}

/// A price, for which a bare number is clear: `150`, `$150` or `150USD`.
pub fn price(text: &str) -> Result<Usd> {
    match text.parse() {
        Ok(Amount::Usd(usd)) => Ok(usd),
        Err(AmountError::NoUnit(number)) => Ok(Usd(parse_units(&number, Usd::DECIMALS)?)),
        Err(other) => Err(other.into()),
        Ok(other) => Err(Error::new(
            Code::InvalidAmount,
            format!("{other} is not a price in dollars. Write it like 150."),
        )),
    }
}

/// Splits `20USDC` into its number and its asset.
pub fn of_token(text: &str) -> Result<(String, String)> {
    let refuse = |typed: &dyn Display, number: &str| {
        let message = format!(
            "{typed} names no token to move. Write it like {number}USDC, or with another symbol."
        );
        Err(Error::new(Code::InvalidAmount, message))
    };
    match text.parse() {
        Ok(Amount::Token { number, asset }) => Ok((number, asset)),
        Ok(amount @ Amount::Usd(usd)) => refuse(&amount, &dollars(usd)),
        Ok(amount) => refuse(&amount, "5"),
        Err(AmountError::NoUnit(number)) => refuse(&number, &number),
        Err(other) => Err(other.into()),
    }
}

/// Dollars as a plain decimal number.
pub fn dollars(usd: Usd) -> String {
    format_units(usd.0, Usd::DECIMALS)
}

impl Session {
    /// An amount of any token, listed or not: `20USDC`, or a number and a mint.
    pub fn tokens(&self, text: &str) -> Result<TokenAmount> {
        let (number, asset) = of_token(text)?;
        Ok(self.token(&asset)?.whole(&number)?)
    }
}
