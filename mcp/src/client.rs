//! A small blocking MCP client, for driving a stdio server as an agent would.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::Duration,
};

use fuin_session::{Code, Error};
use rmcp::model::CallToolResult;
use serde_json::{Map, Value, json};

use crate::Outcome;

const PATIENCE: Duration = Duration::from_secs(120);

/// Which revision of the protocol a [`Client`] speaks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Era {
    /// 2026-07-28: each request stands alone.
    #[default]
    Stateless,
    /// 2025-11-25: a session that opens with `initialize`.
    Session,
}

/// A connection to a server that this client started. Dropping it kills the server.
pub struct Client {
    server: Child,
    lines: Receiver<String>,
    era: Era,
    consent: Option<bool>,
    last_id: u64,
    /// Every notification so far, progress included.
    pub notifications: Vec<Value>,
    /// Every question that the server has put to the human.
    pub questions: Vec<String>,
}

impl Client {
    /// Starts `command` and speaks the current revision to it, with no human to ask.
    pub fn spawn(command: &mut Command) -> Result<Self, Error> {
        Self::spawn_with(command, Era::default(), None)
    }

    /// `consent` is the human's answer to every confirmation; `None` declares no elicitation.
    pub fn spawn_with(
        command: &mut Command,
        era: Era,
        consent: Option<bool>,
    ) -> Result<Self, Error> {
        let mut server =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(failed)?;
        let stdout = BufReader::new(server.stdout.take().expect("stdout is piped"));
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut client = Self {
            server,
            lines,
            era,
            consent,
            last_id: 0,
            notifications: Vec::new(),
            questions: Vec::new(),
        };
        if era == Era::Session {
            let hello = json!({"protocolVersion": "2025-11-25", "capabilities": client.capabilities(), "clientInfo": identity()});
            client.request("initialize", hello)?;
            client.send_line(
                &json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string(),
            )?;
        }
        Ok(client)
    }

    /// The server's process id.
    pub fn pid(&self) -> u32 {
        self.server.id()
    }

    /// The definitions from `tools/list`.
    pub fn tools(&mut self) -> Result<Vec<Value>, Error> {
        serde_json::from_value(self.request("tools/list", json!({}))?["tools"].take())
            .map_err(failed)
    }

    pub fn tool_names(&mut self) -> Result<Vec<String>, Error> {
        Ok(self
            .tools()?
            .iter()
            .filter_map(|tool| tool["name"].as_str().map(String::from))
            .collect())
    }

    /// Calls a tool. A refusal is an [`Outcome`] too; only a failure of the protocol is an error.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Outcome, Error> {
        let mut params =
            json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": self.last_id}});
        let mut result = self.request("tools/call", params.clone())?;
        if let Some(asked) = result["inputRequests"].as_object() {
            let answers: Map<_, _> =
                asked.iter().map(|(name, request)| (name.clone(), self.answer(request))).collect();
            params["inputResponses"] = answers.into();
            params["requestState"] = result["requestState"].take();
            result = self.request("tools/call", params)?;
        }
        serde_json::from_value::<CallToolResult>(result).map(Outcome::from).map_err(failed)
    }

    /// Sends any request, and returns its result. A line of output that is not JSON-RPC is an error.
    pub fn request(&mut self, method: &str, mut params: Value) -> Result<Value, Error> {
        if self.era == Era::Stateless {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
            meta["io.modelcontextprotocol/clientCapabilities"] = self.capabilities();
            meta["io.modelcontextprotocol/clientInfo"] = identity();
        }
        self.last_id += 1;
        self.send_line(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
                .to_string(),
        )?;
        loop {
            let mut message = self.receive()?;
            if message["method"] == "elicitation/create" {
                let answer =
                    json!({"jsonrpc": "2.0", "id": message["id"], "result": self.answer(&message)});
                self.send_line(&answer.to_string())?;
            } else if message.get("method").is_some() {
                self.notifications.push(message);
            } else if message["id"] == self.last_id {
                return match message["error"]["message"].as_str() {
                    Some(reason) => Err(Error::new(Code::McpRefused, reason)),
                    None => Ok(message["result"].take()),
                };
            }
        }
    }

    /// Writes one line to the server as it is.
    pub fn send_line(&mut self, line: &str) -> Result<(), Error> {
        let stdin = self.server.stdin.as_mut().expect("stdin is piped");
        stdin.write_all(format!("{line}\n").as_bytes()).map_err(failed)
    }

    fn receive(&mut self) -> Result<Value, Error> {
        let line = self.lines.recv_timeout(PATIENCE).map_err(|error| match error {
            RecvTimeoutError::Timeout => failed("it did not answer in time"),
            RecvTimeoutError::Disconnected => failed("it exited"),
        })?;
        let message =
            serde_json::from_str::<Value>(&line).ok().filter(|message| message["jsonrpc"] == "2.0");
        message.ok_or_else(|| failed(format!("it wrote a line that is not JSON-RPC: {line:?}")))
    }

    fn capabilities(&self) -> Value {
        if self.consent.is_some() { json!({"elicitation": {"form": {}}}) } else { json!({}) }
    }

    fn answer(&mut self, request: &Value) -> Value {
        self.questions.extend(request["params"]["message"].as_str().map(String::from));
        match self.consent {
            Some(true) => json!({"action": "accept", "content": {"confirm": true}}),
            _ => json!({"action": "decline"}),
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Both fail only if the server has already gone.
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn identity() -> Value {
    json!({"name": "fuin", "version": env!("CARGO_PKG_VERSION")})
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::McpConnection, format!("The MCP server failed: {cause}."))
}
