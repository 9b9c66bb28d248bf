import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Fuin } from "./fuin.ts";

test("the official inspector lists every tool in strict mode, without a warning", async (t) => {
  const fuin = new Fuin(t);
  const { token } = fuin.run("user add operator --tier internal");
  const args = ["mcp", "--key", "bot", "--tools", "all", "--writes", "all"];
  const mcpServers = {
    stdio: { command: fuin.binary, args, env: fuin.env },
    http: { type: "http", url: await fuin.host(), headers: { Authorization: `Bearer ${token}` } },
  };
  const config = join(fuin.home, "inspector.json");
  writeFileSync(config, JSON.stringify({ mcpServers }));
  const documented = fuin.reference().match(/^### /gm)?.length;

  for (const server of Object.keys(mcpServers)) {
    for (const era of ["modern", "legacy"]) {
      await t.test(`${server}, ${era}`, async () => {
        const target = ["--config", config, "--server", server, "--protocol-era", era];
        const words = ["--cli", ...target, "--method", "tools/list", "--strict"];
        const { stdout, stderr } = await fuin.tool("mcp-inspector", words);
        assert.equal(stderr.replace(/^\[mcp-inspector\].*secret.*$/gim, "").trim(), "");
        assert.equal(JSON.parse(stdout).tools.length, documented);
      });
    }
  }
});
