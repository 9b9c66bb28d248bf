// `solana.ts FUIN URL`: pays the official seller from a vault on the validator at URL.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { buyEverything } from "./buyer.ts";
import { PRICE } from "./seller.ts";
import { exact } from "./sellers.ts";
import { DEPOSIT, Vault } from "./vault.ts";

const [fuin, url] = process.argv.slice(2);
const vault = await Vault.create(fuin, url);
const { buyer } = vault;
const agent = await vault.grant("bot", "--budget 0.07USD --can pay");
const { url: shop, payTo } = await exact(vault);

assert.equal((await buyer.run(`x402 pay ${shop}/broken --key bot`)).status, 500);
assert.deepEqual((await buyer.run("x402 recover --key bot")).returned, []);

await buyEverything(buyer, shop, "--key bot", () => vault.held(payTo));
const sixth = await buyer.attempt(`x402 pay ${shop}/weather --key bot --again`);
assert.equal(sixth.error?.code, "IntentBudgetExceeded");
console.log("ok: the program refuses a payment past the budget");

const deadline = Date.now() + 180_000;
while (!(await buyer.run("x402 recover --key bot")).returned?.length) {
  assert.ok(Date.now() < deadline, "the payment for /broken never lapsed");
  await setTimeout(2_000);
}
assert.deepEqual(
  [await vault.held(vault.address), await vault.held(agent)],
  [DEPOSIT - 5n * PRICE, 0n],
);
console.log("ok: a draw that was never collected goes back once its blockhash has run out");
process.exit();
