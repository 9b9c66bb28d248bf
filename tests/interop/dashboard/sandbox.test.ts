import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { answer, issue, open, polled, press, see, stage } from "./stage.ts";

test("a guardian creates a vault, issues, watches, approves, pauses and freezes", async (t) => {
  const { page, link, fuin, agentFromQuickStart } = await stage(t);
  await page.goto(link);
  await press(page, "Create vault");
  await see(page, "No agent holds a budget");
  assert.ok(!page.url().includes("token"));

  await issue(page, "shopper");
  const agent = await agentFromQuickStart();
  const destination = fuin("key", "new", "shop").address;
  const pay = (amount_ui: string) =>
    agent("transfer-spl", { mint: "USDC", destination, amount_ui });

  await open(page, "Activity");
  await see(page, "in 0 actions");
  await pay("5");
  await see(page.getByRole("listitem").filter({ hasText: "Sent 5 USDC" }), "shopper");

  assert.equal((await pay("30")).error?.code, "RequiresGuardianCosign");
  await agent("request-approval", { amount: "30 USDC", destination, reason: "A yearly plan" });
  await open(page, "Inbox");
  await see(page, `Send 30 USDC ($30.00) to ${destination}`);
  await press(page, "Approve");
  await see(page, "Nothing is waiting");
  assert.ok((await pay("30")).signature);

  await open(page, "Agents");
  await see(page, "$65.00 left of $100.00");
  await page.getByRole("button", { name: "Pause shopper" }).press("Enter");
  await see(page, /^Paused$/);
  assert.equal((await pay("1")).error?.code, "DelegateInactive");
  // The row was redrawn, and the keyboard's place in it was kept.
  await polled(page);
  await page.keyboard.press("Enter");
  await see(page, /^Active$/);

  await answer(page, "Top up shopper", "10");
  await see(page.getByRole("dialog"), "has no unit");
  await page.keyboard.type(" USD");
  await page.keyboard.press("Enter");
  await see(page, "$75.00 left of $110.00");

  await press(page, "Freeze");
  await see(page, "This vault is frozen");
  assert.equal((await pay("1")).error?.code, "VaultFrozen");
  await press(page, "Revoke shopper");
  await press(page.getByRole("dialog"), "Revoke");
  await see(page, "No agent can spend");
  assert.equal(fuin("balance", destination, "--asset", "USDC").amount, "35");
});

test("an agent's words stay text in every view and in the CSV, at phone width", async (t) => {
  const { page, link, fuin } = await stage(t);
  const [name, reason] = ["<img src=x onerror=alert(1)>", "=cmd() <script>alert(1)</script>"];
  fuin("init");
  fuin("key", "new", "bot");
  fuin("intent", "sign", "--agent", "bot", "--budget", "9USD", "--expires", "1d");
  fuin("intent", "derive", "--key", "bot", "--agent", "child", "--budget", "1USD", "--name", name);
  fuin("request", "program", "jupiter", "--key", "child", "--reason", `\u001b${reason}`);
  await page.setViewportSize({ width: 360, height: 740 });
  await page.goto(link);

  const shown = {
    Vault: "$9.00",
    Issue: "Start from",
    Agents: name,
    Inbox: reason,
    Statement: "Balances",
    Activity: name,
  };
  for (const [view, text] of Object.entries(shown)) {
    await open(page, view);
    await see(page, text);
    assert.equal(await page.locator("main img, main script").count(), 0, view);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, view);
  }

  const download = page.waitForEvent("download");
  await press(page, "Export CSV");
  const csv = readFileSync(await (await download).path(), "utf8");
  assert.ok(csv.includes(`,'${reason},`) && !csv.includes("\u001b"), csv);
});

test("a tab without the token shows nothing, until the link is opened in another", async (t) => {
  const { page, link, fuin } = await stage(t);
  fuin("init");

  await page.goto(new URL(link).origin);
  await see(page, "This tab is locked");
  await (await page.context().newPage()).goto(link);

  await see(page, "$20,000.00");
});

test("a guardian moves funds, changes what is allowed, and keeps two vaults apart", async (t) => {
  const { page, link, fuin } = await stage(t);
  const first = fuin("init").vault;
  await page.goto(link);

  await answer(page, "Withdraw", "1000 usdc");
  await see(page, "$19,000.00");
  await answer(page, "Deposit", "250 usdc");
  await see(page, "$19,250.00");
  await press(page, "Disable JUP");
  await see(page, "Off for agents");
  await answer(page, "Allow one", "Meteora");
  await see(page, /^meteora$/);
  await page.getByRole("listitem").filter({ hasText: "mock-amm" }).getByText("Remove").click();
  await see(page, "no longer allowed");

  await press(page, "New vault");
  await press(page.getByRole("dialog"), "Create vault");
  await see(page, "None, so no agent can swap");
  await answer(page, "List an asset", "eth");
  await see(page, "$2,000.00 each");
  await press(page, "Freeze");
  await see(page, "This vault is frozen");

  const untouched = { frozen: false, programs: ["meteora"] };
  assert.partialDeepStrictEqual(fuin("vault", "show", "--vault", first), untouched);
  await press(page, "Unfreeze");
  await see(page, "open again");
  await page.getByRole("combobox", { name: "Vault" }).selectOption(first);
  await see(page, "$19,250.00");
});

test("a request that takes another's place cannot be approved at once", async (t) => {
  const { page, link, fuin } = await stage(t);
  fuin("init");
  fuin("key", "new", "bot");
  fuin("delegate", "issue", "--agent", "bot", "--budget", "9USD", "--expires", "1d");
  for (const name of ["jupiter", "meteora"])
    fuin("request", "program", name, "--key", "bot", "--reason", "");
  await page.clock.install();
  await page.goto(link);
  await open(page, "Inbox");
  const approve = page.getByRole("button", { name: "Approve" });
  await approve.first().click({ trial: true });

  await page.clock.pauseAt(Date.now() + 60_000);
  await page.getByRole("button", { name: "Reject" }).first().press("Enter");
  await see(page, "Decided");

  assert.equal(await approve.isDisabled(), true);
  await page.clock.runFor(1500);
  assert.equal(await approve.isDisabled(), false);
});
