//! Limits as callers write them.

use std::time::Duration;

use fuin_sdk::{Amount, Grant, Permissions, PriceBounds, amount::parse_units};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exchanges;
use fuin_session::{Code, Decimal, Error, Result, Session, amounts, duration, text::given};

/// What is left out comes from the parent when deriving, and stays as it is when updating. A new root
/// has no cap but those given. "unlimited" lifts a cap, and zero means zero.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    /// A label of at most 32 bytes. By default the key's name.
    pub name: Option<String>,
    /// How long it lasts, such as "90m" or "7d".
    pub expires_in: Option<String>,
    /// The same, in hours.
    pub expires_in_hours: Option<Decimal>,
    /// Any of transfer, swap, lp (baskets) and pay (x402). A root's default is transfer.
    pub permissions: Option<Vec<String>>,
    /// The most for one action, in the budget's unit, such as "10 USD".
    pub per_action: Option<Decimal>,
    /// The most in one UTC day, in the budget's unit.
    pub per_day: Option<Decimal>,
    /// The most in one period, for a tree whose period is not a day.
    pub per_period: Option<Decimal>,
    /// A new root's period, such as "1h". A day by default.
    pub period: Option<String>,
    /// How many actions in all.
    pub uses: Option<u64>,
    /// An action worth more than this needs the guardian's approval.
    pub approve_above: Option<Decimal>,
    /// How many levels of sub-agents may hang under it, up to 7.
    pub levels_below: Option<u8>,
    /// How far under the oracle's rate a swap may fill. 100, which is 1%, by default.
    pub max_slippage_bps: Option<u16>,
    pub predicate: Option<Predicate>,
}

/// Conditions that must all hold. An empty list allows nothing, so leave out what should not apply.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Predicate {
    /// The exchanges that swaps may use: jupiter, meteora, mock-amm or program addresses.
    pub dex: Option<Vec<String>>,
    /// Actions stop this many hours from now.
    pub time_window_hours: Option<Decimal>,
    /// Actions start only after this long, such as "2h".
    pub opens_in: Option<String>,
    /// Actions stop after this long, such as "3d".
    pub closes_in: Option<String>,
    /// It may move nothing.
    pub read_only: Option<bool>,
    /// The listed asset whose price min_price_usd and max_price_usd bound.
    pub price_token: Option<String>,
    pub min_price_usd: Option<Decimal>,
    pub max_price_usd: Option<Decimal>,
    /// The only wallets that it may pay.
    pub recipients: Option<Vec<String>>,
    /// The only assets that it may spend or buy, by symbol or mint.
    pub assets: Option<Vec<String>>,
}

impl Terms {
    pub(crate) fn grant(&self, session: &Session, budget: Option<&Decimal>) -> Result<Grant> {
        let predicate = self.predicate.clone().unwrap_or_default();
        let period = span(&self.period)?;
        let (per_period, period) =
            match (amount(self.per_day.as_ref())?, amount(self.per_period.as_ref())?) {
                (Some(daily), None) if period.is_none() => {
                    (Some(daily), Some(Duration::from_secs(86_400)))
                }
                (Some(_), _) => {
                    return Err(Error::invalid(
                        "Give a daily cap, or a period and its cap, not both.",
                    ));
                }
                (None, cap) => (cap, period),
            };
        Ok(Grant {
            name: given(self.name.as_deref()).unwrap_or_default().into(),
            budget: amount(budget)?,
            top_up: None,
            expires_in: one_span(
                ("expires_in", &self.expires_in),
                ("expires_in_hours", &self.expires_in_hours),
            )?,
            per_action: amount(self.per_action.as_ref())?,
            per_period,
            period,
            max_uses: self.uses,
            approve_above: amount(self.approve_above.as_ref())?,
            permissions: self.permissions.as_ref().map(Permissions::parse).transpose()?,
            levels_below: self.levels_below,
            max_slippage_bps: self.max_slippage_bps,
            read_only: predicate.read_only,
            price: predicate.price_bounds()?,
            opens_in: span(&predicate.opens_in)?,
            closes_in: one_span(
                ("closes_in", &predicate.closes_in),
                ("time_window_hours", &predicate.time_window_hours),
            )?,
            exchanges: each(&predicate.dex, exchanges::parse)?,
            recipients: predicate
                .recipients
                .map(|texts| crate::recipient::list(session, &texts))
                .transpose()?,
            assets: predicate.assets,
            ..Grant::default()
        })
    }
}

impl Predicate {
    fn price_bounds(&self) -> Result<Option<PriceBounds>> {
        let bound = |price: &Option<Decimal>| text(price.as_ref()).map(amounts::price).transpose();
        let (min, max) = (bound(&self.min_price_usd)?, bound(&self.max_price_usd)?);
        match (given(self.price_token.as_deref()), min.or(max)) {
            (None, None) => Ok(None),
            (Some(asset), Some(_)) => Ok(Some(PriceBounds { asset: asset.into(), min, max })),
            _ => {
                Err(Error::invalid("A price condition needs its token, and a least or most price."))
            }
        }
    }
}

pub(super) fn amount(amount: Option<&Decimal>) -> Result<Option<Amount>> {
    Ok(text(amount).map(str::parse).transpose()?)
}

fn text(number: Option<&Decimal>) -> Option<&str> {
    given(number.map(Decimal::as_str))
}

fn span(text: &Option<String>) -> Result<Option<Duration>> {
    given(text.as_deref()).map(duration::parse).transpose()
}

/// A duration that may be written with a unit, or as a number of hours.
fn one_span(
    (name, written): (&str, &Option<String>),
    (hours_name, hours): (&str, &Option<Decimal>),
) -> Result<Option<Duration>> {
    match (span(written)?, text(hours.as_ref())) {
        (written, None) => Ok(written),
        (None, Some(hours)) => {
            // Beyond nine places a fraction of an hour is far less than a second.
            let places = hours.find('.').map_or(hours.len(), |point| hours.len().min(point + 10));
            let unfit = |_| {
                Error::new(
                    Code::InvalidDuration,
                    format!("{hours_name} must be a number of hours, such as 24 or 0.5."),
                )
            };
            let nanohours = parse_units(hours.get(..places).unwrap_or(hours), 9).map_err(unfit)?;
            duration::parse(&format!(
                "{}s",
                (u128::from(nanohours) * 3600 + 500_000_000) / 1_000_000_000
            ))
            .map(Some)
        }
        _ => Err(Error::invalid(format!("Give {name} or {hours_name}, not both."))),
    }
}

fn each<T>(list: &Option<Vec<String>>, read: impl Fn(&str) -> Result<T>) -> Result<Option<Vec<T>>> {
    list.as_ref().map(|list| list.iter().map(|text| read(text)).collect()).transpose()
}
