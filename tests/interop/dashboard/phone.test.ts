// The dashboard at a public URL, behind a proxy that ends TLS.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { type TestContext, test } from "node:test";
import { setLamports } from "../rpc.ts";
import { button, issue, nameNewKey, open, PHONE, press, root, see, stage } from "./stage.ts";
import { newAddress, TestWallet } from "./wallet.ts";

async function behindProxy(t: TestContext, cluster?: string) {
  const certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=fuin";
  const pem = execFileSync("openssl", [...certificate.split(" "), "-keyout", "-"], {
    stdio: "pipe",
  });
  const proxy = createServer({ key: pem, cert: pem }).listen(0, "127.0.0.1");
  t.after(() => proxy.close().closeAllConnections());
  await once(proxy, "listening");
  const origin = `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;

  const user = new TestWallet();
  const made = await stage(t, {
    cluster,
    flags: ["--public-url", origin, "--guardian", user.address],
    browser: { viewport: PHONE, hasTouch: true, ignoreHTTPSErrors: true },
  });
  proxy.on("request", (asked, answer) => {
    const { method, headers } = asked;
    const onward = request(new URL(asked.url ?? "", made.link), { method, headers }, (reply) =>
      reply.pipe(answer.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    asked.pipe(onward.on("error", () => answer.destroy()));
  });
  await user.install(made.page.context());
  if (!cluster) made.run("init");
  return { ...made, origin, user };
}

test("a link to a request opens on a phone, where the guardian signs in, approves and freezes", async (t) => {
  const { page, run, attempt, origin, user, watch } = await behindProxy(t);
  for (const line of root("bot", "100USD --approve-above 10USD")) run(line);
  run("request approval 50USDC --to guardian --reason first --key bot");
  const nextEvent = await watch();
  run("request approval 60USDC --to guardian --reason second --key bot");
  const { link } = await nextEvent();
  assert.ok(link.startsWith(`${origin}/#/inbox?`), link);

  await page.goto(link);
  await press(page, "Choose a wallet");
  await press(page, "Test Wallet");
  await user.switchTo(page, newAddress());
  await page.getByRole("button", { name: "Sign in as" }).tap();
  await see(page, "This wallet is no guardian that the dashboard admits");
  await user.switchTo(page, user.address);
  await press(page, "Dismiss");
  await page.getByRole("button", { name: "Sign in as" }).tap();

  const linked = page.getByRole("article").filter({ hasText: "The request in your link" });
  await see(linked, "second");
  await button(linked, "Approve").tap();
  await see(page, "The request in your link is approved");
  assert.ok(await attempt("send 60USDC --to guardian --key bot"));
  await open(page, "Vault");
  await button(page, "Freeze").tap();
  await see(page, "This vault is frozen");
  assert.equal(run("vault show").frozen, true);
});

test("at the public URL only a fresh signature admits, and not to this machine's contacts", async (t) => {
  const { page, link, origin, user } = await behindProxy(t);
  async function post(path: string, data: object, token = "") {
    const headers = { origin, authorization: `Bearer ${token}` };
    return (await page.request.post(origin + path, { headers, data })).json();
  }
  const code = async (token: string, call = "overview", args = {}) =>
    (await post(`/api/${call}`, { args }, token)).error?.code;
  assert.equal(await code(link.split("=")[1]), "Unauthorized");

  const { message } = await post("/sign-in/challenge", { wallet: user.address });
  const proof = { message, signature: user.signMessage(Buffer.from(message)) };
  const { token } = await post("/sign-in/prove", proof);
  assert.equal(await code(token), undefined);
  assert.equal((await post("/sign-in/prove", proof)).error.code, "Unauthorized");
  assert.equal(
    await code(token, "add_contact", { contact: "a", payee: newAddress() }),
    "Forbidden",
  );

  await post("/sign-in/leave", { token });
  assert.equal(await code(token), "Unauthorized");
});

test("on a cluster the phone's wallet signs each action", async (t) => {
  const rpc = process.env.SOLANA_RPC_URL ?? "";
  const { page, run, origin, user } = await behindProxy(t, rpc);
  await setLamports(rpc, user.address, 10e9);
  await page.goto(`${origin}/#/vault?vault=${newAddress()}`);
  await press(page, "Choose a wallet");
  await press(page, "Test Wallet");
  await page.getByRole("button", { name: "Sign in as" }).tap();
  await press(page, "Create vault");

  await issue(page, "bot");
  await page.getByRole("link", { name: "See its page" }).click();
  await nameNewKey(page, "fresh");
  await press(page, "Replace key");
  await see(page, "fuin-fresh");
  await press(page, "Freeze");
  await see(page, "This vault is frozen");

  assert.deepEqual([run("vault show").frozen, user.signed], [true, 4]);
  assert.equal(run("intent show fresh").budget, "100");
});
