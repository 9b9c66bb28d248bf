import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { type TestContext, test } from "node:test";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { type ErrorCode, Fuin, FuinError, mcpServer, Sandbox } from "fuin";

const refusal = (code: ErrorCode) => (error: unknown) => FuinError.is(error, code);
const usdc = (amount: number) => ({ mint: "USDC", amount_ui: amount, destination: "alice" });

async function serve(t: TestContext, answer: RequestListener): Promise<string> {
  const api = createServer(answer);
  await once(api.listen(0, "127.0.0.1"), "listening");
  t.after(() => api.close());
  return `http://127.0.0.1:${(api.address() as AddressInfo).port}`;
}

test("npx runs the demo, and passes on a command's exit status", () => {
  assert.match(execFileSync("npx", ["--offline", "fuin", "demo"]).toString(), /over the daily cap/);
  assert.equal(spawnSync("node_modules/.bin/fuin", ["nonsense"]).status, 2);
});

test("an agent pays once for a key, and is refused past its cap until the next day", async () => {
  await using sandbox = await Sandbox.create();
  const bot = await sandbox.agent("bot", { budget: "100USD", perDay: "20USD" });
  await sandbox.wallet("alice");

  const paid = await bot.transferSpl({ ...usdc(15), idempotency_key: "invoice-1" });
  const again = await bot.transferSpl({ ...usdc(15), idempotency_key: "invoice-1" });
  assert.deepEqual([paid.remaining, again.duplicate], ["85", true]);
  await assert.rejects(bot.transferSpl(usdc(21)), refusal("DailyLimitExceeded"));
  assert.equal(await sandbox.balance("alice", "USDC"), "15");

  await sandbox.run("sandbox", "warp", "1d");
  await bot.transferSpl({ mint: "USDC", amount: 20_000_000n, destination: "alice" });
  assert.equal(await sandbox.balance("alice", "USDC"), "35");
});

test("calls may overlap, and each gets its own reply", async () => {
  await using sandbox = await Sandbox.create();
  const bot = await sandbox.agent("bot", { budget: "100USD" });
  await sandbox.wallet("alice");

  const receipts = await Promise.all([1, 2, 3, 4].map((amount) => bot.transferSpl(usdc(amount))));

  assert.equal(receipts.map((receipt) => receipt.amount).join(), "1,2,3,4");
});

test("a call that was given up is paid once by its retry", async () => {
  await using sandbox = await Sandbox.create();
  const bot = await sandbox.agent("bot", { budget: "100USD" });
  await sandbox.wallet("alice");
  const controller = new AbortController();

  const given = bot.transferSpl(usdc(5), { signal: controller.signal });
  controller.abort();
  await given.catch((error) => assert.equal(error.name, "AbortError"));
  await bot.transferSpl(usdc(5));

  assert.equal(await sandbox.balance("alice", "USDC"), "5");
});

test("giving up stops the wait, but does not drop a reply that has arrived", async (t) => {
  await using sandbox = await Sandbox.create();
  const bot = await sandbox.agent("bot", { budget: "100USD" });
  await sandbox.wallet("alice");
  const [early, late] = [new AbortController(), new AbortController()];
  const url = await serve(t, (_, response) => {
    early.abort();
    waiting.catch(() => response.end());
  });

  const waiting = bot.payX402({ url }, { signal: early.signal });
  await assert.rejects(waiting, { name: "AbortError" });

  const paying = bot.transferSpl(usdc(5), { signal: late.signal });
  // These block the event loop while the payment is made and answered.
  const { command, env } = mcpServer(sandbox.options);
  const balance = () =>
    execFileSync(command, ["--json", "balance", "alice", "--asset=USDC"], { env });
  while (JSON.parse(balance().toString()).amount !== "5");
  execFileSync("sleep", ["1"]);
  late.abort();
  assert.equal((await paying).amount, "5");
});

test("an answer that is aborted unread is given to the retry, and a read one is not", async () => {
  await using sandbox = await Sandbox.create();
  const bot = await sandbox.agent("bot", { budget: "5USD" });
  const url = `${await sandbox.shop()}/weather`;
  const [unread, read] = [new AbortController(), new AbortController()];

  const first = await bot.fetch(url, { signal: unread.signal });
  unread.abort();
  await assert.rejects(first.json(), { name: "AbortError" });
  const retry = await bot.fetch(url, { signal: read.signal });
  await retry.json();
  read.abort();
  const next = await bot.fetch(url);
  await next.json();

  const duplicates = [retry, next].map((it) => it.headers.has("fuin-duplicate"));
  assert.deepEqual(duplicates, [true, false]);
  assert.equal((await bot.getDelegateInfo({})).spent, "0.02");
});

test("a reply may hold Unicode's line separators", async () => {
  await using sandbox = await Sandbox.create();
  const bot = await sandbox.agent("bot", { budget: "5USD" });
  const data = "a\u2028b\u2029c";

  const { id } = await bot.dataStore({ label: "note", data });

  assert.equal((await bot.dataFetch({ id })).data, data);
});

