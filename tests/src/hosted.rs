//! A hosted MCP server on loopback, and plain HTTP requests to it.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use fuin_io::http::{Http, Method, RequestBuilder, Response, Url};
use serde_json::{Value, json};

use crate::cli::Cli;

/// `fuin mcp --http` on a free port. Dropping it kills it.
pub struct Hosted {
    pub process: Child,
    pub url: Url,
}

impl Hosted {
    /// The log goes to `server.log` in the [`Cli`]'s folder.
    pub fn start(fuin: &Cli, flags: &str) -> Self {
        let log = File::create(fuin.folder().join("server.log")).unwrap();
        let mut command = fuin.command(&format!("--json mcp --http 0 {flags}"));
        let mut process = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let started: Value = serde_json::from_str(&line).unwrap();
        let url = started["address"]
            .as_str()
            .unwrap_or_else(|| panic!("the server did not start: {line}"));
        Self { url: format!("http://{url}/mcp").parse().unwrap(), process }
    }

    pub fn visitor(&self, token: &str) -> Visitor {
        Visitor::new(self.url.clone(), token)
    }
}

impl Drop for Hosted {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// One client, with its own connection.
pub struct Visitor {
    pub url: Url,
    /// Empty for a stranger.
    token: String,
    http: Http,
}

impl Visitor {
    pub fn new(url: Url, token: &str) -> Self {
        Self { url, token: token.into(), http: Http::default() }
    }

    /// Any request, to a path on the server.
    pub fn send(
        &self,
        method: Method,
        path: &str,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Response {
        let sent = self.http.send(method, &self.url.join(path).unwrap(), |request| {
            let request = request.header("accept", "application/json, text/event-stream");
            fill(if self.token.is_empty() { request } else { request.bearer_auth(&self.token) })
        });
        sent.unwrap()
    }

    pub fn get(&self, path: &str) -> Response {
        self.send(Method::GET, path, |request| request)
    }

    pub fn post(&self, path: &str, body: &Value) -> Response {
        self.send(Method::POST, path, |request| request.json(body))
    }

    /// One request of the 2026-07-28 revision, from a client that can show forms. Returns the whole
    /// JSON-RPC response.
    #[track_caller]
    pub fn request(&self, method: &str, mut params: Value) -> Value {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
        });
        let response = self.send(Method::POST, "", |request| {
            let request =
                request.header("mcp-protocol-version", "2026-07-28").header("mcp-method", method);
            let request = params["name"]
                .as_str()
                .into_iter()
                .fold(request, |request, name| request.header("mcp-name", name));
            request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
        });
        response.json().unwrap_or_else(|_| panic!("{}: {}", response.status, response.text()))
    }

    /// The `structuredContent` of a tool's reply or refusal.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        let mut response =
            self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!(response["result"].is_object(), "{tool}: {response}");
        response["result"]["structuredContent"].take()
    }

    #[track_caller]
    pub fn tool_names(&self) -> Vec<String> {
        let response = self.request("tools/list", json!({}));
        let tools = response["result"]["tools"].as_array().unwrap_or_else(|| panic!("{response}"));
        tools.iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }
}
