//! What the shop charges, and by which scheme.

use std::{fmt, str::FromStr};

use fuin_sdk::Usd;
use fuin_session::{Error, Result};

use super::{ITEMS, Item};

/// A way to pay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheme {
    /// x402, one transfer.
    #[default]
    Exact,
    /// MPP, one transfer.
    Charge,
    /// x402, through a channel. The price is a ceiling, of which the shop takes half.
    Upto,
    /// MPP, with a voucher for each call.
    Session,
}

/// How the shop sells. A request can ask otherwise, with `?price=` and `?scheme=`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pricing {
    /// For every item, in place of its own.
    pub price: Option<Usd>,
    pub scheme: Scheme,
    /// With `?replay`, a payment that has been served is served again, as some sellers allow.
    pub replays: bool,
}

impl Pricing {
    /// Each item's path and price.
    pub fn prices(&self) -> impl Iterator<Item = (&'static str, Usd)> {
        ITEMS.iter().map(|item| (item.path, Usd(self.of(item))))
    }

    pub(super) fn of(&self, item: &Item) -> u64 {
        self.price.map_or(item.micro_usd, |price| price.0)
    }

    pub(super) fn asked_in(mut self, query: &str) -> Result<Self> {
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            match &*name {
                "price" => self.price = Some(price(&value)?),
                "scheme" => self.scheme = value.parse()?,
                "replay" => self.replays = true,
                _ => {}
            }
        }
        Ok(self)
    }
}

/// A price in dollars, with or without its unit.
pub fn price(text: &str) -> Result<Usd> {
    let refusal = || Error::invalid("A price is above zero.");
    Some(fuin_session::amounts::price(text)?).filter(|usd| usd.0 > 0).ok_or_else(refusal)
}

impl Scheme {
    const ALL: [Self; 4] = [Self::Exact, Self::Charge, Self::Upto, Self::Session];
}

impl FromStr for Scheme {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found =
            Self::ALL.into_iter().find(|it| it.to_string().eq_ignore_ascii_case(text.trim()));
        let names = || Self::ALL.map(|scheme| scheme.to_string()).join(", ");
        found.ok_or_else(|| Error::invalid(format!("The scheme is one of {}.", names())))
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
