//! Spending over time, in columns that start on UTC hours or days.

use fuin_sdk::{Rounding, Usd};
use serde::{Deserialize, Serialize};

use crate::money::{dollars, share};

const HOUR: i64 = 3_600;
const DAY: i64 = 24 * HOUR;
const MONTH: i64 = 30;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    Day,
    Week,
    Month,
    All,
}

#[derive(Serialize)]
pub struct Chart {
    total: String,
    note: String,
    peak: String,
    columns: Vec<Column>,
}

#[derive(Serialize)]
struct Column {
    label: String,
    value: String,
    share: u16,
}

impl Period {
    /// When its first column starts.
    pub fn start(self, now: i64) -> i64 {
        match self {
            Self::All => i64::MIN,
            fixed => {
                let (step, count) = fixed.columns(0);
                (now / step + 1 - count) * step
            }
        }
    }

    /// The seconds in a column, and how many there are, to show something this old.
    fn columns(self, age: i64) -> (i64, i64) {
        match self {
            Self::Day => (HOUR, 24),
            Self::Week => (6 * HOUR, 28),
            Self::Month => (DAY, MONTH),
            Self::All => ((age / DAY / (MONTH - 1) + 1) * DAY, MONTH),
        }
    }
}

/// `spends` holds each one's time and worth.
pub fn chart(period: Period, now: i64, spends: &[(i64, Usd)], note: String) -> Chart {
    let oldest = spends.iter().map(|(time, _)| *time).min().unwrap_or(now);
    let (step, count) = period.columns(now - oldest);
    let start = (now / step + 1 - count) * step;
    let mut sums = vec![0u64; count as usize];
    for (time, Usd(worth)) in spends {
        let sum = &mut sums[((time - start) / step).clamp(0, count - 1) as usize];
        *sum = sum.saturating_add(*worth);
    }
    let peak = sums.iter().copied().max().unwrap_or(0);
    let show = |micros| dollars(Usd(micros), Rounding::Up);
    let format = if step < DAY { "%b %-d, %H:%M UTC" } else { "%b %-d" };
    let column = |(place, &sum): (i64, &u64)| {
        let time = jiff::Timestamp::from_second(start + place * step).unwrap_or_default();
        Column {
            label: time.strftime(format).to_string(),
            value: show(sum),
            share: share(sum, peak),
        }
    };
    Chart {
        total: show(sums.iter().fold(0, |total, sum| sum.saturating_add(total))),
        note,
        peak: if peak > 0 { format!("Highest: {}", show(peak)) } else { String::new() },
        columns: (0..).zip(&sums).map(column).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spend_falls_in_the_column_of_its_utc_day() {
        let now = 100 * DAY + 5;
        let spends = [(100 * DAY, Usd(1_000_000)), (100 * DAY - 1, Usd(4_000_000))];

        let chart = chart(Period::Month, now, &spends, String::new());

        let last: Vec<_> = chart.columns[27..].iter().map(|it| (&*it.label, it.share)).collect();
        assert_eq!(last, [("Apr 9", 0), ("Apr 10", 1000), ("Apr 11", 250)]);
        assert_eq!((&*chart.total, Period::Month.start(now)), ("$5.00", 71 * DAY));
    }
}
