//! Periods, by a calendar library and not by the program's arithmetic.

use std::ops::Range;

use fuin::state::{PERIOD_MONTH, PERIOD_WEEK};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

/// The Unix seconds of the period that `time` falls in.
pub fn period_at(time: i64, period: u32) -> Range<i64> {
    let today = || TimeZone::UTC.to_datetime(Timestamp::from_second(time).unwrap()).date();
    let (first, length) = match period {
        PERIOD_WEEK => (today() - today().weekday().to_monday_zero_offset().days(), 1.week()),
        PERIOD_MONTH => (today().first_of_month(), 1.month()),
        _ => {
            let start = time - time % i64::from(period);
            return start..start + i64::from(period);
        }
    };
    let [start, end] = [first, first + length]
        .map(|day| TimeZone::UTC.to_timestamp(day.into()).unwrap().as_second());
    start..end
}
