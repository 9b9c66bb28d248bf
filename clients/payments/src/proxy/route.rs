//! From the request that a client sent to the one that is passed on.

use axum::http::{HeaderMap, header::AUTHORIZATION, request::Parts};
use fuin_session::{Error, Result};
use fuin_x402::Request;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::Shared;

/// These concern the connection to the proxy, and not the API.
const NOT_PASSED_ON: [&str; 11] = [
    "accept-encoding",
    "connection",
    "content-length",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];
/// These can change the answer. Clients vary others, such as a retry count, when they repeat a call.
const PART_OF_A_CALL: [&str; 6] =
    ["accept", "authorization", "content-type", "cookie", "range", "x-api-key"];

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
            identity
                .extend(PART_OF_A_CALL.contains(&name.as_str()).then(|| (name.as_str(), value)));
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
