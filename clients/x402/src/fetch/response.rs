//! What a server answered. The body is read as it arrives, so its size costs no memory.

use std::fmt;
use std::io::{self, BufReader, Read};
use std::time::{Duration, Instant};

use fuin_io::http::header::{CONTENT_ENCODING, CONTENT_LENGTH, HeaderMap};
use fuin_io::http::{self, HttpError, Method, Response, StatusCode, Streaming};

use super::Request;
use crate::Error;

/// The most that an answer may hold, after decompression.
pub const MAX_ANSWER_BYTES: u64 = 1 << 30;
/// However steadily a body keeps coming.
const MAX_BODY_TIME: Duration = Duration::from_secs(3 * 3_600);
const MAX_TERMS_BYTES: usize = 1 << 20;

pub struct Fetched {
    /// The request that was answered, which after a redirect is not the first.
    pub request: Request,
    pub status: StatusCode,
    /// Without `Content-Encoding` and `Content-Length` if the body is decompressed here.
    pub headers: HeaderMap,
    /// The server is on this machine.
    pub loopback: bool,
    body: Box<dyn Read + Send>,
    bytes_read: u64,
    max_bytes: u64,
    started: Instant,
}

impl Fetched {
    pub(super) fn new(request: Request, reply: Streaming, loopback: bool, max_bytes: u64) -> Self {
        let Streaming { status, mut headers, body } = reply;
        let has_body = request.method != Method::HEAD && ![204, 304].contains(&status.as_u16());
        let body: Box<dyn Read + Send> =
            if has_body { decompressed(&mut headers, body) } else { Box::new(io::empty()) };
        let started = Instant::now();
        Self { request, status, headers, loopback, body, bytes_read: 0, max_bytes, started }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Reads what has arrived of the body, waiting for some if there is none. Zero is its end.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        let host = http::host(&self.request.url);
        let promised = self.header("content-length").and_then(|length| length.parse().ok());
        let promised = promised.filter(|_| self.request.method != Method::HEAD);
        if self.started.elapsed() > MAX_BODY_TIME {
            return Err(HttpError::TimedOut { host, after: MAX_BODY_TIME }.into());
        }
        let count = self.body.read(buffer).map_err(|cause| match cause.downcast() {
            Ok(broken) => Error::Http(broken),
            Err(cause) => Error::Undecodable { host: host.clone(), cause: cause.to_string() },
        })?;
        self.bytes_read += count as u64;
        if self.bytes_read.max(promised.unwrap_or_default()) > self.max_bytes {
            return Err(HttpError::TooLarge { host, limit: self.max_bytes as usize }.into());
        }
        Ok(count)
    }

    /// The response with the first MiB of its body, which is all that terms can need. A body that
    /// breaks off is left as far as it came, since the terms may be in a header.
    pub fn terms(&mut self) -> Response {
        let (mut body, mut buffer) = (Vec::new(), [0; 8 << 10]);
        while let (Ok(count @ 1..), true) = (self.read(&mut buffer), body.len() < MAX_TERMS_BYTES) {
            body.extend_from_slice(&buffer[..count]);
        }
        Response { status: self.status, headers: self.headers.clone(), body }
    }
}

/// Any other encoding is passed on as it is, with the header that names it.
fn decompressed(headers: &mut HeaderMap, body: impl Read + Send + 'static) -> Box<dyn Read + Send> {
    let encoding = headers.get(CONTENT_ENCODING).map(|name| name.as_bytes().to_ascii_lowercase());
    let body: Box<dyn Read + Send> = match encoding.as_deref() {
        Some(b"gzip" | b"x-gzip") => {
            Box::new(flate2::bufread::MultiGzDecoder::new(BufReader::new(body)))
        }
        Some(b"deflate") => Box::new(flate2::read::ZlibDecoder::new(body)),
        Some(b"br") => Box::new(brotli::Decompressor::new(body, 8 << 10)),
        _ => return Box::new(body),
    };
    headers.remove(CONTENT_ENCODING);
    headers.remove(CONTENT_LENGTH);
    body
}

impl fmt::Debug for Fetched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fetched").field("status", &self.status).finish_non_exhaustive()
    }
}
