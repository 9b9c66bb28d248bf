//! A request that has been checked.

use fuin_io::http::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use fuin_io::http::{Method, Url};

use crate::Error;
use crate::wire::PAYMENT_HEADERS;

pub const MAX_REQUEST_BYTES: usize = 32 << 20;
const MAX_URL_BYTES: usize = 8 << 10;
const MAX_HEADER_BYTES: usize = 16 << 10;
const MAX_HEADERS: usize = 64;

const METHODS: [Method; 6] =
    [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE, Method::HEAD];
/// These decide where a request goes or how it is framed.
const TRANSPORT_HEADERS: [&str; 6] =
    ["host", "content-length", "transfer-encoding", "connection", "upgrade", "proxy-authorization"];

#[derive(Clone, Debug)]
pub struct Request {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) body: Option<Vec<u8>>,
}

impl Request {
    pub fn new(method: &str, url: &str) -> Result<Self, Error> {
        let method = METHODS.into_iter().find(|m| m.as_str().eq_ignore_ascii_case(method.trim()));
        let method = method
            .ok_or_else(|| invalid("the method is not GET, POST, PUT, PATCH, DELETE or HEAD"))?;
        let url = Url::parse(url).map_err(|error| {
            invalid(format!("the URL is not like https://example.com/path ({error})"))
        })?;
        Ok(Self {
            method,
            url: plain(url).map_err(invalid)?,
            headers: HeaderMap::new(),
            body: None,
        })
    }

    pub fn header(mut self, name: &str, value: &str) -> Result<Self, Error> {
        let name = HeaderName::try_from(name.trim())
            .map_err(|_| invalid("a header's name has characters that HTTP forbids"))?;
        if TRANSPORT_HEADERS.iter().chain(&PAYMENT_HEADERS).any(|own| name == *own) {
            return Err(invalid(format!("the {name} header is set by Fuin alone")));
        }
        if self.headers.len() >= MAX_HEADERS || value.len() > MAX_HEADER_BYTES {
            return Err(invalid("it has more than 64 headers, or one over 16 KiB"));
        }
        let value = HeaderValue::try_from(value.trim())
            .map_err(|_| invalid(format!("the {name} header holds a control character")))?;
        self.headers.insert(name, value);
        Ok(self)
    }

    /// `content_type` applies unless a header has set one.
    pub fn body(mut self, body: Vec<u8>, content_type: &'static str) -> Result<Self, Error> {
        if body.len() > MAX_REQUEST_BYTES {
            return Err(invalid("its body is over 32 MiB"));
        }
        if !self.may_act() {
            return Err(invalid(format!("a {} request has no body; use POST", self.method)));
        }
        self.headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(content_type));
        self.body = Some(body);
        Ok(self)
    }

    pub fn method(&self) -> &str {
        self.method.as_str()
    }

    pub fn has_header(&self, name: &str) -> bool {
        self.headers.contains_key(name)
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Whether HTTP lets the server act on it.
    pub fn may_act(&self) -> bool {
        ![Method::GET, Method::HEAD].contains(&self.method)
    }

    /// A HEAD request for the same URL, with the same credentials.
    pub fn head(&self) -> Self {
        let mut headers = self.headers.clone();
        // A seller that keeps answers by this key would give the real request this one's.
        headers.remove("idempotency-key");
        Self { method: Method::HEAD, url: self.url.clone(), headers, body: None }
    }

    /// The request that a browser would make next, after this answer.
    pub(super) fn redirected(
        &self,
        status: u16,
        location: Option<&str>,
    ) -> Result<Option<Self>, Error> {
        let (301..=303 | 307 | 308, Some(location)) = (status, location) else { return Ok(None) };
        let refused = |why: &str| Error::RedirectRefused(why.to_owned());
        let (from, mut next) = (&self.url, self.clone());
        let to = from.join(location).map_err(|_| refused("its location is not a URL"))?;
        next.url = plain(to).map_err(refused)?;
        if from.scheme() == "https" && next.url.scheme() != "https" {
            return Err(refused("it leads from https to plain http"));
        }
        if status == 303 || (status < 303 && next.method == Method::POST) {
            (next.method, next.body) = (Method::GET, None);
            next.headers.remove(CONTENT_TYPE);
        }
        if next.url.origin() != from.origin() {
            // Any other header may hold a credential for the first host.
            let kept = |name: HeaderName| Some((name.clone(), next.headers.get(name)?.clone()));
            next.headers = [ACCEPT, CONTENT_TYPE].into_iter().filter_map(kept).collect();
        }
        Ok(Some(next))
    }
}

fn plain(mut url: Url) -> Result<Url, &'static str> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err("the URL must start with https:// or http://");
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("the URL holds a user name or password");
    }
    if url.as_str().len() > MAX_URL_BYTES {
        return Err("the URL is over 8 KiB");
    }
    url.set_fragment(None);
    Ok(url)
}

fn invalid(why: impl Into<String>) -> Error {
    Error::InvalidRequest(why.into())
}
