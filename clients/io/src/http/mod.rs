//! The one place that builds HTTP clients.
//!
//! Every exchange is bounded in time and size. Redirects are handed back, not followed, so a key in
//! a header never reaches a host that the caller did not name. The standard proxy variables apply
//! to everything but plain HTTP on loopback. Errors name the host alone, since a path, a query or a
//! user name may hold a key.

mod error;
mod exchange;
mod response;

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::{Client, redirect::Policy};
pub use reqwest::{ClientBuilder, Method, RequestBuilder, StatusCode, header};
use url::Host;
pub use url::Url;

pub use self::error::{HttpError, root_cause};
pub use self::exchange::{Body, Streaming};
use self::exchange::{block_on, read_whole};
pub use self::response::Response;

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

/// A blocking HTTP client, which may also be made, called and dropped in asynchronous code.
/// Making one is free: it starts up on its first request.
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
        // Only a request's own timeout also covers the reading of its body.
        let request =
            fill(self.client(url)?.request(method, url.clone()).timeout(self.limits.time));
        block_on(read_whole(request, host(url), self.limits))
    }

    /// As [`send`](Self::send), for a body of any size. The time limit covers the wait for the
    /// headers, and then each silence.
    pub fn stream(
        &self,
        method: Method,
        url: &Url,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Streaming, HttpError> {
        let request = fill(self.client(url)?.request(method, url.clone()));
        Streaming::start(request, host(url), self.limits.time)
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
        let mut builder = async_builder();
        if local {
            // A proxy cannot reach our loopback, and loading certificates is most of the start-up.
            builder = builder.no_proxy().tls_certs_only([]);
        }
        let client = (self.adjust)(builder).build();
        let client = client.map_err(|error| HttpError::Unsent { cause: root_cause(&error) })?;
        Ok(slot.get_or_init(|| client))
    }
}

/// The same defaults for code that needs an asynchronous client. The caller bounds each exchange.
pub fn async_builder() -> ClientBuilder {
    // This fails only when a provider is already installed, which serves as well.
    #[expect(deprecated, reason = "the provider with post-quantum key exchange is a long C build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .user_agent(USER_AGENT)
        .redirect(Policy::none())
        .connect_timeout(CONNECT_TIME)
}

/// An HTTP or HTTPS URL, as a person may have typed it.
pub fn parse_url(text: &str) -> Option<Url> {
    Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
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
