//! From the request that a client sent to the one that is passed on.

use axum::http::{HeaderMap, header::AUTHORIZATION, request::Parts};
use fuin_session::{Error, Result};
use fuin_x402::Request;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::Shared;

/// Says that a request is a new purchase, whatever became of the last one like it.
const AGAIN: &str = "fuin-again";
/// The client's own name for a request.
pub const NAME: &str = "fuin-request";
/// Says that the answer to the request of this name never reached whoever asked for it.
pub const UNREAD: &str = "fuin-unread";
/// These concern the connection to the proxy, and not the API.
const NOT_PASSED_ON: [&str; 14] = [
    "accept-encoding",
    "connection",
    "content-length",
    "expect",
    AGAIN,
    NAME,
    "host",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];
/// Clients vary these when they repeat a call. Any other header may change the answer, so it makes
/// another call.
const PER_ATTEMPT: &[&str] = &[
    // Tracing.
    "b3",
    "baggage",
    "newrelic",
    "sentry-trace",
    "traceparent",
    "tracestate",
    "uber-trace-id",
    "x-amzn-trace-id",
    "x-b3-parentspanid",
    "x-b3-sampled",
    "x-b3-spanid",
    "x-b3-traceid",
    "x-cloud-trace-context",
    "x-datadog-parent-id",
    "x-datadog-sampling-priority",
    "x-datadog-tags",
    "x-datadog-trace-id",
    // Request ids.
    "amz-sdk-invocation-id",
    "request-id",
    "x-client-request-id",
    "x-correlation-id",
    "x-ms-client-request-id",
    "x-request-id",
    // Retry counts and timeouts.
    "amz-sdk-request",
    "x-retry-count",
    "x-stainless-read-timeout",
    "x-stainless-retry-count",
    "x-stainless-timeout",
    // Dates.
    "date",
    "x-amz-date",
    "x-ms-date",
];

pub fn asks_to_pay_again(headers: &HeaderMap) -> Result<bool> {
    match headers.get(AGAIN) {
        None => Ok(false),
        Some(value) if value.as_bytes().eq_ignore_ascii_case(b"true") => Ok(true),
        Some(_) => Err(Error::invalid("Send the header as `Fuin-Again: true`, or leave it out.")),
    }
}

impl Shared {
    /// What follows the token in the path. `None` if the request carries no token.
    pub(super) fn admit<'a>(&self, parts: &'a Parts) -> Option<&'a str> {
        let target = parts.uri.path_and_query()?.as_str();
        let first = target.strip_prefix('/')?.split(['/', '?']).next()?;
        if self.is_token(first.as_bytes()) {
            return Some(&target[1 + first.len()..]);
        }
        self.has_bearer_token(&parts.headers).then_some(target)
    }

    /// The request to pass on, and what makes a repeat of it the same call.
    pub(super) fn request(
        &self,
        parts: &Parts,
        target: &str,
        body: &[u8],
    ) -> Result<(Request, Value)> {
        let mut request = Request::new(parts.method.as_str(), &self.url(target))?;
        let mut identity = Vec::new();
        for name in parts.headers.keys().filter(|name| !NOT_PASSED_ON.contains(&name.as_str())) {
            let values = parts.headers.get_all(name).iter().map(|value| value.to_str());
            let values: Result<Vec<_>, _> = values.collect();
            let value =
                values.map_err(|_| Error::invalid(format!("The {name} header is not ASCII.")))?;
            let value = value.join(if name == "cookie" { "; " } else { ", " });
            // Whatever header the token came in, such as a Referer, the seller must not get it.
            if value.contains(self.token.as_str()) {
                continue;
            }
            request = request.header(name.as_str(), &value)?;
            if !PER_ATTEMPT.contains(&name.as_str()) {
                identity.push((name.as_str(), value));
            }
        }
        identity.sort();
        let digest = hex::encode(Sha256::digest(body));
        let identity = json!([request.method(), request.url(), digest, identity, self.intent]);
        if !body.is_empty() {
            request = request.body(body.to_vec(), "application/octet-stream")?;
        }
        Ok((request, identity))
    }

    /// `target` is empty, or starts with a slash or a question mark, so it cannot change the host.
    fn url(&self, target: &str) -> String {
        match &self.upstream {
            Some(upstream) => format!("{}{target}", upstream.as_str().trim_end_matches('/')),
            None => target.trim_start_matches('/').to_owned(),
        }
    }

    fn has_bearer_token(&self, headers: &HeaderMap) -> bool {
        let value = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        value.and_then(|value| value.split_once(' ')).is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && self.is_token(token.trim().as_bytes())
        })
    }

    fn is_token(&self, given: &[u8]) -> bool {
        given.ct_eq(self.token.as_bytes()).into()
    }
}
