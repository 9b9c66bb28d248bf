use std::time::Duration;

/// The cluster could not be asked. `origin` is a URL's scheme, host and port, and `message` is the
/// endpoint's own words. Neither ever holds the URL's credentials.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ChainError {
    /// No connection was made, so the endpoint saw nothing.
    #[error("cannot reach {origin}: {cause}")]
    Unreachable { origin: String, cause: String },
    /// The reply timed out or broke off, so the endpoint may have acted.
    #[error("{method} failed at {origin}: {cause}")]
    Interrupted { origin: String, method: &'static str, cause: String },
    #[error(
        "{origin} is limiting the rate of {method}: {message}{}",
        retry_after.map_or_else(String::new, |wait| format!(". Try again in {} s", wait.as_secs().max(1)))
    )]
    RateLimited {
        origin: String,
        method: &'static str,
        message: String,
        retry_after: Option<Duration>,
    },
    /// The endpoint answered with an HTTP status other than success, a JSON-RPC error code, or both.
    #[error("{method} failed at {origin}: {}", refusal(*status, *code, message))]
    Rejected {
        origin: String,
        method: &'static str,
        status: u16,
        code: Option<i64>,
        message: String,
    },
    #[error("{origin} sent an unexpected reply: {detail}")]
    Malformed { origin: String, detail: String },
    /// What was asked for is not there yet, as on a node that lags.
    #[error("{0}")]
    NotReady(String),
    /// This chain cannot do what was asked, or was set up wrongly.
    #[error("{0}")]
    Unusable(String),
}

/// JSON-RPC error codes that mean "not now", or "not from this node".
const PASSING_CODES: [i64; 7] = [
    -32004, // The block is not available.
    -32005, // The node is unhealthy.
    -32014, // The block's status is not available yet.
    -32016, // The node has not reached the minimum context slot.
    -32019, // Long-term storage is unreachable.
    -32020, // The node lacks the transaction that bounds a list.
    -32603, // An internal error.
];

impl ChainError {
    /// Whether the same call may succeed later, with nothing changed.
    pub fn is_retryable(&self) -> bool {
        match self {
            Self::Unreachable { .. }
            | Self::Interrupted { .. }
            | Self::RateLimited { .. }
            | Self::NotReady(_) => true,
            Self::Rejected { status, code, .. } => {
                matches!(status, 408 | 500..)
                    || code.is_some_and(|code| PASSING_CODES.contains(&code))
            }
            Self::Malformed { .. } | Self::Unusable(_) => false,
        }
    }

    /// How long the endpoint asked us to wait, if it said.
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::RateLimited { retry_after, .. } => *retry_after,
            _ => None,
        }
    }
}

fn refusal(status: u16, code: Option<i64>, message: &str) -> String {
    let http = (status != 200).then(|| format!("HTTP {status}"));
    let numbers: Vec<_> = http.into_iter().chain(code.map(|code| format!("code {code}"))).collect();
    let advice =
        if matches!(status, 401 | 403) { ". Check the URL's API key and its plan" } else { "" };
    format!("{message} ({}){advice}", numbers.join(", "))
}
