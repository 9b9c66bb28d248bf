// The `fuin` binary on a sandbox of its own, for one test.

import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { promisify } from "node:util";

export class Fuin {
  readonly binary = process.env.FUIN_BIN ?? "fuin";
  readonly home = mkdtempSync(join(tmpdir(), "fuin-"));
  readonly env = { PATH: process.env.PATH ?? "", HOME: this.home, FUIN_HOME: this.home };
  readonly #test: TestContext;

  constructor(test: TestContext) {
    this.#test = test;
    test.after(() => rmSync(this.home, { recursive: true, force: true }));
    this.run("init");
    this.run("key new bot");
  }

  /** Runs a command that must succeed, and returns its JSON. */
  run(line: string): Record<string, string> {
    const words = ["--json", ...line.split(" ")];
    return JSON.parse(execFileSync(this.binary, words, { env: this.env, encoding: "utf8" }));
  }

  /** The tool reference, in Markdown. */
  reference(): string {
    return execFileSync(this.binary, ["mcp", "--reference"], { env: this.env, encoding: "utf8" });
  }

  /** Runs a command that an npm package installs, and fails with what it printed. */
  async tool(name: string, words: string[]): Promise<{ stdout: string; stderr: string }> {
    // Left to choose, the inspector would open the user's keychain.
    const env = { ...this.env, MCP_INSPECTOR_SECRET_STORE: "memory" };
    const options = { env, maxBuffer: 16 << 20 };
    const command = join(process.env.NPM_BIN ?? "", name);
    return promisify(execFile)(command, words, options).catch((error) => {
      throw new Error(`${error.message}${error.stdout ?? ""}`);
    });
  }

  /** Serves every toolset over HTTP until the test ends, and returns the URL. */
  async host(...flags: string[]): Promise<string> {
    const words = ["--json", "mcp", "--http", "0", "--tools", "all", "--writes", "all", ...flags];
    const env = { ...this.env, FUIN_LOG: "warn" };
    const server = spawn(this.binary, words, { env, stdio: ["ignore", "pipe", "inherit"] });
    this.#test.after(() => server.kill());
    const [line] = await once(createInterface(server.stdout), "line");
    const { url, error } = JSON.parse(line);
    if (error) throw new Error(error.message);
    return url;
  }
}
