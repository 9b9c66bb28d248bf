//! Limits as callers write them.

use std::time::Duration;

use fuin_sdk::{Amount, Grant, Permissions, PriceBounds, amount::parse_units};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exchanges;
use fuin_session::{Code, Decimal, Error, Result, Session, amounts, duration, text::given};

/// What is left out comes from the parent when deriving, and stays as it is when updating. A new root
/// has no cap but those given. "unlimited" lifts a cap, and zero means zero.
// The journal knows a call by these fields, so one that is added must be left out when it is absent.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    /// A label of at most 32 bytes. By default the key's name.
    pub name: Option<String>,
    /// How long it lasts, such as "90m" or "7d".
    pub expires_in: Option<String>,
    /// The same, in hours.
    pub expires_in_hours: Option<Decimal>,
    /// Any of transfer, swap, trade, lp (baskets) and pay (x402). A root's default is transfer.
    pub permissions: Option<Vec<String>>,
    /// The most for one action, in the budget's unit, such as "10 USD".
    pub per_action: Option<Decimal>,
    /// The most in one UTC day, in the budget's unit.
    pub per_day: Option<Decimal>,
    /// The most in one week, from Monday in UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_week: Option<Decimal>,
    /// The most in one calendar month. Any two period caps go together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_month: Option<Decimal>,
    /// The most in one `period`.
    pub per_period: Option<Decimal>,
    /// The period of `per_period`, such as "1h". By default that of the first cap there is, or a day.
    pub period: Option<String>,
    /// How many actions in all.
    pub uses: Option<u64>,
    /// An action worth more than this needs the guardian's approval.
    pub approve_above: Option<Decimal>,
    /// Past this total in a UTC day, each action needs approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approve_above_daily: Option<Decimal>,
    /// Needed with trade: the loss from which it can only sell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_loss: Option<Decimal>,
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
    /// The only wallets that it may pay. Up to 1,000.
    pub recipients: Option<Vec<String>>,
    /// The only x402 sellers that it may pay: hosts, such as api.example.com, or payees' addresses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sellers: Option<Vec<String>>,
    /// The only assets that it may spend or buy, by symbol or mint.
    pub assets: Option<Vec<String>>,
}

impl Terms {
    pub(crate) fn grant(&self, session: &Session, budget: Option<&Decimal>) -> Result<Grant> {
        let Self {
            name,
            expires_in,
            expires_in_hours,
            permissions,
            per_action,
            per_day,
            per_week,
            per_month,
            per_period,
            period,
            uses,
            approve_above,
            approve_above_daily,
            max_loss,
            levels_below,
            max_slippage_bps,
            predicate,
        } = self;
        let Predicate {
            dex,
            time_window_hours,
            opens_in,
            closes_in,
            read_only,
            price_token,
            min_price_usd,
            max_price_usd,
            recipients,
            sellers,
            assets,
        } = predicate.clone().unwrap_or_default();
        Ok(Grant {
            name: given(name.as_deref()).unwrap_or_default().into(),
            budget: amount(budget)?,
            top_up: None,
            expires_in: one_span(
                ("expires_in", expires_in),
                ("expires_in_hours", expires_in_hours),
            )?,
            per_action: amount(per_action.as_ref())?,
            per_day: amount(per_day.as_ref())?,
            per_week: amount(per_week.as_ref())?,
            per_month: amount(per_month.as_ref())?,
            per_period: amount(per_period.as_ref())?,
            period: span(period)?,
            max_uses: *uses,
            approve_above: amount(approve_above.as_ref())?,
            approve_above_daily: amount(approve_above_daily.as_ref())?,
            max_loss: amount(max_loss.as_ref())?,
            permissions: permissions.as_ref().map(Permissions::parse).transpose()?,
            levels_below: *levels_below,
            max_slippage_bps: *max_slippage_bps,
            read_only,
            price: price_bounds(&price_token, &min_price_usd, &max_price_usd)?,
            opens_in: span(&opens_in)?,
            closes_in: one_span(
                ("closes_in", &closes_in),
                ("time_window_hours", &time_window_hours),
            )?,
            exchanges: each(&dex, exchanges::parse)?,
            recipients: recipients
                .map(|texts| crate::recipient::list(session, &texts))
                .transpose()?,
            sellers: each(&sellers, crate::seller::parse)?,
            assets,
            revision: None,
        })
    }
}

fn price_bounds(
    token: &Option<String>,
    min: &Option<Decimal>,
    max: &Option<Decimal>,
) -> Result<Option<PriceBounds>> {
    let bound = |price: &Option<Decimal>| text(price.as_ref()).map(amounts::price).transpose();
    let (min, max) = (bound(min)?, bound(max)?);
    match (given(token.as_deref()), min.or(max)) {
        (None, None) => Ok(None),
        (Some(asset), Some(_)) => Ok(Some(PriceBounds { asset: asset.into(), min, max })),
        _ => Err(Error::invalid("A price condition needs its token, and a least or most price.")),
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
