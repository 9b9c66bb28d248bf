//! One URL: a single request to it, and what its replies have shown of its limits.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use fuin_io::http::{Http, HttpError, Limits, Method, Response};
use fuin_io::pace::Pacer;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json, value::RawValue};

use super::url::SecretUrl;
use super::wire::Base58;
use crate::chain::{ChainError, Hash};

pub const TIMEOUT: Duration = Duration::from_secs(30);
/// Room for a scan of tens of thousands of accounts.
const MAX_REPLY_BYTES: usize = 128 << 20;
/// The public endpoints state each method's quota for 10 s. The rest allows for uneven delays.
const QUOTA_WINDOW: Duration = Duration::from_millis(10_500);
/// How long an endpoint that failed is asked last.
const REST: Duration = Duration::from_secs(60);
/// A rate limit, where a provider reports it in the body.
const RATE_LIMIT_CODES: [i64; 2] = [429, -32429];

pub struct Endpoint {
    pub url: SecretUrl,
    http: Http,
    overall: Pacer,
    methods: Mutex<HashMap<&'static str, Arc<Pacer>>>,
    failed_at: Mutex<Option<Instant>>,
    genesis: OnceLock<Hash>,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow, default = "absent")]
    result: &'a RawValue,
    #[serde(default)]
    error: Value,
    #[serde(default)]
    message: Value,
}

/// No type that is read here takes `false`, while `null` is a result.
fn absent<'a>() -> &'a RawValue {
    RawValue::FALSE
}

impl Endpoint {
    pub fn new(url: &str) -> Result<Self, ChainError> {
        Ok(Self {
            url: SecretUrl::parse(url)?,
            http: Http::new(Limits { time: TIMEOUT, body_bytes: MAX_REPLY_BYTES }),
            overall: Pacer::default(),
            methods: Mutex::default(),
            failed_at: Mutex::default(),
            genesis: OnceLock::new(),
        })
    }

    pub fn failed_lately(&self) -> bool {
        let failed_at = self.failed_at.lock().unwrap_or_else(PoisonError::into_inner);
        failed_at.is_some_and(|at| at.elapsed() < REST)
    }

    /// Waits up to `patience` for the rate limit to allow a request.
    pub fn admit(&self, method: &'static str, patience: Duration) -> Result<(), ChainError> {
        let admitted = self.pacer(method).wait(patience).and_then(|()| self.overall.wait(patience));
        admitted.map_err(|wait| ChainError::RateLimited {
            origin: self.origin(),
            method,
            message: "its quota is used up".into(),
            retry_after: Some(wait),
        })
    }

    pub fn genesis(&self) -> Result<Hash, ChainError> {
        if let Some(known) = self.genesis.get() {
            return Ok(*known);
        }
        let Base58(genesis) = self.ask("getGenesisHash", &json!([]), TIMEOUT)?;
        Ok(*self.genesis.get_or_init(|| genesis))
    }

    /// One request, with no wait and no retry.
    pub fn ask<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: &Value,
        timeout: Duration,
    ) -> Result<T, ChainError> {
        let body = json!({ "jsonrpc": "2.0", "id": 0, "method": method, "params": params });
        let sent =
            self.http.send(Method::POST, self.url.url(), |post| post.json(&body).timeout(timeout));
        let failed = sent.as_ref().map_or(true, |reply| reply.status.is_server_error());
        *self.failed_at.lock().unwrap_or_else(PoisonError::into_inner) = failed.then(Instant::now);

        let reply = sent.map_err(|error| self.unanswered(method, error))?;
        let outcome = self.read(method, &reply);
        self.pace(method, &reply, outcome.as_ref().err());
        outcome
    }

    fn pace(&self, method: &'static str, reply: &Response, error: Option<&ChainError>) {
        let quota = reply.header("x-ratelimit-method-limit").and_then(|calls| calls.parse().ok());
        let own = self.pacer(method);
        if let Some(calls) = quota {
            own.set_quota(calls, QUOTA_WINDOW);
        }
        let pacer = if quota.is_some() { &*own } else { &self.overall };
        match error {
            Some(ChainError::RateLimited { retry_after, .. }) => pacer.refused(*retry_after),
            _ => pacer.accepted(),
        }
    }

    fn read<T: DeserializeOwned>(
        &self,
        method: &'static str,
        reply: &Response,
    ) -> Result<T, ChainError> {
        let (origin, status) = (self.origin(), reply.status.as_u16());
        let (code, said) = match serde_json::from_slice::<Envelope>(&reply.body) {
            Ok(envelope) if reply.status.is_success() && envelope.error.is_null() => {
                return serde_json::from_str(envelope.result.get()).map_err(|error| {
                    ChainError::Malformed {
                        origin,
                        detail: self.url.scrub(&format!("{method}: {error}")),
                    }
                });
            }
            Ok(Envelope { error, message, .. }) => {
                let said =
                    [&error["message"], &error, &message].into_iter().find_map(Value::as_str);
                (error["code"].as_i64(), said.unwrap_or_default().to_owned())
            }
            Err(_) if reply.status.is_success() => {
                let cause = "the reply is not JSON-RPC".into();
                return Err(ChainError::Interrupted { origin, method, cause });
            }
            // A gateway's HTML page says no more than its status.
            Err(_) => {
                (None, Some(reply.text()).filter(|text| !text.contains('<')).unwrap_or_default())
            }
        };
        let message = match said.trim() {
            "" => reply.status.canonical_reason().unwrap_or("no reason given").to_owned(),
            said => self.url.scrub(said),
        };
        let limited = code.is_some_and(|code| RATE_LIMIT_CODES.contains(&code));
        Err(if status == 429 || limited {
            ChainError::RateLimited { origin, method, message, retry_after: reply.retry_after() }
        } else {
            ChainError::Rejected { origin, method, status, code, message }
        })
    }

    fn unanswered(&self, method: &'static str, error: HttpError) -> ChainError {
        let origin = self.origin();
        match error {
            HttpError::Unsent { cause } | HttpError::Unreachable { cause, .. } => {
                ChainError::Unreachable { origin, cause: self.url.scrub(&cause) }
            }
            HttpError::Interrupted { cause, .. } => {
                ChainError::Interrupted { origin, method, cause: self.url.scrub(&cause) }
            }
            HttpError::TimedOut { .. } => {
                ChainError::Interrupted { origin, method, cause: "it timed out".into() }
            }
            HttpError::TooLarge { .. } => {
                ChainError::Malformed { origin, detail: error.to_string() }
            }
        }
    }

    fn pacer(&self, method: &'static str) -> Arc<Pacer> {
        self.methods
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(method)
            .or_default()
            .clone()
    }

    fn origin(&self) -> String {
        self.url.origin().to_owned()
    }
}
