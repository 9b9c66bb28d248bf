//! The MCP server, against the official conformance suite, inspector and TypeScript client.

use anyhow::Result;

use super::Tools;
use crate::shell;

pub fn run(tools: &Tools) -> Result<()> {
    let node = tools.node()?;
    shell::run(
        node.command()?
            .args(["--test", "--test-timeout=180000", "mcp/*.test.ts"])
            .env("FUIN_BIN", tools.fuin()?)
            .env("NPM_BIN", node.modules().join(".bin")),
    )
}