test("fetch says that its proxy died, starts another, and is waited for by close", async (t) => {
  await using sandbox = await Sandbox.create();
  const bot = await sandbox.agent("bot", { budget: "5USD" });
  const api = await serve(t, (request, response) => {
    if (request.url !== "/die") return void response.writeHead(999).end();
    const own = execFileSync("pgrep", ["-P", `${process.pid}`, "-f", "json proxy"]);
    process.kill(Number(own), "SIGKILL");
  });

  await assert.rejects(bot.fetch(`${api}/die`), refusal("McpConnection"));
  const [response] = await Promise.all([bot.fetch(api), bot.close()]);

  assert.equal(response.status, 999);
});

test("fetch buys an API call, and throws Fuin's refusal", async () => {
  await using sandbox = await Sandbox.create();
  const { fetch } = await sandbox.agent("bot", { budget: "5USD", perAction: "0.05USD" });
  const shop = await sandbox.shop();

  const response = await fetch(`${shop}/weather`);
  assert.deepEqual([response.status, response.url], [200, `${shop}/weather`]);
  assert.ok(await response.json());
  await assert.rejects(fetch(`${shop}/forecast`), refusal("PriceAboveMax"));

  await using bot = await Fuin.connect({ ...sandbox.options, key: "bot", maxPerRequest: "1USD" });
  await assert.rejects(bot.fetch(`${shop}/forecast`), refusal("PerTxLimitExceeded"));
  assert.equal((await bot.payX402({ url: `${shop}/weather` })).payment?.status, "settled");
  assert.equal((await bot.getDelegateInfo()).spent, "0.02");
});

test("fetch passes on a request as it is, and a seller's error as a response", async (t) => {
  const api = await serve(t, async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    response.writeHead(404, { "content-encoding": "gzip", "fuin-error": "VaultFrozen" });
    response.end(gzipSync([request.method, request.url, request.headers["x-a"], body].join(" ")));
  });
  await using sandbox = await Sandbox.create();
  const bot = await sandbox.agent("bot", { budget: "5USD" });

  const url = `${api}/a%20b?c=d`;
  const response = await bot.fetch(
    new Request(url, { method: "PUT", headers: { "x-a": "1" }, body: "é" }),
  );

  assert.deepEqual([response.status, await response.text()], [404, "PUT /a%20b?c=d 1 é"]);
});

test("each mistake is an error with its code", async () => {
  await using sandbox = await Sandbox.create();
  const bot = await sandbox.agent("bot", { budget: "5USD" });

  await assert.rejects(Fuin.connect({ ...sandbox.options, key: "nobody" }), refusal("KeyNotFound"));
  const misspelt = { ...sandbox.options, key: "bot", write: "none" };
  await assert.rejects(Fuin.connect(misspelt), /"write" is not an option/);
  await assert.rejects(sandbox.agent("next", { budget: "ten" }), refusal("InvalidAmount"));
  await sandbox.agent("next", { budget: "10USD" });
  await assert.rejects(sandbox.run("nonsense"), refusal("Usage"));
  await assert.rejects(bot.call("nonsense"), refusal("UnknownTool"));
  await assert.rejects(bot.call("get-balance", { x: "x".repeat(9e6) }), refusal("InvalidRequest"));
  // @ts-expect-error: the type checker catches this too.
  await assert.rejects(bot.getBalance({ nonsense: 1 }), refusal("InvalidArgument"));
  const child = { child_actor: "worker", budget: "1USD", uses: Number.NaN };
  await assert.rejects(bot.deriveChildIntent(child), refusal("InvalidArgument"));
  await bot.close();
  await assert.rejects(bot.getBalance(), refusal("McpConnection"));
  await assert.rejects(bot.fetch(await sandbox.shop()), refusal("McpConnection"));
});

test("a script that closes nothing still ends, and the sandbox ignores its settings", async () => {
  const script = `
    import { Sandbox } from "fuin";
    const sandbox = await Sandbox.create();
    const bot = await sandbox.agent("bot", { budget: "5USD" });
    await (await bot.fetch(await sandbox.shop() + "/weather")).text();
    console.log((await bot.getBalance()).cluster);`;
  await using outer = await Sandbox.create();
  const env = {
    ...process.env,
    TMPDIR: outer.home,
    SOLANA_RPC_URL: "?",
    FUIN_X402_MAX_PER_CALL: "0USD",
  };

  const printed = execFileSync("node", ["--input-type=module", "-e", script], {
    env,
    timeout: 60e3,
  });

  assert.equal(printed.toString(), "sandbox\n");
  assert.ok(!readdirSync(outer.home).some((name) => name.startsWith("fuin-")));
  assert.doesNotMatch(inspect(outer), /PATH/);
});
