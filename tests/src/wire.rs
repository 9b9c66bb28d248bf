//! The MCP server on stdio, line by line, for what no well-behaved client would send.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
};

use serde_json::{Value, json};

/// Dropping it kills the server.
pub struct Wire {
    pub server: Child,
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<BufReader<ChildStdout>>,
    /// Those that came while waiting for a reply.
    pub notifications: Vec<Value>,
}

impl Wire {
    pub fn spawn(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdin, stdout) = (server.stdin.take(), server.stdout.take().map(BufReader::new));
        Self { server, stdin, stdout, notifications: Vec::new() }
    }

    /// Opens a session of one of the revisions that have them.
    pub fn initialized(command: &mut Command, version: &str) -> Self {
        let mut wire = Self::spawn(command);
        assert_eq!(wire.ask(initialize(version))["result"]["protocolVersion"], version);
        wire.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        wire
    }

    pub fn send(&mut self, line: impl ToString) {
        self.stdin.as_mut().unwrap().write_all((line.to_string() + "\n").as_bytes()).unwrap();
    }

    /// The next line, which must be JSON-RPC.
    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.stdout.as_mut().unwrap().read_line(&mut line).unwrap();
        let message: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("{line:?}"));
        assert!(message["jsonrpc"] == "2.0" || message[0]["jsonrpc"] == "2.0", "{line}");
        message
    }

    /// Sends a line, and returns the next reply.
    pub fn ask(&mut self, line: impl ToString) -> Value {
        self.send(line);
        loop {
            match self.receive() {
                notice if notice["method"].is_string() => self.notifications.push(notice),
                reply => return reply,
            }
        }
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

pub fn request(id: u64, method: &str, params: Value) -> Value {
    // The official TypeScript client also writes the id last.
    json!({"method": method, "params": params, "jsonrpc": "2.0", "id": id})
}

pub fn call(id: u64, tool: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({"name": tool, "arguments": arguments}))
}

pub fn initialize(version: &str) -> Value {
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client});
    request(0, "initialize", hello)
}
