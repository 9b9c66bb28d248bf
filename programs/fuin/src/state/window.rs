use anchor_lang::prelude::*;
use bytemuck::{Pod, Zeroable};

pub const SECONDS_PER_DAY: u32 = 86_400;

/// A UTC day. Any period but the next two is a fixed length too, counted from the Unix epoch.
#[constant]
pub const PERIOD_DAY: u32 = SECONDS_PER_DAY;
/// A week from Monday, 00:00 UTC.
#[constant]
pub const PERIOD_WEEK: u32 = 7 * SECONDS_PER_DAY;
/// A calendar month of UTC. The number is 30.44 days, a month's mean length.
#[constant]
pub const PERIOD_MONTH: u32 = 2_630_016;

/// Spending within one period. Periods follow the calendar, so a daily cap resets at 00:00 UTC
/// whenever the first spend came.
#[derive(
    AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable,
)]
#[repr(C)]
pub struct Window {
    /// Unix seconds. From then on `spent` is history.
    pub ends_at: i64,
    pub spent: u64,
}

impl Window {
    pub const FRESH: Self = Self { ends_at: 0, spent: 0 };

    /// The window that `now` falls in.
    #[inline(always)]
    pub fn at(self, now: i64, period_seconds: u32) -> Self {
        if now < self.ends_at {
            return self;
        }
        core::hint::cold_path();
        Self { ends_at: period_end(now, period_seconds), spent: 0 }
    }

    pub fn left(self, cap: u64) -> u64 {
        cap.saturating_sub(self.spent)
    }
}

/// The first second after the period that `time` falls in.
#[inline(never)]
pub fn period_end(time: i64, period_seconds: u32) -> i64 {
    const DAY: u64 = SECONDS_PER_DAY as u64;
    /// The epoch fell on a Thursday.
    const SINCE_MONDAY: u64 = 3 * DAY;
    // SBPF has no signed division. The clock is neither negative nor anywhere near overflow.
    let (time, period) = (time as u64, u64::from(period_seconds));
    let next = |time: u64| (time / period).wrapping_add(1).wrapping_mul(period);
    (match period_seconds {
        PERIOD_WEEK => next(time + SINCE_MONDAY) - SINCE_MONDAY,
        PERIOD_MONTH => first_of_next_month(time / DAY) * DAY,
        _ => next(time),
    }) as i64
}

/// Both days count from 1970-01-01.
fn first_of_next_month(day: u64) -> u64 {
    // The leap days before a year, since year 0.
    let leap_days = |year: u64| (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400;
    let new_year = |year: u64| (year - 1970) * 365 + leap_days(year) - leap_days(1970);
    let latest = 1970 + day / 365;
    let year = (1970..=latest).rfind(|&year| new_year(year) <= day).unwrap_or(1970);
    let february = 28 + (leap_days(year + 1) - leap_days(year)) as u8;
    let mut first = new_year(year);
    for days in [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31] {
        first += u64::from(days);
        if first > day {
            break;
        }
    }
    first
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: i64 = 3600;

    #[test]
    fn a_window_opened_at_hour_30_ends_at_hour_48() {
        let window = Window { spent: 7, ..Window::default().at(30 * HOUR, SECONDS_PER_DAY) };
        assert_eq!(window.at(48 * HOUR - 1, SECONDS_PER_DAY).left(10), 3);
        assert_eq!(window.at(48 * HOUR, SECONDS_PER_DAY), Window { ends_at: 72 * HOUR, spent: 0 });
    }

    #[test]
    fn a_cap_lowered_below_the_spending_leaves_nothing() {
        assert_eq!(Window { ends_at: 1, spent: 7 }.left(5), 0);
    }
}
