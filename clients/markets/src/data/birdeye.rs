//! Birdeye's candles for a token, across all its pools. It needs a key.

use fuin_sdk::Pubkey;
use serde::Deserialize;

use super::candles::{PAGE, Unit};
use super::{Candle, Figure, Span};
use crate::service::{Endpoint, Service, ServiceError};

pub struct Birdeye(Service);

impl Birdeye {
    pub fn new(endpoint: Endpoint) -> Self {
        Self(Service::new("Birdeye", endpoint).with_header("x-chain", "solana"))
    }

    pub fn has_key(&self) -> bool {
        self.0.has_key()
    }

    /// Oldest first. An interval with no trades has no candle.
    pub fn candles(&self, mint: &Pubkey, span: &Span) -> Result<Vec<Candle>, ServiceError> {
        span.check(&self.0)?;
        let kind = match span.interval.parts() {
            (count, Unit::Minute) => format!("{count}m"),
            (count, Unit::Hour) => format!("{count}H"),
            (count, Unit::Day) => format!("{count}D"),
        };
        let window = PAGE * span.interval.seconds();
        let mut candles = Vec::new();
        for from in (span.from..=span.to).step_by(window as usize) {
            let query = [
                ("address", mint.to_string()),
                ("type", kind.clone()),
                ("currency", "usd".to_owned()),
                ("time_from", from.to_string()),
                ("time_to", span.to.min(from + window - 1).to_string()),
            ];
            let reply = self.0.fetch(&["defi", "v3", "ohlcv"], &query)?;
            let Reply { success: true, data } = self.0.parse(&reply)? else {
                return Err(self.0.refusal(&reply));
            };
            candles
                .extend(data.and_then(|data| data.items).into_iter().flatten().map(Item::candle));
        }
        Ok(span.tidy(candles))
    }
}

#[derive(Deserialize)]
struct Reply {
    success: bool,
    data: Option<Data>,
}

#[derive(Deserialize)]
struct Data {
    items: Option<Vec<Item>>,
}

#[derive(Deserialize)]
struct Item {
    unix_time: i64,
    o: Figure,
    h: Figure,
    l: Figure,
    c: Figure,
    v_usd: Option<Figure>,
}

impl Item {
    fn candle(self) -> Candle {
        let Self { unix_time: time, o: open, h: high, l: low, c: close, v_usd: volume_usd } = self;
        Candle { time, open, high, low, close, volume_usd }
    }
}
