//! Fits a grant's period caps into an intent's two places for them.

use fuin::state::{PERIOD_DAY, PERIOD_MONTH, PERIOD_WEEK, PeriodCap};

use super::{Grant, in_unit, invalid};
use crate::text::period;
use crate::{Result, VaultView};

impl Grant {
    /// A cap replaces the one of its period, or takes a free place. An `inherited` cap may give its
    /// place up, since the parent still enforces it.
    pub(super) fn caps_over(
        &self,
        base: [PeriodCap; 2],
        unit: u8,
        vault: &VaultView,
        inherited: bool,
    ) -> Result<[PeriodCap; 2]> {
        let usual = base.iter().find(|cap| cap.is_limited()).unwrap_or(&base[0]).period_seconds;
        let seconds = self.period.map_or(Some(usual), |period| period.as_secs().try_into().ok());
        let seconds = seconds
            .filter(|&seconds| seconds > 0)
            .ok_or_else(|| invalid("A period lasts from a second to 136 years."))?;
        if self.per_period.is_none() && seconds != usual {
            return Err(invalid("A period needs the amount that it caps."));
        }

        let mut asked: Vec<PeriodCap> = Vec::new();
        for (amount, period_seconds) in [
            (&self.per_day, PERIOD_DAY),
            (&self.per_week, PERIOD_WEEK),
            (&self.per_month, PERIOD_MONTH),
            (&self.per_period, seconds),
        ] {
            let Some(amount) = amount else { continue };
            if asked.iter().any(|cap| cap.period_seconds == period_seconds) {
                return Err(invalid(format!("Two caps are for a {}.", period(period_seconds))));
            }
            asked.push(PeriodCap { amount: in_unit(amount, unit, vault)?, period_seconds });
        }

        let replaced =
            |old: &PeriodCap| asked.iter().any(|it| it.period_seconds == old.period_seconds);
        let mut caps: Vec<_> = asked.iter().copied().filter(PeriodCap::is_limited).collect();
        let room = if inherited { 2usize.saturating_sub(caps.len()) } else { 2 };
        caps.extend(base.into_iter().filter(|old| old.is_limited() && !replaced(old)).take(room));
        caps.sort_by_key(|cap| cap.period_seconds);
        match caps[..] {
            [] => Ok([PeriodCap::NONE; 2]),
            [only] => Ok([only, PeriodCap::NONE]),
            [shorter, longer] => Ok([shorter, longer]),
            _ => {
                let periods: Vec<_> = caps.iter().map(|cap| period(cap.period_seconds)).collect();
                Err(invalid(format!(
                    "An intent has at most two period caps, and this would have one for each of: {}. \
                     Leave one out, or set it to unlimited.",
                    periods.join(", ")
                )))
            }
        }
    }
}
