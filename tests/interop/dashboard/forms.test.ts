// Forms take what people type, and say which field is wrong.

import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  answer,
  button,
  fill,
  issue,
  open,
  PHONE,
  polled,
  press,
  root,
  row,
  see,
  vaultWith,
} from "./stage.ts";
import { newAddress } from "./wallet.ts";

test("the Issue form keeps typed limits, names wrong fields and gives each agent its own config", async (t) => {
  const { page, run } = await vaultWith(t, ["key new bot"], { browser: { viewport: PHONE } });
  const serverName = async () =>
    Object.keys(JSON.parse(await page.locator("pre").first().innerText()).mcpServers);

  await issue(page, "bot");
  assert.deepEqual(await serverName(), ["fuin-bot"]);

  await open(page, "Issue");
  await fill(page, { Agent: "quant", Budget: "1,500 USD", "Most per week": "400 USD" });
  await page.getByRole("radio", { name: "Trader" }).check();
  const wrong = {
    "Sub-agent levels": ["300", '"300" is not a whole number from 0 to 7', "0"],
    "Most per month": ["1 SOL", "Every limit counts in the budget's unit", "900 USD"],
    "Loss limit": ["", "An agent that trades needs one", "70 USD"],
  };
  for (const [label, [bad, message, good]] of Object.entries(wrong)) {
    await fill(page, { [label]: bad });
    await see(page.locator(".field", { has: page.getByLabel(label) }), `${label}: ${message}`);
    await fill(page, { [label]: good });
  }
  await fill(page, { "Most per day": "9 USD" });
  const floating = page
    .locator("form")
    .getByRole("alert")
    .filter({ hasText: "at most two period" });
  assert.ok(((await floating.boundingBox())?.y ?? Infinity) < PHONE.height);
  assert.doesNotMatch(JSON.stringify(run("key list")), /quant/);

  await fill(page, { "Most per day": "" });
  await see(page, "A new key named quant");
  await press(page, "Issue delegate");
  await see(page, "Quick Start");
  assert.deepEqual(await serverName(), ["fuin-quant"]);
  assert.partialDeepStrictEqual(run("intent show quant"), {
    budget: "1500",
    permissions: ["trade"],
    max_loss: "70",
    caps: [
      { period: "week", amount: "400" },
      { period: "month", amount: "900" },
    ],
  });
});

test("sellers may be contacts, an empty window names its field, and the agent is named", async (t) => {
  const [payee, holder] = [newAddress(), newAddress()];
  const { page, run, fuin } = await vaultWith(t, [`contact add ops ${holder}`]);
  fuin("contact", "add", "acme labs", payee);
  await open(page, "Issue");
  await page.getByRole("radio", { name: "API payer" }).check();
  await page.getByRole("checkbox", { name: "Baskets" }).check();
  await page.getByText("More limits").click();
  await fill(page, {
    Agent: "ops",
    "Only these sellers": "a.example.com b.example.com, Acme Labs",
    "Only while the price of": "SOL",
    "is at least, USD": "150",
    "and at most, USD": "120",
  });
  await see(page, "and at most, USD: This is under the least price");
  await fill(page, { "is at least, USD": "90", "Starts in": "2h", "Stops in": "1h" });
  await see(page, "Stops in: It must stop later than it starts");
  await fill(page, { "Starts in": "" });
  await see(page, 'This is the contact "ops".');
  await press(page, "Issue delegate");
  await page.getByRole("link", { name: "See its page" }).click();
  await see(page, "baskets, pay");
  assert.partialDeepStrictEqual(run(`intent show ${holder}`).predicate, {
    sellers: ["a.example.com", "b.example.com", payee],
    price_token: "SOL",
  });
  await open(page, "Agents");
  await see(page, "Baskets, pay");
});

test("a file's name, or one that an agent chose, stands for no address", async (t) => {
  const planted = "intent derive --key lead --agent exchange --budget 1USD";
  const { page, run, home, vault } = await vaultWith(t, [...root("lead", "9USD"), planted]);
  const { d, x } = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
  const keypair = JSON.stringify([d, x].flatMap((it) => [...Buffer.from(it ?? "", "base64url")]));
  for (const file of ["id.json", "cold"]) writeFileSync(join(home, file), keypair);
  const unknown = (text: string) => `"${text}" is neither a Solana address nor`;

  await press(page, "Withdraw");
  const dialog = page.getByRole("dialog");
  for (const name of ["id.json", "./id.json", "cold", "exchange"]) {
    await fill(page, { Amount: "5 USDC" });
    await dialog.locator("[name=to]").fill(name);
    await page.keyboard.press("Enter");
    await see(dialog, unknown(name));
  }
  assert.equal(run(`balance ${vault} --asset USDC`).amount, "10000");

  await press(dialog, "Cancel");
  await open(page, "Issue");
  await fill(page, { Agent: "id.json" });
  await see(page, unknown("id.json"));
  await fill(page, { Agent: "cold" });
  await see(page, "A new key named cold");
});

test("an amount can be the page's own, or the most, which leaves the guardian its fees", async (t) => {
  const { page, run, vault } = await vaultWith(t, []);
  const dialog = page.getByRole("dialog");
  const held = (owner: string, asset: string) => run(`balance ${owner} --asset ${asset}`).amount;

  await answer(page, "Withdraw", "1,5 USDC");
  await see(dialog, /Amount: .* has a comma/);
  await fill(page, { Amount: "8,830 USDC" });
  await press(dialog, "Withdraw");
  await dialog.waitFor({ state: "hidden" });
  assert.equal(held(vault, "USDC"), "1170");
  assert.equal(await page.locator(":focus").innerText(), "Withdraw");

  await press(page, "Withdraw");
  await press(dialog, "Max USDC");
  await press(dialog, "Withdraw");
  await dialog.waitFor({ state: "hidden" });
  assert.equal(held(vault, "USDC"), "0");

  await answer(page, "Deposit", `${held("guardian", "SOL")} SOL`);
  await see(dialog, "Keep 0.01 SOL for fees");
  await press(dialog, "Max SOL");
  await press(dialog, "Deposit");
  await see(page, "The deposit has arrived");
  assert.match(held("guardian", "SOL"), /^0\.0099/);
});

test("Reload and Back keep the search, the filter and the branches, and focus is never lost", async (t) => {
  const child = "intent derive --key lead --agent child --budget 1USD";
  const { page } = await vaultWith(t, [...root("other", "9USD"), ...root("lead", "9USD"), child]);
  await open(page, "Agents");

  await button(page, "Revoke other").press("Enter");
  await button(page.getByRole("dialog"), "Revoke").press("Enter");
  await page.mouse.move(0, 0);
  await row(page, "other").waitFor({ state: "detached" });
  await polled(page);
  assert.equal(await page.locator(":focus").getAttribute("id"), "intents");

  await page.getByRole("combobox", { name: "Show" }).selectOption("ended");
  await row(page, "other").waitFor();
  await page.getByRole("searchbox").fill("lead");
  await row(page, "other").waitFor({ state: "detached" });
  await press(page, "Sub-agents of lead");
  await row(page, "child").waitFor({ state: "detached" });
  const comeBack = async () => {
    await page.getByRole("link", { name: "lead" }).click();
    await see(page, "Refusals");
    await page.goBack();
  };
  for (const leave of [() => page.reload(), comeBack]) {
    await leave();
    assert.equal(await button(page, "Sub-agents of lead").getAttribute("aria-expanded"), "false");
    assert.equal(await page.getByRole("searchbox").inputValue(), "lead");
    assert.equal(await page.getByRole("combobox", { name: "Show" }).inputValue(), "ended");
  }
});
