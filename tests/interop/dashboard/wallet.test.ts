// The dashboard on a validator, signing in a wallet that registers through Wallet Standard's own code.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { call, setLamports, setUsdc } from "../rpc.ts";
import { answer, fill, issue, loseReply, open, press, see, stage } from "./stage.ts";
import { newAddress, TestWallet } from "./wallet.ts";

const RPC = process.env.SOLANA_RPC_URL ?? "";
const BLOCKHASH_BLOCKS = 150;

/** A wallet's new vault, which holds 200 USDC. */
async function guarded(t: TestContext) {
  const made = await stage(t, { cluster: RPC });
  const { page, link } = made;
  const user = new TestWallet();
  await user.install(page.context());
  await setLamports(RPC, user.address, 10e9);
  await setUsdc(RPC, user.address, 500e6);

  await page.goto(link);
  await press(page, "Choose a wallet");
  await press(page, "Test Wallet");
  await press(page, "Create vault");
  await answer(page, "Deposit", "200 USDC");
  await see(page, "$200.00");
  const inWallet = () => made.run(`balance ${user.address} --asset USDC`).amount;
  return { ...made, user, inWallet };
}

test("a browser wallet guards a vault on a validator", async (t) => {
  const { page, fuin, agentFromQuickStart, user } = await guarded(t);

  await issue(page, "bot");
  const bot = fuin("delegate", "show", "bot").agent;
  await see(page, `send 0.01 SOL to the agent: ${bot}`);
  await setLamports(RPC, bot, 0.01e9);
  const agent = await agentFromQuickStart();
  const pay = (amount_ui: string) =>
    agent("transfer-spl", { mint: "USDC", destination: user.address, amount_ui });
  assert.ok((await pay("5")).signature);
  await open(page, "Activity");
  await see(page, "Sent 5 USDC");

  await open(page, "Agents");
  user.once = () => Promise.reject(new Error("User rejected the request."));
  await press(page, "Pause bot");
  await see(page.getByRole("alert"), "User rejected the request.");
  assert.ok((await pay("1")).signature);
  await press(page, "Pause bot");
  await see(page, /^Paused$/);
  assert.equal((await pay("2")).error?.code, "DelegateInactive");

  // A model asks for a root. Its link opens in a new tab, with no token and every limit filled in.
  const predicate = { recipients: [user.address], dex: [], time_window_hours: 2 };
  const asked = { budget: "40 USD", expires_in_hours: 12, uses: 3, predicate, name: "proposed" };
  const proposal = await agent("sign-root-intent", asked);
  const tab = await page.context().newPage();
  await tab.goto(proposal.link);
  await see(tab, "an agent may have made it");
  await see(tab, `It can send only to: ${user.address}`);
  await press(tab, "Sign root intent");
  const address = await tab.locator(".card-head .mono").innerText();
  const signed = fuin("intent", "show", address);
  assert.partialDeepStrictEqual(signed, { budget: "40", max_uses: 3, levels_below: 7 });
  assert.partialDeepStrictEqual(signed.predicate, { recipients: [user.address] });
  assert.match(JSON.stringify(signed.predicate), /"dex":\[\].*"closes_at":"/);
});

test("a changed account, an expired blockhash and a lost reply each move money at most once", async (t) => {
  const { page, user, inWallet } = await guarded(t);
  const dialog = page.getByRole("dialog");

  user.once = () => user.switchTo(page, newAddress());
  await answer(page, "Withdraw", "10 USDC");
  await see(page.getByRole("alert"), "changed to another account, so nothing was sent");
  await see(page, "Create your first vault");
  assert.equal(inWallet(), "300");
  await user.switchTo(page, user.address);

  user.once = async () => {
    const height = async () => (await call(RPC, "getBlockHeight")) as number;
    const expired = (await height()) + BLOCKHASH_BLOCKS + 5;
    while ((await height()) < expired) await sleep(500);
  };
  await answer(page, "Withdraw", "10 USDC");
  await dialog.getByText(/expired/).waitFor({ timeout: 180_000 });
  assert.equal(inWallet(), "300");

  await loseReply(page, "submit");
  await press(dialog, "Withdraw");
  await see(dialog, "may or may not have happened");
  const signed = user.signed;
  await fill(page, { Amount: "10usdc" });
  await press(dialog, "Withdraw");
  await see(page, "An earlier try did this already");
  assert.deepEqual([inWallet(), user.signed], ["310", signed]);
});

test("a wallet signs as many transactions as a long list of recipients, or a ban, takes", async (t) => {
  const { page, run, user } = await guarded(t);
  const recipients = Array.from({ length: 60 }, newAddress);

  await open(page, "Issue");
  await page.getByText("More limits").click();
  await fill(page, { Agent: "payroll", "Only these recipients": recipients.join("\n") });
  user.once = async () => {
    user.once = () => Promise.reject(new Error("User rejected the request."));
  };
  await press(page, "Issue delegate");
  await see(page, "only part of its recipients");
  await see(page, "its reach in all");
  await press(page, "Issue delegate");
  await see(page, "Quick Start");

  assert.equal(run("vault show").live_intents, 1);
  const listed = JSON.stringify(run("intent show payroll").predicate);
  assert.deepEqual(
    recipients.filter((it) => !listed.includes(it)),
    [],
  );

  const { agent } = run("intent show payroll");
  await page.getByRole("link", { name: "See its page" }).click();
  await press(page, "Ban");
  await press(page, "Ban key");
  await see(page, "The key is banned");
  assert.partialDeepStrictEqual(run("vault show"), { live_intents: 0, banned: [agent] });
});
