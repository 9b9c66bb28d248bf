//! Trying again, with pauses that grow.

use std::time::{Duration, Instant};

/// Whether an attempt's outcome calls for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    /// It succeeded, or would fail the same way again.
    No,
    /// After the backoff's next pause.
    Soon,
    /// No sooner than the server asked.
    After(Duration),
}

impl Retry {
    /// Shortens a wait that the server asked for, for a caller that would rather ask early than give up.
    pub fn at_most(self, longest: Duration) -> Self {
        match self {
            Self::After(asked) => Self::After(asked.min(longest)),
            other => other,
        }
    }
}

/// How long to pause between attempts, and when to give up.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    /// Each pause is twice the last, from the first to the longest.
    pub first: Duration,
    pub longest: Duration,
    /// No attempt starts later than this after the first.
    pub patience: Duration,
    /// How many attempts may follow the first.
    pub retries: u32,
}

impl Backoff {
    /// Never gives up, until [`within`](Self::within) or [`at_most`](Self::at_most) bounds it.
    pub const fn new(first: Duration, longest: Duration) -> Self {
        Self { first, longest, patience: Duration::MAX, retries: u32::MAX }
    }

    pub const fn within(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub const fn at_most(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Repeats `attempt` while `judge` asks for it, and returns the last outcome. If a server asks
    /// for a wait that outlasts the patience, that outcome is returned at once.
    pub fn run<T>(&self, mut attempt: impl FnMut() -> T, mut judge: impl FnMut(&T) -> Retry) -> T {
        let started = Instant::now();
        let mut retried = 0;
        loop {
            let outcome = attempt();
            match self.pause(judge(&outcome), retried, started.elapsed()) {
                Some(pause) => std::thread::sleep(pause),
                None => return outcome,
            }
            retried = retried.saturating_add(1);
        }
    }

    fn pause(&self, retry: Retry, retried: u32, elapsed: Duration) -> Option<Duration> {
        let left = self.patience.checked_sub(elapsed).filter(|_| retried < self.retries)?;
        let full = self.first.saturating_mul(2u32.saturating_pow(retried)).min(self.longest);
        // Jitter keeps clients that were refused together from coming back together.
        let own = (full / 2 + full / 512 * crate::random::<1>()[0].into()).min(left);
        match retry {
            Retry::No => None,
            Retry::Soon => Some(own),
            Retry::After(asked) => (asked <= left).then_some(asked.max(own)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);
    const BACKOFF: Backoff = Backoff::new(SECOND, Duration::from_secs(8));

    #[test]
    fn pauses_double_up_to_the_longest() {
        for (retried, full) in [(0, 1), (1, 2), (3, 8), (4, 8), (1000, 8)] {
            let pause = BACKOFF.pause(Retry::Soon, retried, Duration::ZERO).unwrap();
            assert!((SECOND * full / 2..=SECOND * full).contains(&pause), "{retried}: {pause:?}");
        }
    }

    #[test]
    fn a_stated_wait_is_kept_in_full_or_not_begun() {
        let pause = |asked| BACKOFF.within(SECOND * 30).pause(Retry::After(asked), 0, SECOND * 10);
        assert_eq!(pause(SECOND * 20), Some(SECOND * 20));
        assert_eq!(pause(SECOND * 21), None);
        assert!(pause(Duration::ZERO) >= Some(SECOND / 2));
    }

    #[test]
    fn the_last_outcome_is_returned_when_the_retries_run_out() {
        let mut attempts = 1..;
        let backoff = Backoff::new(Duration::ZERO, Duration::ZERO).at_most(2);
        assert_eq!(backoff.run(|| attempts.next(), |_| Retry::Soon), Some(3));
        assert_eq!(backoff.run(|| attempts.next(), |_| Retry::No), Some(4));
    }
}
