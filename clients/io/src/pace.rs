//! Spacing requests out, so that threads which share a server stay within its rate limit.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The bounds of the gap between requests to a server that refuses them without stating its limit.
const FIRST_GAP: Duration = Duration::from_millis(50);
const LONGEST_GAP: Duration = Duration::from_secs(2);
/// A quota is learned from a reply, so the requests before it are remembered. A larger quota than
/// this is left to the gap.
const REMEMBERED: usize = 1024;
/// A server's word is taken up to this long.
const LONGEST_HOLD: Duration = Duration::from_secs(3600);

/// Lets requests through at once, until it is told of a quota or of a refusal.
#[derive(Debug, Default)]
pub struct Pacer(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    /// When the latest requests started, oldest first.
    starts: VecDeque<Instant>,
    quota: Option<(usize, Duration)>,
    gap: Duration,
    held_until: Option<Instant>,
}

impl Pacer {
    /// Blocks until a request may start, and counts it. If that is over `patience` away, returns
    /// how far at once.
    pub fn wait(&self, patience: Duration) -> Result<(), Duration> {
        let started = Instant::now();
        loop {
            let Some(delay) = self.state().admit(Instant::now()) else { return Ok(()) };
            if started.elapsed() + delay > patience {
                return Err(delay);
            }
            std::thread::sleep(delay);
        }
    }

    /// Allows at most `requests` in any `window`.
    pub fn set_quota(&self, requests: usize, window: Duration) {
        self.state().quota = Some((requests.max(1), window));
    }

    /// The server refused a request for its rate. All requests wait for as long as it asked. If it
    /// did not say, they are spaced further apart.
    pub fn refused(&self, asked: Option<Duration>) {
        self.state().refused(asked, Instant::now());
    }

    /// The server took a request, so the gap narrows a little.
    pub fn accepted(&self) {
        let gap = &mut self.state().gap;
        *gap -= *gap / 16;
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// Counts a request that starts `now`, or says how long it must wait.
    fn admit(&mut self, now: Instant) -> Option<Duration> {
        let spaced = self.starts.back().map(|last| *last + self.gap);
        let within_quota = self.quota.and_then(|(requests, window)| {
            self.starts.iter().nth_back(requests - 1).map(|start| *start + window)
        });
        if let Some(free) = spaced.max(within_quota).max(self.held_until).filter(|at| *at > now) {
            return Some(free - now);
        }
        if self.starts.len() == REMEMBERED {
            self.starts.pop_front();
        }
        self.starts.push_back(now);
        None
    }

    fn refused(&mut self, asked: Option<Duration>, now: Instant) {
        match asked {
            Some(wait) => self.held_until = self.held_until.max(Some(now + wait.min(LONGEST_HOLD))),
            None => self.gap = (self.gap * 3 / 2).clamp(FIRST_GAP, LONGEST_GAP),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn a_quota_counts_the_requests_made_before_it_was_known() {
        let (mut state, start) = (State::default(), Instant::now());
        assert_eq!([state.admit(start), state.admit(start + SECOND)], [None, None]);
        state.quota = Some((3, SECOND * 10));
        assert_eq!(state.admit(start + SECOND * 2), None);
        assert_eq!(state.admit(start + SECOND * 2), Some(SECOND * 8));
        assert_eq!(state.admit(start + SECOND * 10), None);
        assert_eq!(state.admit(start + SECOND * 10), Some(SECOND));
    }

    #[test]
    fn a_refusal_holds_every_request_or_widens_the_gap() {
        let (mut state, start) = (State::default(), Instant::now());
        state.refused(Some(SECOND * 5), start);
        assert_eq!(state.admit(start + SECOND), Some(SECOND * 4));
        assert_eq!(state.admit(start + SECOND * 5), None);
        state.refused(None, start);
        assert_eq!(state.admit(start + SECOND * 5), Some(FIRST_GAP));
    }

    #[test]
    fn a_wait_beyond_the_callers_patience_is_not_begun() {
        let pacer = Pacer::default();
        pacer.refused(Some(Duration::MAX));
        assert!(pacer.wait(SECOND).unwrap_err() > LONGEST_HOLD / 2);
    }
}
