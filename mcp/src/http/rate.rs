//! Request rates, counted for each key.

use std::{
    collections::HashMap,
    hash::Hash,
    num::NonZeroU32,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

const MINUTE: Duration = Duration::from_secs(60);

/// A token bucket for each key, which holds a minute's requests.
pub(crate) struct Rate<Key> {
    cost: Duration,
    /// When each key's bucket will be full again.
    full_at: Mutex<HashMap<Key, Instant>>,
}

impl<Key: Eq + Hash> Rate<Key> {
    pub fn per_minute(requests: NonZeroU32) -> Self {
        Self { cost: MINUTE / requests.get(), full_at: Mutex::default() }
    }

    /// Counts one request, or says how long to wait.
    pub fn take(&self, key: Key, now: Instant) -> Result<(), Duration> {
        let mut buckets = self.full_at.lock().unwrap_or_else(PoisonError::into_inner);
        if buckets.len() == buckets.capacity() {
            buckets.retain(|_, full_at| *full_at > now);
        }
        let full_at = buckets.entry(key).or_insert(now);
        let debt = full_at.saturating_duration_since(now) + self.cost;
        if debt > MINUTE {
            return Err(debt - MINUTE);
        }
        *full_at = now + debt;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_empties_alone_and_refills_evenly() {
        let (rate, start) = (Rate::per_minute(NonZeroU32::new(2).unwrap()), Instant::now());
        let half_a_minute = Duration::from_secs(30);
        assert_eq!(
            [rate.take("a", start), rate.take("a", start), rate.take("a", start)],
            [Ok(()), Ok(()), Err(half_a_minute)]
        );
        assert_eq!(rate.take("b", start), Ok(()));
        assert_eq!(
            [rate.take("a", start + half_a_minute), rate.take("a", start + half_a_minute)],
            [Ok(()), Err(half_a_minute)]
        );
    }
}
