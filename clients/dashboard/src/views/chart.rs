//! Spending over time, in columns that start on the reader's hours or days.

use fuin_books::calendar::instant;
use fuin_sdk::{Rounding, Usd};
use jiff::{SignedDuration, ZonedDateTime, tz::TimeZone};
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
    pub fn start(self, now: i64, zone: &TimeZone) -> i64 {
        match self {
            Self::All => i64::MIN,
            fixed => fixed.starts(now, 0, zone)[0].timestamp().as_second(),
        }
    }

    /// When each column starts, by the zone's own clock, so a day may have 23 hours.
    fn starts(self, now: i64, age: i64, zone: &TimeZone) -> Vec<ZonedDateTime> {
        let ((step, count), clock) = (self.columns(age), zone.to_datetime(instant(now)));
        let hour = i64::from(clock.hour()) * HOUR;
        let last = hour - hour % step.min(DAY);
        let start = |back: i64| {
            let time =
                clock.start_of_day().saturating_add(SignedDuration::from_secs(last - back * step));
            time.to_zoned_datetime(zone.clone()).unwrap_or_default()
        };
        (0..count).rev().map(start).collect()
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
pub fn chart(
    period: Period,
    now: i64,
    zone: &TimeZone,
    spends: &[(i64, Usd)],
    note: String,
) -> Chart {
    let oldest = spends.iter().map(|(time, _)| *time).min().unwrap_or(now);
    let starts = period.starts(now, now - oldest, zone);
    let mut sums = vec![0u64; starts.len()];
    for (time, Usd(worth)) in spends {
        let later = starts.partition_point(|start| start.timestamp().as_second() <= *time);
        let sum = &mut sums[later.saturating_sub(1)];
        *sum = sum.saturating_add(*worth);
    }
    let peak = sums.iter().copied().max().unwrap_or(0);
    let show = |micros| dollars(Usd(micros), Rounding::Up);
    let format = if period.columns(now - oldest).0 < DAY { "%b %-d, %H:%M %Z" } else { "%b %-d" };
    let column = |(start, &sum): (&ZonedDateTime, &u64)| Column {
        label: start.strftime(format).to_string(),
        value: show(sum),
        share: share(sum, peak),
    };
    Chart {
        total: show(sums.iter().fold(0, |total, sum| sum.saturating_add(total))),
        note,
        peak: if peak > 0 { format!("Highest: {}", show(peak)) } else { String::new() },
        columns: starts.iter().zip(&sums).map(column).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spend_falls_in_the_column_of_its_day_in_the_readers_zone() {
        let now = 100 * DAY + 5;
        let spends = [(100 * DAY, Usd(1_000_000)), (100 * DAY - 1, Usd(4_000_000))];
        let last_two = |zone: &TimeZone| {
            let chart = chart(Period::Month, now, zone, &spends, String::new());
            chart.columns[28..]
                .iter()
                .map(|it| format!("{} {}", it.label, it.value))
                .collect::<Vec<_>>()
        };

        assert_eq!(last_two(&TimeZone::UTC), ["Apr 10 $4.00", "Apr 11 $1.00"]);
        assert_eq!(
            last_two(&TimeZone::fixed(jiff::tz::offset(-5))),
            ["Apr 9 $0.00", "Apr 10 $5.00"]
        );
        assert_eq!(Period::Month.start(now, &TimeZone::UTC), 71 * DAY);
    }
}
