// One click does one thing, once.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Locator, Page } from "playwright-core";
import {
  aim,
  answer,
  button,
  fill,
  loseReply,
  open,
  PHONE,
  polled,
  press,
  root,
  row,
  see,
  vaultWith,
} from "./stage.ts";

/** The actions that the page has asked for since this was last called. */
function watch(page: Page): () => string[] {
  const asked: string[] = [];
  page.on("request", (request) => {
    if (request.url().endsWith("/api/act")) asked.push(request.postDataJSON().args.action);
  });
  return () => asked.splice(0);
}

/**
 * The worst double click: the second half comes just as the page has drawn what the first did.
 * However slow the machine, that is the moment at which another button may be there.
 */
async function doubleClick(control: Locator, done: string): Promise<void> {
  const [page, at] = [control.page(), await aim(control)];
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 2000);
  await page.mouse.click(...at);
  await page.mouse.click(...at);
  await see(page, done);
  await page.locator("[aria-busy]").waitFor({ state: "detached" });
  await page.clock.runFor(300);
  await page.mouse.click(...at);
  await page.clock.resume();
  await polled(page);
}

test("pressing again after a lost reply does nothing twice", async (t) => {
  const { page, run, vault } = await vaultWith(t, root("bot", "100USD"));
  const dialog = page.getByRole("dialog");
  async function again(scope: Page | Locator, verb: string) {
    await see(page, "may or may not have happened");
    await polled(page);
    await press(scope, verb);
    await see(page, "An earlier try did this already");
    await press(page, "Dismiss");
  }
  const held = () => run(`balance ${vault} --asset USDC`).amount;

  await loseReply(page, "act");
  await answer(page, "Withdraw", "500 USDC");
  await see(page, "may or may not have happened");
  await page.reload();
  await answer(page, "Withdraw", "400 USDC");
  await see(page, "An earlier try did this already, with 500 USDC");
  await press(page, "Dismiss");
  assert.equal(held(), "9500");

  await loseReply(page, "act");
  await answer(page, "Deposit", "200 USDC");
  await again(dialog, "Deposit");
  assert.equal(held(), "9700");

  // A setting that was undone since is made again, and not taken for the try that got no reply.
  await loseReply(page, "act");
  await press(page, "Disable JUP");
  await press(page, "Enable JUP");
  await press(page, "Disable JUP");
  await see(page, "Agents can no longer spend JUP");

  await open(page, "Agents");
  await loseReply(page, "act");
  await answer(page, "Top up bot", "5 USD");
  await fill(page, { "Amount to add": "$5" });
  await again(dialog, "Top up");
  assert.equal(run("intent show bot").budget, "105");

  await open(page, "Issue");
  await fill(page, { Agent: "courier" });
  await loseReply(page, "act");
  await press(page, "Issue delegate");
  await again(page, "Issue delegate");
  assert.equal(run("vault show").live_intents, 2);
});

test("the second half of a double click lands on nothing", async (t) => {
  const asks = ["jupiter", "meteora"].map((it) => `request program ${it} --key bot --reason why`);
  const { page, run, vault } = await vaultWith(t, [...root("bot", "9USD"), ...asks]);
  for (const name of ["jupiter", "meteora"]) run(`vault program ${name}`);
  await page.clock.install();
  const asked = watch(page);

  await see(page, /^meteora$/);
  await doubleClick(page.getByRole("button", { name: /^Remove / }).first(), "no longer allowed");
  assert.deepEqual(asked(), ["set_program"]);

  await press(page, "Withdraw");
  await fill(page, { Amount: "1 USDC" });
  await doubleClick(button(page.getByRole("dialog"), "Withdraw"), "The withdrawal is done");
  assert.deepEqual(asked(), ["withdraw"]);

  await open(page, "Agents");
  await doubleClick(button(page, "Pause bot"), "Its next action will be refused");
  assert.deepEqual([asked(), run("intent show bot").status], [["pause"], "paused"]);

  await open(page, "Inbox");
  await doubleClick(button(page, "Reject").first(), "Rejected.");
  assert.deepEqual(asked(), ["reject"]);

  run("vault create");
  await page.setViewportSize(PHONE);
  await page.getByRole("combobox", { name: "Vault" }).waitFor();
  await doubleClick(button(page, "Freeze"), "This vault is frozen");
  assert.deepEqual([asked(), run(`vault show --vault ${vault}`).frozen], [["freeze"], true]);
});

test("while agents spend and derive, rows stay under the pointer and every click counts", async (t) => {
  const { page, run, attempt } = await vaultWith(t, [
    ...root("bot", "9USD"),
    ...root("lead", "900USD"),
  ]);
  await open(page, "Agents");
  const toggle = page.getByRole("button", { name: /^(Pause|Resume) bot$/ });
  const [at, asked] = [await aim(toggle), watch(page)];
  const place = await toggle.boundingBox();

  for (const [turn, verb] of ["Resume", "Pause", "Resume"].entries()) {
    await page.mouse.down();
    assert.ok(await attempt(`send ${turn + 1}USDC --to guardian --key lead`));
    run(`intent derive --key lead --agent child${turn} --budget 1USD`);
    await polled(page);
    assert.deepEqual(await toggle.boundingBox(), place);
    await page.mouse.up();
    await button(page, `${verb} bot`).waitFor();
    await sleep(700);
    await page.mouse.move(...at);
  }

  assert.deepEqual(asked(), ["pause", "resume", "pause"]);
  await see(row(page, "lead"), "$894.00");
  await see(page, "held still while you point at it");
  await page.mouse.move(0, 0);
  await row(page, "child2").waitFor();
});
