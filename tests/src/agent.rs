//! The MCP server on stdio, as an agent's client drives it.

use fuin_mcp::{Client, Outcome};
use serde_json::Value;

use crate::cli::Cli;

pub struct Agent(pub Client);

impl Agent {
    /// Runs `fuin mcp` with these flags.
    pub fn start(fuin: &Cli, flags: &str) -> Self {
        Self(Client::spawn(&mut fuin.command(&format!("mcp {flags}"))).unwrap())
    }

    /// As one key, with every toolset.
    pub fn new(fuin: &Cli, key: &str) -> Self {
        Self::start(fuin, &format!("--key {key} --tools all"))
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Outcome {
        self.0.call(tool, arguments).unwrap()
    }

    /// Calls a tool that must succeed, and returns its result.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let outcome = self.call(tool, arguments);
        assert!(!outcome.is_error, "{tool}: {}", outcome.text);
        outcome.data
    }

    /// Calls a tool that must be refused with `code`, and returns the message.
    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value, code: &str) -> String {
        let outcome = self.call(tool, arguments);
        assert_eq!(outcome.code(), Some(code), "{tool}: {}", outcome.text);
        outcome.text
    }
}
