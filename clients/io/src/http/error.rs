use std::time::Duration;

use crate::retry::Retry;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HttpError {
    /// Nothing left this machine.
    #[error("the request could not be made: {cause}")]
    Unsent { cause: String },
    /// No connection was made, so the server saw nothing.
    #[error("could not reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    /// The server may have acted on the request.
    #[error("{host} did not answer within {after:?}")]
    TimedOut { host: String, after: Duration },
    /// The server may have acted on the request.
    #[error("the connection to {host} broke: {cause}")]
    Interrupted { host: String, cause: String },
    #[error("the reply from {host} is over the limit of {limit} bytes")]
    TooLarge { host: String, limit: usize },
}

impl HttpError {
    pub(super) fn of(error: &reqwest::Error, host: &str, time_limit: Duration) -> Self {
        let (host, cause) = (host.to_owned(), root_cause(error));
        if error.is_builder() {
            Self::Unsent { cause }
        } else if error.is_connect() {
            Self::Unreachable { host, cause }
        } else if error.is_timeout() {
            Self::TimedOut { host, after: time_limit }
        } else {
            Self::Interrupted { host, cause }
        }
    }

    /// For a request that is safe to repeat: whether a repeat may fare better.
    pub fn retry(&self) -> Retry {
        match self {
            Self::Unsent { .. } | Self::TooLarge { .. } => Retry::No,
            Self::Unreachable { .. } | Self::TimedOut { .. } | Self::Interrupted { .. } => {
                Retry::Soon
            }
        }
    }
}

/// The innermost error says what happened, and reqwest's wrappers around it print the URL.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    match error.source() {
        Some(source) => root_cause(source),
        None if error.is::<reqwest::Error>() => "the HTTP client gave no reason".to_owned(),
        None => error.to_string(),
    }
}
