//! Fetches URLs that an agent chose, without letting it into the operator's network.
//!
//! Each host is resolved once and checked, and the connection is pinned to the addresses that were
//! checked, so a second DNS answer cannot lead elsewhere. Every redirect is checked the same way.

mod address_filter;
mod pool;
mod request;
mod response;

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, ToSocketAddrs};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

pub use address_filter::AddressFilter;
use fuin_io::http::{self, Http, HttpError, Limits, Url};
pub use request::{MAX_REQUEST_BYTES, Request};
pub use response::{Fetched, MAX_ANSWER_BYTES};
use url::Host;

use crate::Error;

const MAX_REDIRECTS: usize = 5;
const LOOKUP_TIME: Duration = Duration::from_secs(10);
/// `time` is the wait for an answer to begin, and for each further part of it.
const LIMITS: Limits =
    Limits { time: Duration::from_secs(300), body_bytes: MAX_ANSWER_BYTES as usize };
const LONGEST_WAIT: Duration = Duration::from_secs(3_600);

type Resolver = dyn Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync;

/// An HTTP client for one task. It remembers the addresses of each origin that it has checked.
pub struct Fetcher {
    filter: AddressFilter,
    limits: Limits,
    resolver: Arc<Resolver>,
    checked: HashMap<url::Origin, Pinned>,
}

struct Pinned {
    http: Arc<Http>,
    loopback: bool,
    /// Why the name did not resolve, if it did not. Only a proxy can reach it then.
    lookup_failure: Option<String>,
}

impl Fetcher {
    pub fn new(filter: AddressFilter) -> Self {
        let resolver = Arc::new(|name: &str| {
            Ok((name, 0).to_socket_addrs()?.map(|address| address.ip()).collect())
        });
        Self { filter, limits: LIMITS, resolver, checked: HashMap::new() }
    }

    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    pub fn with_resolver(
        self,
        resolver: impl Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync + 'static,
    ) -> Self {
        Self { resolver: Arc::new(resolver), ..self }
    }

    /// Waits longer from now on, if a seller's terms say so, up to an hour.
    pub fn wait_at_least(&mut self, wait: Duration) {
        if wait > self.limits.time {
            self.limits.time = wait.min(LONGEST_WAIT);
            self.checked.clear();
        }
    }

    /// Sends a request with no payment, and follows its redirects.
    pub fn fetch(&mut self, request: Request) -> Result<Fetched, Error> {
        let first = self.send(request, None)?;
        self.follow(first)
    }

    /// Follows redirects from a response. A payment never travels on.
    pub fn follow(&mut self, mut fetched: Fetched) -> Result<Fetched, Error> {
        let (started, mut followed) = (Instant::now(), 0);
        while let Some(next) =
            fetched.request.redirected(fetched.status.as_u16(), fetched.header("location"))?
        {
            if followed == MAX_REDIRECTS || started.elapsed() > self.limits.time {
                let why = format!("{followed} redirects in a row have led to no answer");
                return Err(Error::RedirectRefused(why));
            }
            fetched = self.send(next, None)?;
            followed += 1;
        }
        Ok(fetched)
    }

    /// Refuses terms that anyone on the path could have rewritten to name another payee.
    pub fn require_authentic(&self, terms: &Fetched) -> Result<(), Error> {
        let url = terms.request.url();
        if url.scheme() == "https" || terms.loopback || self.filter.lists(url) {
            return Ok(());
        }
        Err(Error::Unpayable(format!(
            "they came over plain http, where anyone on the way can change the payee. \
             Use https, or have the operator add {} to `allow_hosts`",
            http::host(url)
        )))
    }

    /// Makes one exchange. `credential` is a header that carries a payment or a sign-in.
    pub fn send(
        &mut self,
        request: Request,
        credential: Option<(&str, String)>,
    ) -> Result<Fetched, Error> {
        let origin = request.url.origin();
        if !self.checked.contains_key(&origin) {
            self.checked.insert(origin.clone(), self.pin(&request.url)?);
        }
        let pinned = &self.checked[&origin];
        let sent = pinned.http.stream(request.method.clone(), &request.url, |mut outgoing| {
            let mut headers = request.headers.clone();
            if let Some((name, value)) = credential {
                // An OpenAI client, say, always sends an Authorization header, which MPP needs.
                headers.remove(name);
                outgoing = outgoing.header(name, value);
            }
            outgoing = outgoing.headers(headers);
            match &request.body {
                Some(body) => outgoing.body(body.clone()),
                None => outgoing,
            }
        });
        match (sent, &pinned.lookup_failure) {
            (Err(HttpError::Unreachable { host, .. }), Some(failure)) => {
                let cause = format!("its name does not resolve, here or by a proxy ({failure})");
                Err(HttpError::Unreachable { host, cause }.into())
            }
            (sent, _) => {
                Ok(Fetched::new(request, sent?, pinned.loopback, self.limits.body_bytes as u64))
            }
        }
    }

    fn pin(&self, url: &Url) -> Result<Pinned, Error> {
        let name = url.host_str().unwrap_or_default().to_owned();
        let found = match url.host() {
            Some(Host::Ipv4(address)) => Ok(vec![address.into()]),
            Some(Host::Ipv6(address)) => Ok(vec![address.into()]),
            _ => self.resolve(&name),
        };
        let lookup_failure = found.as_ref().err().map(ToString::to_string);
        if lookup_failure.is_some()
            && address_filter::is_internal_name(&name)
            && !self.filter.lists(url)
        {
            return Err(address_filter::refused(url, "a name on a private network"));
        }
        let addresses = found.unwrap_or_default();
        self.filter.check(url, &addresses)?;

        let loopback =
            !addresses.is_empty() && addresses.iter().all(|ip| ip.to_canonical().is_loopback());
        let http = pool::client(name, addresses, loopback, self.limits);
        Ok(Pinned { http, loopback, lookup_failure })
    }

    /// The system's resolver has no timeout of its own, so it runs on a thread that can be left.
    fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        let (resolver, name) = (Arc::clone(&self.resolver), name.to_owned());
        let (sender, answer) = mpsc::channel();
        std::thread::spawn(move || sender.send(resolver(&name)));
        let addresses = answer.recv_timeout(LOOKUP_TIME).map_err(io::Error::other)??;
        if addresses.is_empty() { Err(io::ErrorKind::NotFound.into()) } else { Ok(addresses) }
    }
}
