//! A scripted HTTP server on loopback, which remembers what it was asked.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, Query};
use axum::http::{HeaderMap, Method, Response, Uri};
use futures::StreamExt;
use serde_json::Value;
use tokio::runtime::Runtime;

/// Serves until it is dropped.
pub struct Server {
    port: u16,
    seen: Arc<Mutex<Vec<Request>>>,
    runtime: Option<Runtime>,
}

impl Server {
    /// Answers every request with `answer`, which may block.
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let answer = Arc::new(answer);
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&seen);
        let serve = move |method: Method, uri: Uri, Query(query), headers, body: Bytes| async move {
            let (method, path) = (method.to_string(), uri.path().to_owned());
            let request = Request { method, path, query, headers, body: body.to_vec() };
            log.lock().unwrap().push(request.clone());
            tokio::task::spawn_blocking(move || answer(&request)).await.unwrap().into_http()
        };
        let app = axum::Router::new().fallback(serve).layer(DefaultBodyLimit::disable());

        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        runtime.spawn(async {
            axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), app).await
        });
        Self { port, seen, runtime: Some(runtime) }
    }

    /// Gives these replies in order, and status 500 once they run out.
    pub fn script(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies = Mutex::new(VecDeque::from_iter(replies));
        Self::start(move |_| {
            let next = replies.lock().unwrap().pop_front();
            next.unwrap_or_else(|| Reply::text(500, "the script has no more replies"))
        })
    }

    /// Such as `http://127.0.0.1:4021`, with no slash at the end.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    delivery: Delivery,
}

#[derive(Clone, Copy, Debug)]
enum Delivery {
    Whole,
    Trickle(Duration),
    HangUp,
}

impl Reply {
    pub fn text(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into(), delivery: Delivery::Whole }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::text(status, body.to_string()).header("content-type", "application/json")
    }

    /// Takes the request, then breaks the connection.
    pub fn hang_up() -> Self {
        Self { delivery: Delivery::HangUp, ..Self::text(200, "") }
    }

    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    /// Sends the body a byte at a time, with no length given ahead.
    pub fn trickle(self, pause: Duration) -> Self {
        Self { delivery: Delivery::Trickle(pause), ..self }
    }

    fn into_http(self) -> Response<Body> {
        let body = match self.delivery {
            Delivery::Whole => Body::from(self.body),
            Delivery::Trickle(pause) => {
                Body::from_stream(futures::stream::iter(self.body).then(move |byte| async move {
                    tokio::time::sleep(pause).await;
                    std::io::Result::Ok(vec![byte])
                }))
            }
            Delivery::HangUp => {
                let broken = Err::<Bytes, _>(std::io::Error::other("hung up"));
                Body::from_stream(futures::stream::iter([broken]))
            }
        };
        let head = Response::builder().status(self.status);
        let head = self.headers.iter().fold(head, |head, (name, value)| head.header(name, value));
        head.body(body).unwrap()
    }
}
