//! Refusals at the HTTP level, in the same JSON as a tool's.

use std::time::Duration;

use axum::{
    Json,
    http::{HeaderName, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use fuin_session::{Code, Error};
use serde_json::json;

pub(crate) struct Refusal {
    status: StatusCode,
    error: Error,
    header: Option<(HeaderName, String)>,
}

impl Refusal {
    pub fn new(status: StatusCode, code: Code, message: impl std::fmt::Display) -> Self {
        Self::of(status, Error::new(code, message))
    }

    pub fn of(status: StatusCode, error: Error) -> Self {
        Self { status, error, header: None }
    }

    pub fn too_fast(wait: Duration) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, Code::RateLimited, wait_for(wait))
            .header(header::RETRY_AFTER, (wait.as_secs() + 1).to_string())
    }

    /// The cause is for the operator's log: it may name files and other hosts.
    pub fn unavailable(cause: Error) -> Self {
        tracing::error!(%cause, "cannot serve a request");
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            Code::Unavailable,
            "The server cannot do this now. Its log says why.",
        )
    }

    pub fn header(mut self, name: HeaderName, value: String) -> Self {
        self.header = Some((name, value));
        self
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(json!({"error": self.error}))).into_response();
        if let Some((name, value)) = self.header
            && let Ok(value) = HeaderValue::try_from(value)
        {
            response.headers_mut().insert(name, value);
        }
        response.extensions_mut().insert(Refused(self.error.code.to_string()));
        response
    }
}

/// The refusal's code, left on the response for the request log.
#[derive(Clone)]
pub(crate) struct Refused(pub String);

pub(super) fn wait_for(wait: Duration) -> String {
    format!("Too many requests. Try again in {} s.", wait.as_secs() + 1)
}
