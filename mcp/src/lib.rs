//! Fuin's MCP server.
