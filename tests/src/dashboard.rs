//! `fuin dashboard` on a free port, and the calls that its page makes.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use fuin_io::http::{Http, Method, Response, Url};
use serde_json::{Value, json};

use crate::cli::Cli;

/// Dropping it kills the server.
pub struct Dashboard {
    pub process: Child,
    /// Such as `http://127.0.0.1:4021`.
    pub origin: String,
    pub token: String,
    http: Http,
}

impl Dashboard {
    pub fn start(fuin: &Cli) -> Self {
        let mut command = fuin.command("--json dashboard --port 0");
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let started: Value = serde_json::from_str(&line).unwrap();
        let (origin, token) = started["url"].as_str().expect(&line).split_once("/#token=").unwrap();
        Self { process, origin: origin.into(), token: token.into(), http: Http::default() }
    }

    /// A request with these headers and no others of the page's.
    pub fn send(
        &self,
        method: Method,
        path: &str,
        headers: &[(&str, &str)],
        args: Value,
    ) -> Response {
        self.send_body(method, path, headers, json!({ "args": args }))
    }

    fn send_body(
        &self,
        method: Method,
        path: &str,
        headers: &[(&str, &str)],
        body: Value,
    ) -> Response {
        let url: Url = format!("{}{path}", self.origin).parse().unwrap();
        let sent = self.http.send(method, &url, |request| {
            let request = request.json(&body);
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value))
        });
        sent.unwrap()
    }

    /// A call as the page makes it. A refusal is `{"error": {"code", "message"}}`.
    pub fn call(&self, name: &str, args: Value) -> Value {
        self.call_with(name, json!({ "args": args }))
    }

    /// The same, given the whole body, which may also name a wallet and an idempotency key.
    pub fn call_with(&self, name: &str, body: Value) -> Value {
        let headers =
            [("origin", &*self.origin), ("authorization", &format!("Bearer {}", self.token))];
        self.send_body(Method::POST, &format!("/api/{name}"), &headers, body).json().unwrap()
    }
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
