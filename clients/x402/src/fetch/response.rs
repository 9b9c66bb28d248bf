//! What a server answered. The body is read as it arrives, so its size costs no memory.

use std::fmt;
use std::io::{self, BufReader, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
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
/// How much of a compressed body may arrive without yielding a byte.
const MAX_COPY_BYTES: usize = 16 << 20;

pub struct Fetched {
    /// The request that was answered, which after a redirect is not the first.
    pub request: Request,
    pub status: StatusCode,
    /// Without `Content-Encoding` and `Content-Length` if the body is decompressed here.
    pub headers: HeaderMap,
    /// The server is on this machine.
    pub loopback: bool,
    body: Box<dyn Read + Send>,
    /// What `body` decompresses, and the headers that came with that.
    compressed: Option<(Shared, HeaderMap)>,
    bytes_read: u64,
    max_bytes: u64,
    started: Instant,
}

/// A body that is read by its decompressor, and can be read again as it came.
#[derive(Clone)]
struct Shared(Arc<Mutex<Copying>>);

struct Copying {
    body: Box<dyn Read + Send>,
    copy: Option<Vec<u8>>,
}

impl Fetched {
    pub(super) fn new(request: Request, reply: Streaming, loopback: bool, max_bytes: u64) -> Self {
        let Streaming { status, mut headers, body } = reply;
        let has_body = request.method != Method::HEAD && ![204, 304].contains(&status.as_u16());
        let raw =
            Shared(Arc::new(Mutex::new(Copying { body: Box::new(body), copy: Some(Vec::new()) })));
        let mut compressed = None;
        let body: Box<dyn Read + Send> = match decompressor(&headers, raw.clone()) {
            _ if !has_body => Box::new(io::empty()),
            Some(decompressor) => {
                compressed = Some((raw, headers.clone()));
                headers.remove(CONTENT_ENCODING);
                headers.remove(CONTENT_LENGTH);
                decompressor
            }
            None => {
                raw.lock().copy = None;
                Box::new(raw)
            }
        };
        let (bytes_read, started) = (0, Instant::now());
        Self {
            request,
            status,
            headers,
            loopback,
            body,
            compressed,
            bytes_read,
            max_bytes,
            started,
        }
    }

    /// The headers as they came, if the body is decompressed here.
    pub fn compressed_headers(&self) -> Option<&HeaderMap> {
        self.compressed.as_ref().map(|(_, headers)| headers)
    }

    /// The compressed bytes that have been consumed since the last read began. Some are before the first.
    pub fn take_compressed(&mut self) -> Vec<u8> {
        let copy = |(raw, _): &(Shared, _)| raw.lock().copy.replace(Vec::new());
        self.compressed.as_ref().and_then(copy).unwrap_or_default()
    }

    /// Makes the rest of the body arrive as it comes.
    pub fn stop_decompressing(&mut self) {
        if let Some((raw, headers)) = self.compressed.take() {
            raw.lock().copy = None;
            (self.body, self.headers, self.bytes_read) = (Box::new(raw), headers, 0);
        }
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
        self.take_compressed();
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

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Copying> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Copying { body, copy } = &mut *self.lock();
        if copy.as_ref().is_some_and(|copy| copy.len() > MAX_COPY_BYTES) {
            return Err(io::Error::other("16 MiB of it hold no data"));
        }
        let count = body.read(buffer)?;
        copy.iter_mut().for_each(|copy| copy.extend_from_slice(&buffer[..count]));
        Ok(count)
    }
}

/// Any other encoding is passed on as it is, with the header that names it.
fn decompressor(headers: &HeaderMap, body: Shared) -> Option<Box<dyn Read + Send>> {
    Some(match &*headers.get(CONTENT_ENCODING)?.as_bytes().to_ascii_lowercase() {
        b"gzip" | b"x-gzip" => Box::new(flate2::bufread::MultiGzDecoder::new(BufReader::new(body))),
        b"deflate" => Box::new(flate2::read::ZlibDecoder::new(body)),
        b"br" => Box::new(brotli::Decompressor::new(body, 8 << 10)),
        _ => return None,
    })
}

impl fmt::Debug for Fetched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fetched").field("status", &self.status).finish_non_exhaustive()
    }
}
