// A dashboard on a home of its own, open in headless Chromium, for one test.

import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import {
  type BrowserContextOptions,
  chromium,
  type Locator,
  type Page,
  type Route,
} from "playwright-core";

const FUIN = process.env.FUIN_BIN ?? "fuin";
/** Chromium calls home unless every other host is made unknown. */
const OFFLINE = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];

export const PHONE = { width: 390, height: 844 };

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: OFFLINE });
after(() => browser.close());

type Reply = Record<string, string> & { error?: { code: string } };
export type Agent = (tool: string, args: Record<string, unknown>) => Promise<Reply>;

export interface Stage {
  page: Page;
  /** `FUIN_HOME`, which is also the folder that the dashboard runs in. */
  home: string;
  /** The link that `fuin dashboard` printed. */
  link: string;
  /** Runs a command that must succeed, and returns its JSON. */
  fuin(...words: string[]): Reply;
  /** The same for a line that is split at its spaces. */
  run(line: string): Reply;
  /** Runs a line in the background, and returns whether it succeeded. */
  attempt(line: string): Promise<boolean>;
  /** Starts `fuin watch`, and returns a function that waits for its next event. */
  watch(): Promise<() => Promise<Reply>>;
  /** Starts the MCP server from the config that the Quick Start card shows. */
  agentFromQuickStart(): Promise<Agent>;
}

export interface Options {
  cluster?: string;
  /** For `fuin dashboard`. */
  flags?: string[];
  browser?: BrowserContextOptions;
}

export async function stage(test: TestContext, options: Options = {}): Promise<Stage> {
  const home = mkdtempSync(join(tmpdir(), "fuin-"));
  const env = { HOME: home, FUIN_HOME: home };
  const flags = ["--json", "--url", options.cluster ?? "sandbox"];
  const serve = ["dashboard", "--port", "0", ...(options.flags ?? [])];
  const server = spawn(FUIN, [...flags, ...serve], { env, cwd: home });
  const started = once(createInterface(server.stdout), "line");
  const context = await browser.newContext(options.browser);
  const children = [server];
  const agents: Client[] = [];
  const faults: string[] = [];
  test.after(async () => {
    await Promise.all([context, ...agents].map((it) => it.close()));
    for (const child of children) child.kill();
    rmSync(home, { recursive: true, force: true });
    assert.deepEqual(faults, []);
  });

  context.setDefaultTimeout(60_000);
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on(
    "console",
    (line) => line.text().includes("Content Security") && faults.push(line.text()),
  );
  const page = await context.newPage();
  const [line] = await started;

  async function agentFromQuickStart(): Promise<Agent> {
    const config = JSON.parse(await page.locator("pre").first().innerText());
    const client = new Client({ name: "agent", version: "1" });
    agents.push(client);
    await client.connect(
      new StdioClientTransport(Object.values<{ command: string }>(config.mcpServers)[0]),
    );
    return async (name, args) =>
      (await client.callTool({ name, arguments: args })).structuredContent as Reply;
  }

  async function watch() {
    const child = spawn(FUIN, [...flags, "watch"], { env });
    children.push(child);
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    await lines.next();
    return async () => JSON.parse((await lines.next()).value ?? "");
  }

  const fuin = (...words: string[]) =>
    JSON.parse(execFileSync(FUIN, [...flags, ...words], { env, encoding: "utf8" }));
  return {
    page,
    home,
    link: JSON.parse(line).url,
    fuin,
    run: (line) => fuin(...line.split(" ")),
    attempt: (line) =>
      promisify(execFile)(FUIN, [...flags, ...line.split(" ")], { env }).then(
        () => true,
        () => false,
      ),
    watch,
    agentFromQuickStart,
  };
}

/** A funded sandbox vault, open in the page after these commands. */
export async function vaultWith(test: TestContext, lines: string[], options: Options = {}) {
  const made = await stage(test, options);
  const { vault } = made.run("init");
  for (const line of lines) made.run(line);
  await made.page.goto(made.link);
  return { ...made, vault };
}

/** The commands that give a new key a root for a week. */
export function root(name: string, limits: string): string[] {
  return [`key new ${name}`, `intent sign --agent ${name} --expires 7d --budget ${limits}`];
}

export function button(scope: Page | Locator, name: string): Locator {
  return scope.getByRole("button", { name, exact: true });
}

/** An agent's row in the tree. */
export function row(page: Page, name: string): Locator {
  return page.getByRole("listitem").filter({ has: page.getByRole("link", { name, exact: true }) });
}

export async function fill(page: Page, fields: Record<string, string>): Promise<void> {
  for (const [label, text] of Object.entries(fields)) {
    await page.getByLabel(label, { exact: true }).fill(text);
  }
}

/** Moves the pointer to a control once it takes clicks, and returns where that is. */
export async function aim(control: Locator): Promise<[number, number]> {
  await control.click({ trial: true });
  await sleep(600);
  await control.hover();
  const box = await control.boundingBox();
  assert.ok(box);
  return [box.x + box.width / 2, box.y + box.height / 2];
}

/** The server carries out the next such call, and its answer never arrives. */
export async function loseReply(page: Page, call: string): Promise<void> {
  const lose = (route: Route) => route.fetch().then(() => route.abort());
  await page.route(`**/api/${call}`, lose, { times: 1 });
}

/** Waits for the page to have asked twice more, and so to have drawn a fresh answer. */
export async function polled(page: Page): Promise<void> {
  await page.waitForResponse("**/api/overview");
  await page.waitForResponse("**/api/overview");
}

export function press(scope: Page | Locator, name: string): Promise<void> {
  return button(scope, name).click();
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

/** From an agent's page, as far as the worst case. */
export async function nameNewKey(page: Page, key: string): Promise<void> {
  await page.getByRole("link", { name: "Replace key" }).click();
  await fill(page, { "New key": key });
}

/** Issues the default preset: $100, and an approval above $20. */
export async function issue(page: Page, agent: string): Promise<void> {
  await open(page, "Issue");
  await page.locator("[name=agent]").fill(agent);
  await see(page, /Worst case: .* can take up to \$100\.00 from the vault/);
  await press(page, "Issue delegate");
  await see(page, "Quick Start");
}
