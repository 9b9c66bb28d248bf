// An agent's own page, contacts, baskets and the inbox.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, fill, loseReply, nameNewKey, open, press, root, see, vaultWith } from "./stage.ts";
import { newAddress } from "./wallet.ts";

test("an agent's page shows its trades and refusals, and edits, rotates, sweeps and bans it", async (t) => {
  const { page, run, attempt } = await vaultWith(t, [
    ...root("quant", "500USD --can trade --max-loss 50USD --per-action 200USD --uses 9"),
    "swap 100USDC --for SOL --key quant",
    "sandbox price SOL 150",
  ]);
  assert.equal(await attempt("swap 300USDC --for SOL --key quant"), false);
  const old = run("intent show quant").agent;
  await open(page, "Agents");
  await page.getByRole("link", { name: "quant" }).click();

  for (const text of [/Profit \+\$49\./, "PerTxLimitExceeded", /Swapped 100 USDC/, "fuin-quant"]) {
    await see(page, text);
  }

  await page.getByRole("link", { name: "Edit limits" }).click();
  await fill(page, { "Most per action": "", "Number of actions": "", "Most per day": "140 USD" });
  run("intent update quant --top-up 7USD");
  await see(page, "up to $407.00");
  await press(page, "Save limits");
  await see(page, "$40.00 left of its daily cap");
  const edited = {
    budget: "507",
    per_action: null,
    max_uses: null,
    per_period: "140",
    max_loss: "50",
  };
  assert.partialDeepStrictEqual(run("intent show quant"), edited);

  run("intent derive --key quant --agent planted --budget 1USD --read-only");
  await nameNewKey(page, "planted");
  await see(page, 'An agent made a key named "planted"');
  for (const line of root("rich", "3USD")) run(line);
  await fill(page, { "New key": "rich" });
  await see(page, /up to \$407\.00 .* its reach in all is \$410\.00/);
  await see(page, 'This is the key "rich".');
  run("intent revoke rich");
  await fill(page, { "New key": "fresh" });
  await see(page, "A new key named fresh");
  await loseReply(page, "act");
  await press(page, "Replace key");
  await see(page, 'This is the key "fresh".');
  assert.doesNotMatch(await page.locator(".worst").innerText(), /in all/);
  await press(page, "Replace key");
  await see(page, "An earlier try did this already");
  await see(page, "fuin-fresh");
  await press(page, "Sweep key");
  await see(page, "went into the vault");
  assert.equal(run("intent show fresh").budget, "507");
  assert.equal(run(`balance ${old} --asset SOL`).amount, "0");

  const key = run("intent show fresh").agent;
  await press(page, "Ban");
  await press(page, "Ban key");
  await see(page, /^Revoked$/);
  assert.deepEqual(run("vault show").banned, [key]);
  await press(page, "Close");
  await press(page, "Close intent");
  await see(page, "No agent can spend from this vault");
  await open(page, "Vault");
  await press(page, `Unban ${key}`);
  await see(page, "The ban is lifted");
  assert.deepEqual(run("vault show").banned, []);
});

test("contacts and baskets are kept on the page, and a grant can use them", async (t) => {
  const { page, run } = await vaultWith(t, ["key new alice"]);
  run("dtf launch BLUE ETH=50% JUP=50% --key alice");
  const [basket, payee] = [run("dtf show BLUE").address, newAddress()];

  await answer(page, "List a basket", basket);
  await see(page, /^BLUE/);
  await open(page, "Contacts");
  await press(page, "Add a contact");
  await fill(page, { Name: "Acme", Address: "nowhere" });
  await page.keyboard.press("Enter");
  await see(page, /^Address: /);
  await fill(page, { Address: payee });
  await page.keyboard.press("Enter");
  await see(page.getByRole("list", { name: "Contacts" }), payee);

  await open(page, "Issue");
  await page.getByRole("checkbox", { name: "Baskets" }).check();
  await page.getByRole("checkbox", { name: /^Trade/ }).check();
  await page.getByText("More limits").click();
  const limits = { "Only these recipients": "acme", "Ask me past, in a day": "30 USD" };
  await fill(page, { Agent: "bot", "Loss limit": "9 USD", ...limits });
  await press(page, "Issue delegate");
  await see(page, "Quick Start");
  const granted = { approve_above_daily: "30", predicate: { recipients: [payee] } };
  assert.partialDeepStrictEqual(run("intent show bot"), granted);

  run(`dtf deposit ${basket} 12USDC --key bot`);
  await page.getByRole("link", { name: "See its page" }).click();
  await see(page, / BLUE shares$/);
  await open(page, "Vault");
  await see(page, /the vault holds \$11\./);
  await press(page, `Remove ${basket}`);
  await see(page, "None, so no agent can enter a fund");
});

test("the inbox warns of an approval that would not help, and takes one back", async (t) => {
  const { page, run, attempt } = await vaultWith(t, [
    ...root("bot", "100USD --approve-above 10USD"),
    "request approval 60USDC --to guardian --reason plan --key bot",
  ]);
  await open(page, "Inbox");
  await press(page, "Approve");
  await see(page, "Approved, and not used yet");
  await press(page, "Take back");
  await see(page, "The approval is taken back");
  assert.equal(await attempt("send 60USDC --to guardian --key bot"), false);

  run("request approval 70USDC --to guardian --reason plan --key bot");
  run("intent update bot --per-day 20USD");
  await see(page.getByRole("article"), /Even if approved, it would be refused now.*daily cap/);
  run("intent revoke bot");
  await see(page.getByRole("article"), "The agent that asked is revoked");
});

test("a lookalike recipient is approved only on purpose, and the approval can be taken back", async (t) => {
  const known = "ErFMbtSac8ctoMszftUFGUyf1FGFqGgtwiMREBYaRdB2";
  const alike = known.replace("f1F", "f2F");
  const { page, run } = await vaultWith(t, [
    ...root("bot", "100USD --approve-above 5USD"),
    `contact add hosting ${known}`,
    `request approval 9USDC --to unchecked:${alike} --reason rent --key bot`,
  ]);
  await open(page, "Inbox");
  await press(page, "Approve");
  await see(page.getByRole("dialog"), "but looks like it");
  assert.partialDeepStrictEqual(run("request list").requests, [{ status: "pending" }]);
  await press(page, "Approve anyway");
  await press(page, "Take back");
  await see(page, "The approval is taken back");
  assert.partialDeepStrictEqual(run("request list --all").requests, [{ status: "rejected" }]);
});
