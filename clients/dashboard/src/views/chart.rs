//! Spending over time, in columns that start on the reader's hours or days.

use fuin_books::calendar::{instant, zone_name};
use fuin_sdk::{Rounding, Usd, text::period};
use jiff::{SignedDuration, ZonedDateTime, civil::Date, tz::TimeZone};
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

/// What a chart covers.
#[derive(Clone, Copy)]
pub enum Span {
    Last(Period),
    /// From the first day to the last.
    Days(Date, Date),
}

#[derive(Serialize)]
pub struct Chart {
    total: String,
    note: String,
    /// How long a column lasts.
    step: String,
    columns: Vec<Column>,
}

#[derive(Serialize)]
struct Column {
    label: String,
    value: String,
    /// The value in few enough characters to stand above its column.
    brief: String,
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

impl Span {
    /// The seconds in a column, and when each starts.
    fn columns(self, now: i64, age: i64, zone: &TimeZone) -> (i64, Vec<ZonedDateTime>) {
        match self {
            Self::Last(period) => (period.columns(age).0, period.starts(now, age, zone)),
            Self::Days(first, last) => {
                let days = last.duration_since(first).as_secs() / DAY;
                let step = days / (MONTH + 1) + 1;
                let start = |column: i64| {
                    let day = first.saturating_add(SignedDuration::from_secs(column * step * DAY));
                    day.to_zoned_datetime(zone.clone()).unwrap_or_default()
                };
                (step * DAY, (0..=days / step).map(start).collect())
            }
        }
    }
}

/// `spends` holds each one's time and worth.
pub fn chart(span: Span, now: i64, zone: &TimeZone, spends: &[(i64, Usd)], note: String) -> Chart {
    let oldest = spends.iter().map(|(time, _)| *time).min().unwrap_or(now);
    let (step, starts) = span.columns(now, now - oldest, zone);
    let mut sums = vec![0u64; starts.len()];
    for (time, Usd(worth)) in spends {
        let later = starts.partition_point(|start| start.timestamp().as_second() <= *time);
        let sum = &mut sums[later.saturating_sub(1)];
        *sum = sum.saturating_add(*worth);
    }
    let peak = sums.iter().copied().max().unwrap_or(0);
    let show = |micros| dollars(Usd(micros), Rounding::Up);
    let format = if step < DAY { "%b %-d, %H:%M" } else { "%b %-d" };
    let column = |(start, &sum): (&ZonedDateTime, &u64)| Column {
        label: start.strftime(format).to_string(),
        value: show(sum),
        brief: brief(sum),
        share: share(sum, peak),
    };
    Chart {
        total: show(sums.iter().fold(0, |total, sum| sum.saturating_add(total))),
        note,
        step: format!(
            "A bar for each {}, in {} time",
            period(step.try_into().unwrap_or(u32::MAX)),
            zone_name(zone, now)
        ),
        columns: starts.iter().zip(&sums).map(column).collect(),
    }
}

/// `$0.25`, `$48` or `$1.3k`, rounded up.
fn brief(micros: u64) -> String {
    const ONE: u64 = 1_000_000;
    let scaled = |unit: u64, mark: &str| match micros.div_ceil(unit / 10) {
        tenths @ ..100 => format!("${}.{}{mark}", tenths / 10, tenths % 10),
        _ => format!("${}{mark}", micros.div_ceil(unit)),
    };
    match micros / ONE {
        ..10 => dollars(Usd(micros.next_multiple_of(ONE / 100)), Rounding::Up),
        10..1_000 => scaled(ONE, ""),
        1_000..1_000_000 => scaled(1_000 * ONE, "k"),
        _ => scaled(1_000_000 * ONE, "M"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_brief_value_is_never_less_than_the_value() {
        let shown = [1, 250_000, 47_100_000, 1_210_000_000, 25_000_000_000_000].map(brief);
        assert_eq!(shown, ["$0.01", "$0.25", "$48", "$1.3k", "$25M"]);
    }

    #[test]
    fn a_spend_falls_in_the_column_of_its_day_in_the_readers_zone() {
        let now = 100 * DAY + 5;
        let spends = [(100 * DAY, Usd(1_000_000)), (100 * DAY - 1, Usd(4_000_000))];
        let last_two = |zone: &TimeZone| {
            let chart = chart(Span::Last(Period::Month), now, zone, &spends, String::new());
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
