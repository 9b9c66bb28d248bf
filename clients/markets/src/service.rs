//! One JSON API: where it is, its key, and how its refusals read.

use std::time::Duration;

use fuin_codes::Code;
use fuin_io::http::header::HeaderValue;
use fuin_io::http::{Http, HttpError, Method, Response, StatusCode, Url};
use fuin_io::retry::{Backoff, Retry};
use fuin_sdk::Pubkey;
use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error};
use serde_json::Value;

/// A rate limit that lifts this soon is waited out, once. A longer one is the caller's to decide on.
const BACKOFF: Backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(2))
    .within(Duration::from_secs(3))
    .at_most(1);
const MAX_REASON_CHARS: usize = 200;

/// Where a service is, and the key to show it.
#[derive(Clone)]
pub struct Endpoint {
    pub url: String,
    pub key: Option<String>,
}

impl Endpoint {
    pub fn keyless(url: impl Into<String>) -> Self {
        Self { url: url.into(), key: None }
    }

    /// Reads `PREFIX_API_URL` and `PREFIX_API_KEY`. A blank variable counts as unset.
    pub(crate) fn from_env(prefix: &str, default_url: &str) -> Self {
        let read = |suffix| {
            let value = std::env::var(format!("{prefix}_API_{suffix}")).ok()?;
            Some(value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        Self { url: read("URL").unwrap_or_else(|| default_url.to_owned()), key: read("KEY") }
    }
}

pub(crate) struct Service {
    name: &'static str,
    endpoint: Endpoint,
    header: Option<(&'static str, &'static str)>,
    http: Http,
}

impl Service {
    pub fn new(name: &'static str, endpoint: Endpoint) -> Self {
        Self { name, endpoint, header: None, http: Http::default() }
    }

    pub fn with_header(self, name: &'static str, value: &'static str) -> Self {
        Self { header: Some((name, value)), ..self }
    }

    pub fn has_key(&self) -> bool {
        self.endpoint.key.is_some()
    }

    pub fn get<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, String)],
    ) -> Result<T, ServiceError> {
        self.parse(&self.fetch(path, query)?)
    }

    /// A successful reply, not yet parsed.
    pub fn fetch(&self, path: &[&str], query: &[(&str, String)]) -> Result<Response, ServiceError> {
        let url = self.url(path, query)?;
        let reply = BACKOFF.run(
            || self.ask(&url),
            |outcome| match outcome {
                Ok(reply) if reply.status == StatusCode::TOO_MANY_REQUESTS => reply.retry(),
                _ => Retry::No,
            },
        )?;
        match reply.status {
            status if status.is_success() => Ok(reply),
            StatusCode::TOO_MANY_REQUESTS => Err(self.error(Problem::RateLimited {
                wait_seconds: reply.retry_after().map(|wait| wait.as_secs()),
            })),
            _ => Err(self.refusal(&reply)),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self, reply: &Response) -> Result<T, ServiceError> {
        reply.json().map_err(|error| self.malformed(&error.to_string()))
    }

    pub fn malformed(&self, detail: &str) -> ServiceError {
        self.error(Problem::Malformed(self.tame(detail)))
    }

    pub fn refusal(&self, reply: &Response) -> ServiceError {
        let body: Value = reply.json().unwrap_or_default();
        let reason = ["/error", "/message", "/errors/0/title", "/status/error_message"]
            .into_iter()
            .find_map(|place| body.pointer(place)?.as_str())
            .or(reply.status.canonical_reason());
        let reason = self.tame(reason.unwrap_or_default());
        self.error(Problem::Refused { status: reply.status.as_u16(), reason })
    }

    pub fn error(&self, problem: Problem) -> ServiceError {
        ServiceError { service: self.name, problem }
    }

    fn url(&self, path: &[&str], query: &[(&str, String)]) -> Result<Url, ServiceError> {
        let bad = || self.error(Problem::BadSetting("its URL must start with https:// or http://"));
        let mut url = Url::parse(&self.endpoint.url).map_err(|_| bad())?;
        url.path_segments_mut().map_err(|()| bad())?.pop_if_empty().extend(path);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        Ok(url)
    }

    fn ask(&self, url: &Url) -> Result<Response, ServiceError> {
        let key = self.endpoint.key.as_deref().map(HeaderValue::from_str).transpose();
        let key = key.map_err(|_| self.error(Problem::BadSetting("its key must be one line")))?;
        let reply = self.http.send(Method::GET, url, |mut request| {
            if let Some(mut key) = key {
                key.set_sensitive(true);
                request = request.header("x-api-key", key);
            }
            if let Some((name, value)) = self.header {
                request = request.header(name, value);
            }
            request.header("accept", "application/json")
        });
        reply.map_err(|error| self.error(Problem::Http(error)))
    }

    /// A service's words, made fit for a message: short, printable, and with no echo of our key.
    fn tame(&self, text: &str) -> String {
        let text = match &self.endpoint.key {
            Some(key) => text.replace(key, "[key]"),
            None => text.to_owned(),
        };
        text.chars().filter(|c| *c == ' ' || c.is_ascii_graphic()).take(MAX_REASON_CHARS).collect()
    }
}

/// Reads an address written in base58.
pub(crate) fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Pubkey, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(|_| D::Error::custom("expected an address"))
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{service} {problem}")]
pub struct ServiceError {
    pub service: &'static str,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("is not set up right: {0}.")]
    BadSetting(&'static str),
    #[error("was not asked: {0}.")]
    BadQuery(String),
    #[error("is out of reach: {0}.")]
    Http(HttpError),
    #[error("is limiting our requests. Try again in {} seconds.", wait_seconds.unwrap_or(60).max(1))]
    RateLimited { wait_seconds: Option<u64> },
    #[error("refused the request with status {status}, saying {reason:?}.")]
    Refused { status: u16, reason: String },
    #[error("sent a reply that cannot be read: {0}.")]
    Malformed(String),
}

impl ServiceError {
    /// A stable name for scripts.
    pub fn code(&self) -> Code {
        match self.problem {
            Problem::BadSetting(_) => Code::InvalidConfig,
            Problem::BadQuery(_) => Code::InvalidArgument,
            Problem::Http(_) => Code::ServiceUnreachable,
            Problem::RateLimited { .. } => Code::RateLimited,
            Problem::Refused { .. } => Code::ServiceRefused,
            Problem::Malformed(_) => Code::MalformedReply,
        }
    }
}
