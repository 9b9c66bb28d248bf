// The dashboard on a validator, signing in a wallet that registers through Wallet Standard's own code.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import anchor from "@anchor-lang/core";
import type { BrowserContext } from "playwright-core";
import { setLamports, setUsdc } from "../rpc.ts";
import { answer, issue, open, press, see, stage } from "./stage.ts";

const { Keypair, VersionedTransaction } = anchor.web3;
const RPC = process.env.SOLANA_RPC_URL ?? "";

/** The key stays outside the page, as an extension's does. */
async function install(context: BrowserContext) {
  const key = Keypair.generate();
  const user = { address: key.publicKey.toBase58(), refuses: false };
  await context.exposeFunction("signOutside", (bytes: number[]) => {
    if (user.refuses) throw new Error("User rejected the request.");
    const transaction = VersionedTransaction.deserialize(Uint8Array.from(bytes));
    transaction.sign([key]);
    return [...transaction.serialize()];
  });
  const library = new URL("register.js", import.meta.resolve("@wallet-standard/wallet"));
  await context.addInitScript(`{
    ${readFileSync(library, "utf8").replaceAll(/^export /gm, "")}
    const chains = ["solana:localnet"];
    const accounts = [{ address: "${user.address}", chains, features: ["solana:signTransaction"] }];
    registerWallet({
      version: "1.0.0", name: "Test Wallet", chains, accounts,
      icon: "data:image/svg+xml;base64," + btoa('<svg xmlns="http://www.w3.org/2000/svg"/>'),
      features: {
        "standard:connect": { version: "1.0.0", connect: async () => ({ accounts }) },
        "standard:events": { version: "1.0.0", on: () => () => {} },
        "solana:signTransaction": {
          version: "1.0.0", supportedTransactionVersions: ["legacy", 0],
          signTransaction: async ({ transaction }) =>
            [{ signedTransaction: Uint8Array.from(await signOutside([...transaction])) }],
        },
      },
    });
  }`);
  return user;
}

test("a browser wallet guards a vault on a validator", async (t) => {
  const { page, link, fuin, agentFromQuickStart } = await stage(t, RPC);
  const user = await install(page.context());
  await setLamports(RPC, user.address, 10e9);
  await setUsdc(RPC, user.address, 500e6);

  await page.goto(link);
  await press(page, "Choose a wallet");
  await press(page, "Test Wallet");
  await press(page, "Create vault");
  await answer(page, "Deposit", "200 USDC");
  await see(page, "$200.00");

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
  user.refuses = true;
  await press(page, "Pause bot");
  await see(page.getByRole("alert"), "User rejected the request.");
  assert.ok((await pay("1")).signature);
  user.refuses = false;
  await press(page, "Pause bot");
  await see(page, /^Paused$/);
  assert.equal((await pay("2")).error?.code, "DelegateInactive");

  // A model asks for a root. Its link opens in a new tab, with no token and every limit filled in.
  const predicate = { recipients: [user.address], dex: [], time_window_hours: 2 };
  const asked = { budget: "40 USD", expires_in_hours: 12, uses: 3, predicate, name: "proposed" };
  const proposal = await agent("sign-root-intent", asked);
  const tab = await page.context().newPage();
  await tab.goto(new URL(link).origin + new URL(proposal.link).hash);
  await see(tab, "an agent may have made it");
  await see(tab, `It can send only to: ${user.address}`);
  await press(tab, "Sign root intent");
  const address = await tab.locator(".card-head .mono").innerText();
  const signed = fuin("intent", "show", address);
  assert.partialDeepStrictEqual(signed, { budget: "40", max_uses: 3, levels_below: 7 });
  assert.partialDeepStrictEqual(signed.predicate, { recipients: [user.address] });
  assert.match(JSON.stringify(signed.predicate), /"dex":\[\].*"closes_at":"/);
});
