//! The one reader of an argument that says how much of a token.

use fuin_sdk::{
    Amount, Token, TokenAmount, Usd, VaultView,
    amount::{AmountError, parse_units},
    presets,
};

use crate::{Code, Decimal, Dollars, Error, Result, text::quoted};

/// How much of a token, before its decimals are known. With a unit, as in "250 USDC", it is always
/// whole tokens. Only the meaning of a bare number depends on the field.
#[derive(Debug, PartialEq, Eq)]
pub struct Quantity {
    count: Count,
    /// The token, as the caller or the field names it.
    asset: String,
}

#[derive(Debug, PartialEq, Eq)]
enum Count {
    Whole(String),
    BaseUnits { field: &'static str, units: u64 },
}

impl Quantity {
    /// An amount that must name its token, such as `20USDC`.
    pub fn named(text: &str) -> Result<Self> {
        let (number, asset) = crate::amounts::of_token(text)?;
        Ok(Self { count: Count::Whole(number), asset })
    }

    /// For a field in which a bare number is whole tokens. `names` are those that the unit may have,
    /// the usual one first.
    pub fn whole(amount: &Decimal, names: &[&str]) -> Result<Self> {
        Self::read(amount, names, |number| Ok(Count::Whole(number)))
    }

    /// For a field in which a bare number is base units.
    pub fn base_units(field: &'static str, amount: &Decimal, names: &[&str]) -> Result<Self> {
        Self::read(amount, names, |number| {
            if number.contains('.') {
                let asset = usual(names);
                return Err(invalid(format!(
                    "A bare number in {field} counts base units, so it has no point. For whole \
                     tokens, write \"{number} {asset}\"."
                )));
            }
            Ok(Count::BaseUnits { field, units: parse_units(&number, 0)? })
        })
    }

    /// Exactly one of a field in base units, given with its name, and `amount_ui`.
    pub fn either(
        (field, base_units): (&'static str, Option<&Decimal>),
        amount_ui: Option<&Decimal>,
        asset: &str,
    ) -> Result<Self> {
        let is_given = |amount: &&Decimal| !amount.as_str().is_empty();
        match (base_units.filter(is_given), amount_ui.filter(is_given)) {
            (None, Some(whole)) => Self::whole(whole, &[asset]),
            (Some(units), None) => Self::base_units(field, units, &[asset]),
            _ => Err(Error::invalid(format!(
                "Give exactly one of {field} (with its unit, or in base units) and amount_ui \
                 (whole tokens)."
            ))),
        }
    }

    /// That much of one of the vault's listed assets.
    pub fn of(&self, vault: &VaultView) -> Result<TokenAmount> {
        self.of_token(vault.token(&self.asset)?, |tokens| vault.worth(tokens))
    }

    /// Refuses a bare number of base units that is worth under a cent, since whoever wrote it
    /// probably meant whole tokens.
    pub fn of_token(
        &self,
        token: Token,
        worth: impl FnOnce(TokenAmount) -> Option<Usd>,
    ) -> Result<TokenAmount> {
        let (field, tokens) = match &self.count {
            Count::Whole(number) => return Ok(token.whole(number)?),
            Count::BaseUnits { field, units } => (field, token.units(*units)),
        };
        let has_two_readings = tokens.units > 0 && token.decimals > 0;
        // Without a price, the line is a thousandth of a token.
        let unpriced_dust =
            || tokens.units < 10u64.saturating_pow(token.decimals.saturating_sub(3).into());
        if has_two_readings && worth(tokens).map_or_else(unpriced_dust, |usd| usd < Dollars::CENT) {
            let (units, small, asset) = (tokens.units, tokens.number(), canonical(&self.asset));
            return Err(Error::new(
                Code::AmbiguousAmount,
                format!(
                    "A bare {units} in {field} counts base units, which is only {small} {asset}. \
                     Nothing was done. Write \"{units} {asset}\" or \"{small} {asset}\", whichever \
                     is meant."
                ),
            ));
        }
        Ok(tokens)
    }

    /// In units of `decimals` places, for a field that never counts base units.
    pub fn scaled(&self, decimals: u8) -> Result<u64> {
        match &self.count {
            Count::Whole(number) => Ok(parse_units(number, decimals)?),
            Count::BaseUnits { units, .. } => Ok(*units),
        }
    }

    pub fn is_of(&self, asset: &str) -> bool {
        canonical(&self.asset) == canonical(asset)
    }

    /// One spelling for each amount, so that `5 usdc` is a duplicate of `5.0USDC`.
    pub fn spelling(&self) -> Result<String> {
        let asset = canonical(&self.asset);
        Ok(match (&self.count, presets::by_symbol(asset)) {
            (Count::BaseUnits { units, .. }, _) => format!("{units} units of {asset}"),
            (Count::Whole(_), Some(preset)) => {
                format!("{} units of {asset}", self.scaled(preset.decimals)?)
            }
            (Count::Whole(number), None) => format!("{} {asset}", shortest(number)),
        })
    }

    fn read(
        amount: &Decimal,
        names: &[&str],
        bare: impl FnOnce(String) -> Result<Count>,
    ) -> Result<Self> {
        let is_named = |unit: &str| {
            names.iter().any(|name| canonical(name).eq_ignore_ascii_case(canonical(unit)))
        };
        let count = match amount.as_str().parse() {
            Ok(Amount::Token { number, asset }) if is_named(&asset) => Count::Whole(number),
            Ok(Amount::Usd(usd)) if is_named("USD") => Count::Whole(crate::amounts::dollars(usd)),
            Err(AmountError::NoUnit(number)) => bare(number)?,
            Err(other) => return Err(other.into()),
            Ok(_) => {
                let (amount, asset) = (quoted(amount.as_str()), quoted(usual(names)));
                return Err(invalid(format!(
                    "{amount} is not an amount of {asset}, the asset here."
                )));
            }
        };
        Ok(Self { count, asset: names.first().copied().unwrap_or_default().into() })
    }
}

/// A number that has been read, with no grouping and no zeros that add nothing.
fn shortest(number: &str) -> String {
    let digits = number.replace([',', '_'], "");
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    format!("{whole:0>1}.{fraction}").trim_end_matches('.').into()
}

fn usual<'a>(names: &[&'a str]) -> &'a str {
    names.first().map_or("", |name| canonical(name))
}

