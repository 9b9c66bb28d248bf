//! When a strategy is due. Times are Unix seconds by the chain's clock.

use jiff::{Timestamp, ToSpan, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A cron job that fires as often as the cadence must not miss a turn by its own jitter.
const GRACE_SECONDS: i64 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Cadence {
    Hourly,
    Daily,
    Weekly,
    Monthly,
}

impl Cadence {
    /// Counts from `start` every time, so that February does not pull the 31st back for good.
    fn after(self, start: i64, periods: i64) -> i64 {
        let seconds = match self {
            Self::Hourly => 3_600,
            Self::Daily => 86_400,
            Self::Weekly => 7 * 86_400,
            Self::Monthly => {
                let later = Timestamp::from_second(start).and_then(|start| {
                    start.to_zoned_datetime(TimeZone::UTC).checked_add(periods.months())
                });
                return later.map_or(i64::MAX, |later| later.timestamp().as_second());
            }
        };
        start.saturating_add(periods.saturating_mul(seconds))
    }
}

/// The turns that a strategy has taken. One that has taken none is due at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    start: i64,
    turns: i64,
    last: i64,
}

impl Schedule {
    pub fn next(&self, cadence: Cadence) -> Option<i64> {
        (self.turns > 0).then(|| cadence.after(self.start, self.turns))
    }

    pub fn is_due(&self, cadence: Cadence, now: i64) -> bool {
        self.next(cadence).is_none_or(|next| now.saturating_add(GRACE_SECONDS) >= next)
    }

    /// A slightly late turn keeps the rhythm. One that is over half a period late starts a new one,
    /// so missed turns are dropped, and two turns are never less than half a period apart.
    pub fn take_turn(&mut self, cadence: Cadence, now: i64) {
        let following = cadence.after(self.start, self.turns + 1);
        *self = match self.next(cadence) {
            Some(due) if now <= due.midpoint(following) => {
                Self { turns: self.turns + 1, last: now, ..*self }
            }
            _ => Self { start: now, turns: 1, last: now },
        };
    }

    /// For a change of cadence: the next turn comes one new period after the last.
    pub fn restart(&mut self) {
        *self = Self { start: self.last, turns: self.turns.min(1), last: self.last };
    }
}

#[cfg(test)]
mod tests {
    use super::{Cadence::*, *};

    const DAY: i64 = 86_400;

    fn turns(cadence: Cadence, visits: impl IntoIterator<Item = i64>) -> Vec<i64> {
        let mut schedule = Schedule::default();
        let visit = |&now: &i64| {
            schedule.is_due(cadence, now).then(|| schedule.take_turn(cadence, now)).is_some()
        };
        visits.into_iter().filter(visit).collect()
    }

    #[test]
    fn a_frequent_runner_takes_one_turn_a_period_without_drifting() {
        let taken = turns(Weekly, (0..70 * DAY).step_by(5 * 3_600));
        let days: Vec<i64> = taken.iter().map(|time| time / DAY).collect();
        assert_eq!(days, [0, 7, 14, 21, 28, 35, 42, 49, 56, 63]);
    }

    #[test]
    fn missed_turns_are_dropped() {
        let visits = [0, 41, 41, 42, 47, 48].map(|day| day * DAY);
        assert_eq!(turns(Weekly, visits), [0, 41 * DAY, 48 * DAY]);
    }

    #[test]
    fn a_daily_job_with_jitter_misses_no_day() {
        let visits = [9, DAY + 1, 2 * DAY + 20, 3 * DAY];
        assert_eq!(turns(Daily, visits), visits);
    }

    #[test]
    fn a_month_end_survives_february() {
        let start = "2027-01-31T09:00:00Z".parse::<Timestamp>().unwrap().as_second();
        let taken = turns(Monthly, (0..90).map(|day| start + day * DAY));
        let date = |&time| Timestamp::from_second(time).unwrap().strftime("%m-%d").to_string();
        assert_eq!(
            taken.iter().map(date).collect::<Vec<_>>(),
            ["01-31", "02-28", "03-31", "04-30"]
        );
    }

    #[test]
    fn a_new_cadence_counts_from_the_last_turn() {
        let mut schedule = Schedule::default();
        (0..3).for_each(|week| schedule.take_turn(Weekly, week * 7 * DAY));
        schedule.restart();
        assert_eq!(schedule.next(Daily), Some(15 * DAY));
    }

    #[test]
    fn a_clock_that_goes_back_earns_no_turn() {
        assert_eq!(turns(Daily, [10 * DAY, 0, 5 * DAY]), [10 * DAY]);
    }
}
