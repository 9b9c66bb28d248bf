//! The one place that builds HTTP clients.
//!
//! Every exchange is bounded in time and size. Redirects are handed back, not followed, so a key in
//! a header never reaches a host that the caller did not name. The standard proxy variables apply
//! to everything but plain HTTP on loopback. Errors name the host alone, since a path, a query or a
//! user name may hold a key.

use std::io::Read;
use std::sync::OnceLock;
use std::time::Duration;

pub use reqwest::blocking::{ClientBuilder, RequestBuilder};
pub use reqwest::{Method, StatusCode, header};
use reqwest::{blocking::Client, redirect::Policy};
use serde::de::DeserializeOwned;
use url::Host;
pub use url::Url;

const USER_AGENT: &str = concat!("fuin/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For the whole exchange, from connecting to the last byte of the reply.
    pub time: Duration,
    pub body_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(20), body_bytes: 4 << 20 }
    }
}

/// A blocking HTTP client. Making one is free: it starts up on its first request.
pub struct Http {
    limits: Limits,
    adjust: Box<dyn Fn(ClientBuilder) -> ClientBuilder + Send + Sync>,
    remote: OnceLock<Client>,
    local: OnceLock<Client>,
}

impl Default for Http {
    fn default() -> Self {
        Self::new(Limits::default())
    }
}

impl Http {
    pub fn new(limits: Limits) -> Self {
        Self::adjusted(limits, |builder| builder)
    }

    /// A client with settings of the caller's own, such as a DNS resolver.
    pub fn adjusted(
        limits: Limits,
        adjust: impl Fn(ClientBuilder) -> ClientBuilder + Send + Sync + 'static,
    ) -> Self {
        Self { limits, adjust: Box::new(adjust), remote: OnceLock::new(), local: OnceLock::new() }
    }

    /// Sends the request that `fill` completes, and reads the whole reply, whatever its status.
    pub fn send(
        &self,
        method: Method,
        url: &Url,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, HttpError> {
        let host = host(url);
        // Only a request's own timeout also covers the reading of its body.
        let request = self.client(url)?.request(method, url.clone()).timeout(self.limits.time);
        let mut reply = fill(request).send().map_err(|error| self.failure(&host, &error))?;

        let limit = self.limits.body_bytes;
        if reply.content_length().is_some_and(|length| length > limit as u64) {
            return Err(HttpError::TooLarge { host, limit });
        }
        let mut body = Vec::new();
        if let Err(error) = reply.by_ref().take(limit as u64 + 1).read_to_end(&mut body) {
            return Err(match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(error) => self.failure(&host, error),
                None => HttpError::Interrupted { host, cause: root_cause(&error) },
            });
        }
        if body.len() > limit {
            return Err(HttpError::TooLarge { host, limit });
        }
        Ok(Response { status: reply.status(), headers: std::mem::take(reply.headers_mut()), body })
    }

    pub fn get(&self, url: &Url) -> Result<Response, HttpError> {
        self.send(Method::GET, url, |request| request)
    }

    fn client(&self, url: &Url) -> Result<&Client, HttpError> {
        let local = url.scheme() == "http" && is_loopback(url);
        let slot = if local { &self.local } else { &self.remote };
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        let mut builder = ClientBuilder::from(async_builder());
        if local {
            // A proxy cannot reach our loopback, and loading certificates is most of the start-up.
            builder = builder.no_proxy().tls_certs_only([]);
        }
        let client = (self.adjust)(builder).build();
        let client = client.map_err(|error| HttpError::Unsent { cause: root_cause(&error) })?;
        Ok(slot.get_or_init(|| client))
    }

    fn failure(&self, host: &str, error: &reqwest::Error) -> HttpError {
        let (host, cause) = (host.to_owned(), root_cause(error));
        if error.is_builder() {
            HttpError::Unsent { cause }
        } else if error.is_connect() {
            HttpError::Unreachable { host, cause }
        } else if error.is_timeout() {
            HttpError::TimedOut { host, after: self.limits.time }
        } else {
            HttpError::Interrupted { host, cause }
        }
    }
}

/// The same defaults for code that needs an asynchronous client. The caller bounds each exchange.
pub fn async_builder() -> reqwest::ClientBuilder {
    // This fails only when a provider is already installed, which serves as well.
    #[expect(deprecated, reason = "the provider with post-quantum key exchange is a long C build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .user_agent(USER_AGENT)
        .redirect(Policy::none())
        .connect_timeout(CONNECT_TIME)
}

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
}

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

/// The host and port of a URL: all of it that is safe to show.
pub fn host(url: &Url) -> String {
    let host = url.host_str().unwrap_or("an unnamed host");
    url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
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
