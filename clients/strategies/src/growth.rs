//! How fast a yield-bearing token has been seen to grow against its base asset.

use fuin_common::{BPS, Price};
use serde::{Deserialize, Serialize};

const DAY: i64 = 86_400;
const YEAR: i64 = 365 * DAY;
/// Growth is measured over about this long, once the observations reach back so far.
const WINDOW: i64 = 30 * DAY;
/// Twelve decimals for the price of the token in the base asset.
const RATE_DECIMALS: i32 = 12;

/// The token's price in the base asset, at both ends of the oracles' confidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observation {
    time: i64,
    low: u64,
    high: u64,
}

impl Observation {
    /// `None` if the rate cannot be held in twelve decimals.
    pub fn new(time: i64, token: &Price, base: &Price) -> Option<Self> {
        let shift = RATE_DECIMALS.checked_add(token.exponent)?.checked_sub(base.exponent)?;
        let scale = 10u128.checked_pow(shift.try_into().ok()?)?;
        let rate = |token: u64, base: u64| {
            let rate = u128::from(token).checked_mul(scale)?.checked_div(base.into())?;
            u64::try_from(rate).ok().filter(|&rate| rate > 0)
        };
        let ends = |price: &Price| {
            price.mid.checked_sub(price.confidence).zip(price.mid.checked_add(price.confidence))
        };
        let ((token_low, token_high), (base_low, base_high)) = (ends(token)?, ends(base)?);
        Some(Self { time, low: rate(token_low, base_high)?, high: rate(token_high, base_low)? })
    }
}

/// A simple yearly rate, as a range. It narrows as the time observed grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Apr {
    pub low_bps: i128,
    pub high_bps: i128,
}

/// Oldest first, and about one a day.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observations(Vec<Observation>);

impl Observations {
    /// Adds an observation, and gives the rate up to it once there is about a day to go by.
    pub fn observe(&mut self, now: Observation) -> Option<Apr> {
        let is_a_day_old = |seen: &Observation| now.time - seen.time >= DAY - 3_600;
        let outgrown = self.0.iter().rposition(|seen| now.time - seen.time >= WINDOW);
        self.0.drain(..outgrown.unwrap_or(0));
        if self.0.last().is_none_or(is_a_day_old) {
            self.0.push(now);
        }

        let then = self.0.first().copied().filter(is_a_day_old)?;
        let yearly_bps = |from: u64, to: u64| {
            let gain = (i128::from(to) - i128::from(from)) * i128::from(YEAR * i64::from(BPS));
            gain.checked_div_euclid(i128::from(from) * i128::from(now.time - then.time))
        };
        let (low_bps, high_bps) =
            (yearly_bps(then.high, now.low)?, yearly_bps(then.low, now.high)?);
        Some(Apr { low_bps, high_bps })
    }
}

/// What to do with a position.
#[derive(Debug, PartialEq, Eq)]
pub enum Stance {
    Hold,
    Leave,
    /// The range straddles the minimum. Trading on that would pay slippage for oracle noise.
    Wait,
}

impl Apr {
    pub fn stance(&self, min_bps: u32) -> Stance {
        match i128::from(min_bps) {
            min if self.low_bps >= min => Stance::Hold,
            min if self.high_bps < min => Stance::Leave,
            _ => Stance::Wait,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The base asset costs $100, and the token's price is in ten-thousandths of a dollar.
    fn seen(day: i64, mid: u64, confidence: u64) -> Observation {
        let base = Price { mid: 100_0000_0000, confidence: 0, exponent: -8 };
        Observation::new(day * DAY, &Price { mid, confidence, exponent: -4 }, &base).unwrap()
    }

    #[test]
    fn one_percent_in_a_fifth_of_a_year_is_five_a_year() {
        let mut history = Observations::default();
        assert_eq!(history.observe(seen(0, 100_0000, 0)), None);
        assert_eq!(history.observe(seen(0, 200_0000, 0)), None);

        let apr = history.observe(seen(73, 101_0000, 0)).unwrap();
        assert_eq!(apr, Apr { low_bps: 500, high_bps: 500 });
        assert_eq!([500, 501].map(|min| apr.stance(min)), [Stance::Hold, Stance::Leave]);
    }

    #[test]
    fn oracle_doubt_delays_a_decision_until_the_growth_outweighs_it() {
        let mut history = Observations::default();
        let mut stance = |day: i64| {
            let apr = history.observe(seen(day, 100_0000 + 200 * day as u64, 500));
            apr.map(|apr| apr.stance(300))
        };
        assert_eq!([0, 2, 20].map(&mut stance), [None, Some(Stance::Wait), Some(Stance::Hold)]);
    }

    #[test]
    fn old_growth_drops_out_of_the_window() {
        let mut history = Observations::default();
        let stalls =
            |day: i64| history.observe(seen(day, 100_0000 + 1_000 * day.min(40) as u64, 0));
        let last = (0..=70).map(stalls).collect::<Vec<_>>().pop().unwrap();

        assert_eq!(last, Some(Apr { low_bps: 0, high_bps: 0 }));
        assert_eq!(history.0.len(), 31);
    }
}
