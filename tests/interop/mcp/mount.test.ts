import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Fuin } from "./fuin.ts";

test("a server on the official SDK can be mounted", async (t) => {
  const fuin = new Fuin(t);
  const script = join(import.meta.dirname, "minimal-server.mjs");
  const mount = `[mcp.mounts.official]\ncommand = "node"\nargs = ['${script}']\nwrites = "none"\n`;
  appendFileSync(join(fuin.home, "config.toml"), mount);
  const client = new Client({ name: "interop", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(await fuin.host("--no-auth"))));
  t.after(() => client.close());

  const { content } = await client.callTool({ name: "official_hello" });
  assert.deepEqual(content.at(-1), { type: "text", text: "hello" });
});
