//! One JSON-RPC request, and when to try it again.

use std::{
    error::Error,
    sync::atomic::{AtomicU64, Ordering},
    thread::sleep,
    time::{Duration, Instant},
};

use serde::de::DeserializeOwned;
use serde_json::Value;
use solana_rpc_client::{
    http_sender::HttpSender,
    rpc_client::{RpcClient, RpcClientConfig},
};
use solana_rpc_client_api::{
    client_error::{ErrorKind, reqwest},
    custom_error as code,
    request::{RpcError, RpcRequest},
};

use super::endpoint::Endpoint;
use crate::chain::ChainError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// A mistyped address or a stopped validator should be reported at once.
const PATIENCE_WHEN_UNREACHABLE: Duration = Duration::from_millis(300);

/// Errors that mean "not now", or "not from this node".
const PASSING: [i64; 8] = [
    code::JSON_RPC_SERVER_ERROR_BLOCK_NOT_AVAILABLE,
    code::JSON_RPC_SERVER_ERROR_BLOCK_STATUS_NOT_AVAILABLE_YET,
    code::JSON_RPC_SERVER_ERROR_FILTER_TRANSACTION_NOT_FOUND,
    code::JSON_RPC_SERVER_ERROR_LONG_TERM_STORAGE_UNREACHABLE,
    code::JSON_RPC_SERVER_ERROR_MIN_CONTEXT_SLOT_NOT_REACHED,
    code::JSON_RPC_SERVER_ERROR_NODE_UNHEALTHY,
    -32603, // JSON-RPC's "internal error".
    429,    // A rate limit, where a provider reports it in the body.
];

pub struct Transport {
    client: RpcClient,
    pub endpoint: Endpoint,
    pub patience: Duration,
    /// The newest slot in which a transaction was seen confirmed.
    seen: AtomicU64,
}

pub struct Failure {
    pub kind: Kind,
    message: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Unreachable,
    Passing,
    /// The same request would get the same answer.
    Final,
}

impl From<Failure> for ChainError {
    fn from(failure: Failure) -> Self {
        Self(failure.message)
    }
}

impl Transport {
    pub fn new(url: &str) -> Result<Self, ChainError> {
        let endpoint = Endpoint::parse(url)?;
        let mut http = reqwest::Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(REQUEST_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none());
        if endpoint.is_loopback() {
            http = http.no_proxy();
        }
        let http = http.build().map_err(|error| ChainError(format!("no HTTP client: {error}")))?;
        let sender = HttpSender::new_with_client(endpoint.url(), http);
        Ok(Self {
            client: RpcClient::new_sender(sender, RpcClientConfig::default()),
            endpoint,
            patience: Duration::from_secs(20),
            seen: AtomicU64::new(0),
        })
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

    pub fn call<T: DeserializeOwned>(
        &self,
        request: RpcRequest,
        params: Value,
    ) -> Result<T, Failure> {
        self.retry(|| self.once(request, params.clone()))
    }

    /// Repeats `attempt`, with growing pauses, while its failure may pass.
    pub fn retry<T>(&self, attempt: impl Fn() -> Result<T, Failure>) -> Result<T, Failure> {
        let started = Instant::now();
        let mut pause = FIRST_PAUSE;
        loop {
            let failure = match attempt() {
                Ok(value) => return Ok(value),
                Err(failure) => failure,
            };
            let patience = match failure.kind {
                Kind::Unreachable => PATIENCE_WHEN_UNREACHABLE,
                Kind::Passing => self.patience,
                Kind::Final => Duration::ZERO,
            };
            if started.elapsed() >= patience {
                return Err(failure);
            }
            // Jitter keeps agents that were limited together from coming back together.
            sleep(pause / 2 + pause * (getrandom::u32().unwrap_or(0) % 64) / 64);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// One attempt, in which the sender itself waits out a 429's `Retry-After`.
    pub fn once<T: DeserializeOwned>(
        &self,
        request: RpcRequest,
        params: Value,
    ) -> Result<T, Failure> {
        self.client.send(request, params).map_err(|error| {
            let (kind, cause) = classify(*error.kind);
            self.failure(kind, request, &cause)
        })
    }

    pub fn failure(&self, kind: Kind, request: RpcRequest, cause: &str) -> Failure {
        let (origin, cause) = (self.endpoint.origin(), self.endpoint.scrub(cause));
        let message = match kind {
            Kind::Unreachable => format!("cannot reach {origin}: {cause}"),
            Kind::Passing | Kind::Final => format!("{request} failed at {origin}: {cause}"),
        };
        Failure { kind, message }
    }
}

fn classify(error: ErrorKind) -> (Kind, String) {
    match error {
        ErrorKind::Reqwest(error) => classify_http(error.without_url()),
        ErrorKind::RpcError(RpcError::RpcResponseError { code, message, .. }) => {
            let kind = if PASSING.contains(&code) { Kind::Passing } else { Kind::Final };
            (kind, format!("{message} (code {code})"))
        }
        ErrorKind::SerdeJson(error) => (Kind::Final, format!("unexpected reply: {error}")),
        other => (Kind::Passing, other.to_string()),
    }
}

fn classify_http(error: reqwest::Error) -> (Kind, String) {
    if let Some(status) = error.status() {
        return match status.as_u16() {
            401 | 403 => (Kind::Final, format!("HTTP {status}. Check the URL's API key")),
            408 | 429 | 500.. => (Kind::Passing, format!("HTTP {status}")),
            _ => (Kind::Final, format!("HTTP {status}")),
        };
    }
    let mut root: &dyn Error = &error;
    while let Some(source) = root.source() {
        root = source;
    }
    (if error.is_connect() { Kind::Unreachable } else { Kind::Passing }, root.to_string())
}
