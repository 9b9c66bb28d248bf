use anchor_lang::prelude::*;

pub const SECONDS_PER_DAY: u32 = 86_400;

/// Spending within one period. Periods are fixed and count from the Unix epoch, so a daily cap
/// resets at 00:00 UTC whenever the first spend came.
#[zero_copy]
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Window {
    /// Unix seconds. From then on `spent` is history.
    pub ends_at: i64,
    pub spent: u64,
}

impl Window {
    /// The window that `now` falls in.
    #[inline(always)]
    pub fn at(self, now: i64, period_seconds: u32) -> Self {
        if now < self.ends_at {
            return self;
        }
        core::hint::cold_path();
        // SBPF has no signed division. The clock is neither negative nor anywhere near overflow.
        let (now, period) = (now as u64, u64::from(period_seconds));
        Self { ends_at: (now / period).wrapping_add(1).wrapping_mul(period) as i64, spent: 0 }
    }

    pub fn left(self, cap: u64) -> u64 {
        cap.saturating_sub(self.spent)
    }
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
