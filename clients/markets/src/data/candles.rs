//! Price candles, whichever service they come from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Figure;
use crate::service::{Problem, Service, ServiceError};

pub const MAX_CANDLES: i64 = 5_000;

/// The most candles asked for in one request.
pub(super) const PAGE: i64 = 1_000;

/// Prices and volume are in dollars.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Candle {
    /// When the interval began, in seconds since the Unix epoch.
    pub time: i64,
    pub open: Figure,
    pub high: Figure,
    pub low: Figure,
    pub close: Figure,
    pub volume_usd: Option<Figure>,
}

/// The lengths that both services offer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Interval {
    #[serde(rename = "1m")]
    Minute,
    #[serde(rename = "5m")]
    FiveMinutes,
    #[serde(rename = "15m")]
    FifteenMinutes,
    #[default]
    #[serde(rename = "1h", alias = "1H")]
    Hour,
    #[serde(rename = "4h", alias = "4H")]
    FourHours,
    #[serde(rename = "12h", alias = "12H")]
    TwelveHours,
    #[serde(rename = "1d", alias = "1D")]
    Day,
}

#[derive(Clone, Copy)]
pub(super) enum Unit {
    Minute = 60,
    Hour = 3_600,
    Day = 86_400,
}

impl Interval {
    pub fn seconds(self) -> i64 {
        let (count, unit) = self.parts();
        count * unit as i64
    }

    pub(super) fn parts(self) -> (i64, Unit) {
        match self {
            Self::Minute => (1, Unit::Minute),
            Self::FiveMinutes => (5, Unit::Minute),
            Self::FifteenMinutes => (15, Unit::Minute),
            Self::Hour => (1, Unit::Hour),
            Self::FourHours => (4, Unit::Hour),
            Self::TwelveHours => (12, Unit::Hour),
            Self::Day => (1, Unit::Day),
        }
    }
}

/// The candles that begin from `from` to `to`, both included, in seconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub interval: Interval,
    pub from: i64,
    pub to: i64,
}

impl Span {
    pub(super) fn check(&self, service: &Service) -> Result<(), ServiceError> {
        let rule = if self.from < 0 || self.to > i64::from(u32::MAX) {
            "times are in seconds since 1970, not milliseconds".to_owned()
        } else if self.from > self.to {
            "the start is after the end".to_owned()
        } else if (self.to - self.from) / self.interval.seconds() >= MAX_CANDLES {
            format!("that is over {MAX_CANDLES} candles, so take a longer interval or less time")
        } else {
            return Ok(());
        };
        Err(service.error(Problem::BadQuery(rule)))
    }

    /// Oldest first, each once, and none from outside the span.
    pub(super) fn tidy(&self, mut candles: Vec<Candle>) -> Vec<Candle> {
        candles.retain(|candle| (self.from..=self.to).contains(&candle.time));
        candles.sort_by_key(|candle| candle.time);
        candles.dedup_by_key(|candle| candle.time);
        candles
    }
}
