//! The unit in which a tree of intents counts.

use fuin_sdk::{
    IntentView, Token, TokenAmount, Usd, VaultView,
    amount::{format_units, format_usd, parse_units},
    program::state::NO_LIMIT,
};

/// What a tree counts in: one token, or else dollars.
#[derive(Clone, Copy, Debug)]
pub struct Unit(Option<Token>);

impl Unit {
    pub fn of(vault: &VaultView, intent: &IntentView) -> Self {
        Self(vault.unit_token(intent.state.unit))
    }

    /// For a spend whose intent has been closed. A tree that counts in a token charges exactly the
    /// amount, so any other charge was in dollars. Where the two are equal, so is the token's worth.
    pub fn inferred(spent: TokenAmount, charged: u64) -> Self {
        Self(Some(spent.token).filter(|_| charged == spent.units))
    }

    pub fn name(self) -> String {
        self.0.map_or("USD".into(), |token| token.symbol())
    }

    /// In whole units.
    pub fn number(self, value: u64) -> String {
        format_units(value, self.0.map_or(Usd::DECIMALS, |token| token.decimals))
    }

    pub fn limit(self, value: u64) -> Option<String> {
        (value != NO_LIMIT).then(|| self.number(value))
    }

    /// A reply's number with its unit, for people: `$4.00` or `1.5 SOL`.
    pub fn label(number: &str, unit: &str) -> String {
        match parse_units(number, Usd::DECIMALS) {
            Ok(micros) if unit == "USD" => format_usd(Usd(micros)),
            _ => format!("{number} {unit}"),
        }
    }
}

pub(crate) fn exposure_in_words(usd: Option<&str>) -> String {
    // An unlimited budget is stored as the largest number, less whatever it has spent.
    match usd {
        Some(usd) if usd.split('.').next().is_some_and(|whole| whole.len() < 14) => {
            format!("Agents can still spend at most {}.", Unit::label(usd, "USD"))
        }
        Some(_) => "Agents can still spend without limit.".into(),
        None => "What agents can still spend has no dollar value: a budget is unlimited, or its token has no price.".into(),
    }
}
