use std::time::{Duration, SystemTime, UNIX_EPOCH};

use reqwest::{StatusCode, header};
use serde::de::DeserializeOwned;

use crate::retry::Retry;

/// A reply, read whole.
#[derive(Clone, Debug)]
pub struct Response {
    pub status: StatusCode,
    pub headers: header::HeaderMap,
    pub body: Vec<u8>,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn json<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_slice(&self.body)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// How long the server asks us to wait. `Retry-After` gives seconds or a date, and
    /// `X-RateLimit-Reset` gives a Unix time.
    pub fn retry_after(&self) -> Option<Duration> {
        let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
        let until = |time: SystemTime| time.duration_since(SystemTime::now()).unwrap_or_default();
        match self.header("retry-after") {
            Some(text) => seconds(text).or_else(|| httpdate::parse_http_date(text).ok().map(until)),
            None => UNIX_EPOCH.checked_add(seconds(self.header("x-ratelimit-reset")?)?).map(until),
        }
    }

    /// Whether the status says that the server is busy or failing for now.
    pub fn retry(&self) -> Retry {
        match self.status.as_u16() {
            408 | 429 | 500.. => self.retry_after().map_or(Retry::Soon, Retry::After),
            _ => Retry::No,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn retry(status: u16, wait: &str) -> Retry {
        let headers = [(header::RETRY_AFTER, wait.parse().unwrap())].into_iter().collect();
        Response { status: status.try_into().unwrap(), headers, body: Vec::new() }.retry()
    }

    #[test]
    fn a_wait_is_read_from_seconds_or_a_date() {
        assert_eq!(retry(429, "7"), Retry::After(Duration::from_secs(7)));
        assert_eq!(retry(503, "0.5"), Retry::After(Duration::from_millis(500)));
        assert_eq!(retry(429, "Sun, 06 Nov 1994 08:49:37 GMT"), Retry::After(Duration::ZERO));
        for unreadable in ["-1", "NaN", "1e99", "soon"] {
            assert_eq!(retry(429, unreadable), Retry::Soon);
        }
        assert_eq!(retry(400, "7"), Retry::No);
    }
}
