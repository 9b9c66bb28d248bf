//! A hosted server inside the test's own process, for tools that the test makes up.

use std::thread;

pub use fuin_io::http::Url;
use fuin_io::http::{Http, Method, Response};
use fuin_mcp::{Admission, HttpServer, Toolbox, Toolset};
use fuin_session::{Home, Key, Session};
use fuin_tests::{cli::Cli, wire::initialize};
use serde_json::Value;

pub fn host(fuin: &Cli, toolset: Toolset) -> Url {
    let session = Session::open(Home::at(fuin.home()), Some("sandbox")).unwrap();
    let toolbox =
        Toolbox::with_toolsets(session.with_agent(Key::generate()), vec![toolset]).unwrap();
    let server = HttpServer::bind(toolbox, ([127, 0, 0, 1], 0).into(), Admission::Anyone).unwrap();
    let url = server.url().clone();
    thread::spawn(move || server.serve_until(std::future::pending()));
    url
}

pub fn post(url: &Url, headers: &[(&str, &str)], body: &Value) -> Response {
    let sent = Http::default().send(Method::POST, url, |request| {
        headers
            .iter()
            .fold(request, |request, (name, value)| request.header(*name, *value))
            .json(body)
    });
    sent.unwrap()
}

pub fn session(url: &Url, version: &str) -> String {
    let opened = post(url, &[("mcp-protocol-version", "2025-11-25")], &initialize(version));
    assert_eq!(opened.json::<Value>().unwrap()["result"]["protocolVersion"], version);
    opened.header("mcp-session-id").unwrap().into()
}
