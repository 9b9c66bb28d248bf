//! GeckoTerminal's candles for one pool. It needs no key.

use fuin_sdk::Pubkey;
use serde::Deserialize;

use super::candles::{PAGE, Unit};
use super::{Candle, Figure, Span};
use crate::service::{Endpoint, Problem, Service, ServiceError};

/// A page holds at most six months, so the longest span of daily candles takes 28.
const MAX_PAGES: usize = 30;

pub struct GeckoTerminal(Service);

#[derive(Debug)]
pub struct PoolCandles {
    /// Oldest first. An interval with no trades has no candle.
    pub candles: Vec<Candle>,
    /// The span starts further back than the public API serves, which is 180 days.
    pub cut_short: bool,
}

impl GeckoTerminal {
    pub fn new(endpoint: Endpoint) -> Self {
        Self(Service::new("GeckoTerminal", endpoint))
    }

    /// The pool that ranks first for this token by liquidity and volume, if any trades it.
    pub fn top_pool(&self, mint: &Pubkey) -> Result<Option<Pubkey>, ServiceError> {
        let path = ["api", "v2", "networks", "solana", "tokens", &mint.to_string(), "pools"];
        let pools: Document<Vec<Resource<Pool>>> = match self.0.get(&path, &[]) {
            Err(ServiceError { problem: Problem::Refused { status: 404, .. }, .. }) => {
                return Ok(None);
            }
            other => other?,
        };
        Ok(pools.data.first().map(|pool| pool.attributes.address))
    }

    /// The price of `mint` in `pool`, or else of the pool's base token.
    pub fn candles(
        &self,
        pool: &Pubkey,
        mint: Option<&Pubkey>,
        span: &Span,
    ) -> Result<PoolCandles, ServiceError> {
        span.check(&self.0)?;
        let (count, unit) = span.interval.parts();
        let unit = match unit {
            Unit::Minute => "minute",
            Unit::Hour => "hour",
            Unit::Day => "day",
        };
        let path = ["api", "v2", "networks", "solana", "pools", &pool.to_string(), "ohlcv", unit];
        let step = span.interval.seconds();
        let (mut candles, mut before) = (Vec::new(), span.to + 1);
        for _ in 0..MAX_PAGES {
            // One spare, for the candle at `before`, which may come again.
            let limit = PAGE.min((before - span.from) / step + 2);
            let query = [
                ("aggregate", count.to_string()),
                ("before_timestamp", before.to_string()),
                ("limit", limit.to_string()),
                ("currency", "usd".to_owned()),
                ("token", mint.map_or_else(|| "base".to_owned(), Pubkey::to_string)),
            ];
            let page: Document<Resource<Rows>> = match self.0.get(&path, &query) {
                Err(ServiceError { problem: Problem::Refused { status: 401, .. }, .. })
                    if before <= span.to =>
                {
                    return Ok(PoolCandles { candles: span.tidy(candles), cut_short: true });
                }
                page => page?,
            };
            let rows = page.data.attributes.ohlcv_list;
            let oldest = rows.iter().map(|row| row.0).min();
            candles.extend(rows.into_iter().filter_map(Row::candle));
            match oldest {
                Some(oldest) if (span.from + step..before).contains(&oldest) => before = oldest,
                _ => return Ok(PoolCandles { candles: span.tidy(candles), cut_short: false }),
            }
        }
        Err(self.0.malformed("its pages of candles do not end"))
    }
}

#[derive(Deserialize)]
struct Document<T> {
    data: T,
}

#[derive(Deserialize)]
struct Resource<T> {
    attributes: T,
}

#[derive(Deserialize)]
struct Pool {
    #[serde(deserialize_with = "crate::service::address")]
    address: Pubkey,
}

#[derive(Deserialize)]
struct Rows {
    ohlcv_list: Vec<Row>,
}

/// Time, open, high, low, close and volume.
#[derive(Deserialize)]
struct Row(i64, Option<Figure>, Option<Figure>, Option<Figure>, Option<Figure>, Option<Figure>);

impl Row {
    fn candle(self) -> Option<Candle> {
        let Self(time, open, high, low, close, volume_usd) = self;
        Some(Candle { time, open: open?, high: high?, low: low?, close: close?, volume_usd })
    }
}
