// A dashboard on a home of its own, open in headless Chromium, for one test.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { chromium, type Locator, type Page } from "playwright-core";

const FUIN = process.env.FUIN_BIN ?? "fuin";
/** Chromium calls home unless every other host is made unknown. */
const OFFLINE = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];

type Reply = Record<string, string> & { error?: { code: string } };
export type Agent = (tool: string, args: Record<string, unknown>) => Promise<Reply>;

export interface Stage {
  page: Page;
  /** The link that `fuin dashboard` printed. */
  link: string;
  /** Runs a command that must succeed, and returns its JSON. */
  fuin(...words: string[]): Reply;
  /** Starts the MCP server from the config that the Quick Start card shows. */
  agentFromQuickStart(): Promise<Agent>;
}

export async function stage(test: TestContext, cluster = "sandbox"): Promise<Stage> {
  const home = mkdtempSync(join(tmpdir(), "fuin-"));
  const env = { HOME: home, FUIN_HOME: home };
  const flags = ["--json", "--url", cluster];
  const server = spawn(FUIN, [...flags, "dashboard", "--port", "0"], { env });
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: OFFLINE });
  const agents: Client[] = [];
  const faults: string[] = [];
  test.after(async () => {
    await Promise.all([browser, ...agents].map((it) => it.close()));
    server.kill();
    rmSync(home, { recursive: true, force: true });
    assert.deepEqual(faults, []);
  });

  const context = await browser.newContext();
  context.setDefaultTimeout(60_000);
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on(
    "console",
    (line) => line.text().includes("Content Security") && faults.push(line.text()),
  );
  const page = await context.newPage();
  const [line] = await once(createInterface(server.stdout), "line");

  async function agentFromQuickStart(): Promise<Agent> {
    const config = JSON.parse(await page.locator("pre").first().innerText());
    const client = new Client({ name: "agent", version: "1" });
    agents.push(client);
    await client.connect(new StdioClientTransport(config.mcpServers.fuin));
    return async (name, args) =>
      (await client.callTool({ name, arguments: args })).structuredContent as Reply;
  }

  return {
    page,
    link: JSON.parse(line).url,
    fuin: (...words) =>
      JSON.parse(execFileSync(FUIN, [...flags, ...words], { env, encoding: "utf8" })),
    agentFromQuickStart,
  };
}

export function press(scope: Page | Locator, name: string): Promise<void> {
  return scope.getByRole("button", { name, exact: true }).click();
}

export function open(page: Page, view: string): Promise<void> {
  return page.getByRole("navigation").getByRole("link", { name: view }).click();
}

export function see(scope: Page | Locator, text: string | RegExp): Promise<void> {
  return scope.getByText(text).first().waitFor();
}

/** Presses a button, fills in the one field of the dialog that opens, and submits it by keyboard. */
export async function answer(page: Page, button: string, value: string): Promise<void> {
  await press(page, button);
  await page.keyboard.type(value);
  await page.keyboard.press("Enter");
}

/** Issues the default preset: $100, and an approval above $20. */
export async function issue(page: Page, agent: string): Promise<void> {
  await open(page, "Issue");
  await page.locator("[name=agent]").fill(agent);
  await see(page, /Worst case: .* can take up to \$100\.00 from the vault/);
  await press(page, "Issue delegate");
  await see(page, "Quick Start");
}
