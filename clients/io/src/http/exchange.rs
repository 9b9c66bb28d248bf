//! Running the asynchronous client for callers that block.

use std::io::{self, Cursor, Read};
use std::sync::{LazyLock, mpsc};
use std::time::Duration;

use reqwest::{RequestBuilder, StatusCode, header::HeaderMap};
use tokio::runtime::Runtime;

use super::{HttpError, Limits, Response};

/// Every exchange runs on this one thread, and its caller waits on a channel. So a caller needs no
/// runtime, and may be inside one of any kind.
static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("http").enable_all().build()
});

pub fn block_on<T: Send + 'static>(
    step: impl Future<Output = Result<T, HttpError>> + Send + 'static,
) -> Result<T, HttpError> {
    let runtime =
        RUNTIME.as_ref().map_err(|cause| HttpError::Unsent { cause: cause.to_string() })?;
    let (sender, outcome) = mpsc::channel();
    runtime.spawn(async move { sender.send(step.await).ok() });
    outcome.recv().expect("a task on the HTTP thread ends only by sending its outcome")
}

pub async fn read_whole(
    request: RequestBuilder,
    host: String,
    limits: Limits,
) -> Result<Response, HttpError> {
    let failed = |error| HttpError::of(&error, &host, limits.time);
    let limit = limits.body_bytes;
    let mut reply = request.send().await.map_err(failed)?;
    if reply.content_length().is_some_and(|length| length > limit as u64) {
        return Err(HttpError::TooLarge { host, limit });
    }
    let mut body = Vec::new();
    while let Some(chunk) = reply.chunk().await.map_err(failed)? {
        if body.len() + chunk.len() > limit {
            return Err(HttpError::TooLarge { host, limit });
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Response { status: reply.status(), headers: std::mem::take(reply.headers_mut()), body })
}

/// A reply whose body is still arriving.
pub struct Streaming {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Body,
}

/// A failed read's [`io::Error`] wraps an [`HttpError`].
pub struct Body {
    /// `None` once a read has failed.
    reply: Option<reqwest::Response>,
    chunk: Cursor<Vec<u8>>,
    host: String,
    silence: Duration,
}

impl Streaming {
    pub(super) fn start(
        request: RequestBuilder,
        host: String,
        silence: Duration,
    ) -> Result<Self, HttpError> {
        let mut reply = within(silence, &host, async { request.send().await })?;
        let (status, headers) = (reply.status(), std::mem::take(reply.headers_mut()));
        let body = Body { reply: Some(reply), chunk: Cursor::default(), host, silence };
        Ok(Self { status, headers, body })
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let mut reply = self.reply.take().ok_or(io::ErrorKind::BrokenPipe)?;
            let next = async { Ok((reply.chunk().await?, reply)) };
            let (chunk, reply) =
                within(self.silence, &self.host, next).map_err(io::Error::other)?;
            self.reply = Some(reply);
            let Some(chunk) = chunk else { break };
            self.chunk = Cursor::new(chunk.into());
        }
        self.chunk.read(buffer)
    }
}

fn within<T: Send + 'static>(
    time: Duration,
    host: &str,
    step: impl Future<Output = reqwest::Result<T>> + Send + 'static,
) -> Result<T, HttpError> {
    let host = host.to_owned();
    block_on(async move {
        match tokio::time::timeout(time, step).await {
            Ok(outcome) => outcome.map_err(|error| HttpError::of(&error, &host, time)),
            Err(_) => Err(HttpError::TimedOut { host, after: time }),
        }
    })
}