/// A preset's symbol for any spelling of it, or for its mint.
fn canonical(asset: &str) -> &str {
    let by_mint = || presets::by_mint(&asset.trim().parse().ok()?);
    presets::by_symbol(asset).or_else(by_mint).map_or(asset.trim(), |preset| preset.symbol)
}

fn invalid(message: String) -> Error {
    Error::new(Code::InvalidAmount, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At $100 for a SOL, a cent is 100,000 lamports.
    fn lamports(text: &str, priced: bool) -> Result<u64> {
        let quantity = Quantity::base_units("amount", &text.into(), &["SOL"])?;
        Ok(quantity.of_token(Token::SOL, |it| priced.then_some(Usd(it.units / 10)))?.units)
    }

    #[test]
    fn a_unit_always_means_whole_tokens() {
        assert_eq!(lamports("250 SOL", true), Ok(250_000_000_000));
        assert_eq!(lamports("0.000000001sol", true), Ok(1));
        for other in ["250 USDC", "$250", "unlimited", "2.5"] {
            assert_eq!(lamports(other, true).unwrap_err().code, Code::InvalidAmount, "{other}");
        }
    }

    #[test]
    fn an_amount_of_an_unknown_token_has_one_spelling() {
        let spelling = |number| Quantity::named(&format!("{number} Mint")).unwrap().spelling();
        for (plain, others) in [
            ("1000", ["01000", "1_000", "1,000.00"]),
            ("0.5", [".5", "00.5", "0.50"]),
            ("0", ["00", ".0", "0."]),
        ] {
            for number in others.into_iter().chain([plain]) {
                assert_eq!(spelling(number), Ok(format!("{plain} Mint")), "{number}");
            }
        }
    }

    #[test]
    fn bare_base_units_under_a_cent_are_refused_with_both_readings() {
        assert_eq!(lamports("100000", true), Ok(100_000));
        let refusal = lamports("99999", true).unwrap_err();
        assert_eq!(refusal.code, Code::AmbiguousAmount);
        assert!(refusal.message.contains(r#""99999 SOL" or "0.000099999 SOL""#), "{refusal}");
    }

    #[test]
    fn without_a_price_the_line_is_a_thousandth_of_a_token() {
        assert_eq!(lamports("1000000", false), Ok(1_000_000));
        assert_eq!(lamports("999999", false).unwrap_err().code, Code::AmbiguousAmount);
    }
}
