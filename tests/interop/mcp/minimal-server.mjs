// The least that a server on the official SDK can be, to measure Fuin's start-up against.
// It is JavaScript, so that Node spends no time on stripping types.

import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

serveStdio(() => {
  const server = new McpServer({ name: "minimal", version: "1" });
  server.registerTool("hello", {}, () => ({ content: [{ type: "text", text: "hello" }] }));
  return server;
});
