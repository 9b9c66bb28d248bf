//! Which endpoint a request goes to, and when to try it again.

use std::fmt::Display;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use fuin_io::retry::{Backoff, Retry};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::endpoint::{Endpoint, TIMEOUT};
use crate::chain::{ChainError, Hash};

const BACKOFF: Backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(2));
/// A mistyped address or a stopped validator should be reported at once.
const PATIENCE_WHEN_UNREACHABLE: Duration = Duration::from_millis(300);
/// A rate limit is sure to lift, so it is waited out for longer than a fault.
const RATE_LIMIT_PATIENCE: u32 = 3;
/// How long a call that is not retried waits for its turn.
const SHORT_WAIT: Duration = Duration::from_millis(500);
const HINT_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Transport {
    /// In order of preference, and never empty.
    endpoints: Vec<Endpoint>,
    pub patience: Duration,
    /// What the first endpoint's genesis hash is known to be, for while it cannot be asked.
    pub known_genesis: Option<Hash>,
    /// The first endpoint's. No fallback decides which cluster this is.
    genesis: OnceLock<Hash>,
    /// The newest slot in which a transaction was seen confirmed.
    seen: AtomicU64,
}

impl Transport {
    pub fn new(url: &str) -> Result<Self, ChainError> {
        Ok(Self {
            endpoints: vec![Endpoint::new(url)?],
            patience: Duration::from_secs(20),
            known_genesis: None,
            genesis: OnceLock::new(),
            seen: AtomicU64::new(0),
        })
    }

    pub fn add(&mut self, url: &str) -> Result<(), ChainError> {
        self.endpoints.push(Endpoint::new(url)?);
        Ok(())
    }

    pub fn origin(&self) -> &str {
        self.endpoints[0].url.origin()
    }

    pub fn saw(&self, slot: u64) {
        self.seen.fetch_max(slot, Ordering::Relaxed);
    }

    /// Completes a read's options, so that a node which lags behind a transaction that we have seen
    /// declines to answer, rather than show the state from before it.
    pub fn fresh(&self, mut options: Value) -> Value {
        options["commitment"] = "confirmed".into();
        options["minContextSlot"] = self.seen.load(Ordering::Relaxed).into();
        options
    }

    pub fn genesis(&self) -> Result<Hash, ChainError> {
        if let Some(known) = self.genesis.get() {
            return Ok(*known);
        }
        let genesis = self.retry("getGenesisHash", |endpoint| endpoint.genesis())?;
        Ok(*self.genesis.get_or_init(|| genesis))
    }

    pub fn call<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: &Value,
    ) -> Result<T, ChainError> {
        self.retry(method, |endpoint| endpoint.ask(method, params, TIMEOUT))
    }

    /// For what is known to exist, so that a node which answers `null` is behind.
    pub fn call_until_found<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: &Value,
        what: impl Display,
    ) -> Result<T, ChainError> {
        self.retry(method, |endpoint| {
            endpoint.ask::<Option<T>>(method, params, TIMEOUT)?.ok_or_else(|| {
                let origin = endpoint.url.origin();
                ChainError::NotReady(format!("{method} failed at {origin}: it lacks {what}"))
            })
        })
    }

    /// Asks each endpoint at most once.
    pub fn once<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: &Value,
    ) -> Result<T, ChainError> {
        self.round(method, SHORT_WAIT, |endpoint| endpoint.ask(method, params, TIMEOUT))
    }

    /// As [`once`](Self::once), for an answer that is not worth waiting for.
    pub fn hint<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: &Value,
    ) -> Result<T, ChainError> {
        self.round(method, SHORT_WAIT, |endpoint| endpoint.ask(method, params, HINT_TIMEOUT))
    }

    fn retry<T>(
        &self,
        method: &'static str,
        ask: impl Fn(&Endpoint) -> Result<T, ChainError>,
    ) -> Result<T, ChainError> {
        let longest = self.patience.saturating_mul(RATE_LIMIT_PATIENCE);
        let mut failing_since = None;
        let judge = |outcome: &Result<T, ChainError>| {
            let patience = match outcome {
                Err(ChainError::RateLimited { retry_after, .. }) => {
                    return retry_after.map_or(Retry::Soon, Retry::After);
                }
                Err(ChainError::Unreachable { .. }) => PATIENCE_WHEN_UNREACHABLE,
                Err(error) if error.is_retryable() => self.patience,
                _ => return Retry::No,
            };
            let failing_for = failing_since.get_or_insert_with(Instant::now).elapsed();
            if failing_for < patience { Retry::Soon } else { Retry::No }
        };
        BACKOFF.within(longest).run(|| self.round(method, longest, &ask), judge)
    }

    /// Asks the endpoints in turn until one answers: first those that are free now, and then those
    /// whose rate limit lifts within `wait`.
    fn round<T>(
        &self,
        method: &'static str,
        wait: Duration,
        ask: impl Fn(&Endpoint) -> Result<T, ChainError>,
    ) -> Result<T, ChainError> {
        let ask = |endpoint| self.check_cluster(endpoint).and_then(|()| ask(endpoint));
        let mut preferred: Vec<_> = self.endpoints.iter().collect();
        preferred.sort_by_cached_key(|endpoint| endpoint.failed_lately());
        let (mut busy, mut errors) = (Vec::new(), Vec::new());
        for endpoint in preferred {
            match endpoint.admit(method, Duration::ZERO).map(|()| ask(endpoint)) {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(error)) => errors.push(error),
                Err(_) => busy.push(endpoint),
            }
        }
        for endpoint in busy {
            match endpoint.admit(method, wait).and_then(|()| ask(endpoint)) {
                Ok(answer) => return Ok(answer),
                Err(error) => errors.push(error),
            }
        }
        // An endpoint that may yet answer matters most, and one that cannot be reached least.
        let rank = |error: &ChainError| match error {
            ChainError::Unreachable { .. } => 2,
            error => u8::from(!error.is_retryable()),
        };
        Err(errors.into_iter().min_by_key(rank).expect("each endpoint has answered or failed"))
    }

    /// Another cluster's node would deny a transaction that has landed, and it would be paid again.
    fn check_cluster(&self, endpoint: &Endpoint) -> Result<(), ChainError> {
        if self.endpoints.len() == 1 {
            return Ok(());
        }
        let first = &self.endpoints[0];
        let own = match (self.genesis.get(), self.known_genesis) {
            (Some(pinned), _) => *pinned,
            (None, Some(known)) if !std::ptr::eq(endpoint, first) => known,
            // Its error is the one to report: that endpoint must answer before any other can.
            (None, _) => first.genesis()?,
        };
        let genesis = endpoint.genesis()?;
        if genesis == own && genesis == *self.genesis.get_or_init(|| own) {
            return Ok(());
        }
        let origin = endpoint.url.origin();
        Err(ChainError::Unusable(format!(
            "{origin} serves another cluster than the other endpoint"
        )))
    }
}
