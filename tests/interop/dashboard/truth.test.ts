// What the page shows is what the chain would do.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, button, fill, open, press, root, row, see, vaultWith } from "./stage.ts";

test("a row names the limit that binds, whose it is, and why it cannot spend", async (t) => {
  const { page, run } = await vaultWith(t, [
    ...root("lead", "500USD --per-day 160USD"),
    "intent derive --key lead --agent child --budget 200USD",
    "intent derive --key lead --agent brief --budget 30USD --expires 1h",
    "intent update lead --per-day 20USD",
    ...root("broke", "1USD"),
    ...root("used", "9USD --uses 1"),
    ...root("once", "100USD --uses 1 --per-action 5USD"),
    ...root("idle", "9USD --can lp"),
    ...root("early", "9USD --opens-in 2d"),
    ...root("dip", "9USD --price-token SOL --max-price 50"),
    "send 1USDC --to guardian --key broke",
    "send 1USDC --to guardian --key used",
    "sandbox warp 2h",
  ]);
  await open(page, "Agents");

  await see(row(page, "child"), "$20.00 left of lead's daily cap");
  assert.doesNotMatch(await row(page, "child").innerText(), /\$160/);
  const statuses = {
    broke: "No budget left",
    used: "No uses left",
    once: "$5.00 left of its uses",
    idle: "Nothing allowed",
    early: "Outside its hours",
    dip: "Waiting on a price",
    brief: "Still holds $30.00 of its parent's budget",
  };
  for (const [name, status] of Object.entries(statuses)) await see(row(page, name), status);
  await press(page, "Return budget brief");
  await see(page, "$30.00 is back with its parent");
  assert.equal(run("intent show lead").remaining, "300");

  await page.getByRole("searchbox").fill("lead");
  await row(page, "broke").waitFor({ state: "detached" });
  await row(page, "child").waitFor();
  await press(page, "Sub-agents of lead");
  await press(page, "Revoke lead");
  await see(page.getByRole("dialog"), "and every sub-agent under it (1)");
});

test("the list, the chart and the statement agree on days, names and past values", async (t) => {
  const browser = { timezoneId: "America/Los_Angeles", locale: "en-US" };
  const roots = [...root("bot", "5SOL"), ...root("bot2", "9USD"), ...root("solbot", "9USD")];
  const { page, run } = await vaultWith(t, roots, { browser });
  // At 02:00 UTC it is still the day before in Los Angeles.
  const now = new Date(run("intent tree").now);
  run(`sandbox warp ${26 - now.getUTCHours()}h`);
  const day = now.toLocaleDateString("en-US", { month: "short", day: "numeric", timeZone: "UTC" });
  run("send 1SOL --to guardian --key bot");
  for (const key of ["bot2", "solbot"]) run(`send 2USDC --to guardian --key ${key}`);

  await open(page, "Activity");
  await see(page, "$104.00");
  await see(page.getByRole("list", { name: "Activity" }).getByRole("listitem").first(), `${day},`);
  assert.equal(await page.locator(".column.some").getAttribute("title"), `${day}: $104.00`);
  await see(page.locator(".column.some"), /^\$104$/);

  run(`intent close ${run("intent revoke bot").address}`);
  run("sandbox price SOL 300");
  await page.getByRole("searchbox").fill("bot");
  await see(page, "in 1 action");
  await see(page.locator(".figure-value"), "$100.00");

  await open(page, "Statement");
  const date = now.toISOString().slice(0, 10);
  await fill(page, { From: date, To: date });
  await see(page.getByRole("list", { name: "By day" }), date);
  await see(page.getByRole("list", { name: "By agent" }).getByRole("listitem").first(), "$100.00");
  await page.getByRole("list", { name: "By payee" }).getByRole("link", { name: "$104.00" }).click();
  await see(page, "in 3 actions");
  await fill(page, { From: "2020-01-01", To: "2020-01-31" });
  await see(page, "in 0 actions");
});

test("a worst case that changes is not signed until it has been seen", async (t) => {
  const { page, run } = await vaultWith(t, ["key new bot"]);
  await open(page, "Issue");
  await fill(page, { Agent: "bot" });
  await button(page, "Issue delegate").click({ trial: true });
  await page.route("**/api/overview", (route) => route.abort());
  await see(page, "may be out of date");

  run("delegate issue --agent bot --budget 900USD --expires 7d");
  await button(page, "Issue delegate").press("Enter");

  await see(page, "nothing was signed");
  await see(page, "its reach in all is $1000.00");
  assert.equal(run("vault show").live_intents, 1);
});

test("one vault's figures never stand for another's", async (t) => {
  const { page, run, vault } = await vaultWith(t, [
    "sandbox price BONK 1",
    "sandbox fund guardian 50BONK",
  ]);
  await answer(page, "Deposit", "50 BONK");
  await see(page, "The vault does not list BONK");
  await see(page.getByRole("row").filter({ hasText: "BONK" }), "Not listed");

  const other = run("vault create").address;
  await page.getByRole("combobox", { name: "Vault" }).waitFor();
  await press(page, "Freeze");
  await see(page.getByRole("status"), "Those of your other vault still can");

  const slow = Promise.withResolvers<void>();
  await page.route("**/api/overview", (route) => slow.promise.then(() => route.continue()));
  await page.getByRole("combobox", { name: "Vault" }).selectOption(other);
  await see(page, "Reading the chain");
  assert.doesNotMatch(await page.locator("body").innerText(), /20,000|frozen/);
  slow.resolve();
  await see(page, "None, so no agent can swap");

  await page.getByRole("combobox", { name: "Vault" }).selectOption(vault);
  await press(page, "Freeze all vaults");
  await button(page, "Freeze all vaults").waitFor({ state: "detached" });
  assert.equal(run(`vault show --vault ${other}`).frozen, true);
});
