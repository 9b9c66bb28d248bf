// `ways.ts FUIN URL PYTHON`: pays the makers' own servers in each other way, on the validator at URL.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { PRICE } from "./seller.ts";
import { charge, exact, payKit, upto } from "./sellers.ts";
import { DEPOSIT, Vault } from "./vault.ts";

const IDLE_SECONDS = 10;

const [fuin, url, python] = process.argv.slice(2);
const vault = await Vault.create(fuin, url);
const { buyer } = vault;
const agent = await vault.grant("bot", "--budget 10USD --can pay");

const kit = await payKit(vault, python, IDLE_SECONDS);
await buy(`${kit.url}/charge`);
assert.equal(await vault.held(kit.payTo), PRICE);
console.log("ok: solana-pay-kit takes a charge");
for (const path of ["session", "sponsored-session", "seller-signed-session"]) {
  for (let call = 0; call < 3; call++) await buy(`${kit.url}/${path}`);
}
console.log("ok: solana-pay-kit takes each kind of session");

const referrer = await vault.wallet();
const [plain, shared] = [await charge(vault), await charge(vault, referrer.address)];
for (const seller of [plain, shared]) await buy(`${seller.url}/weather`);
const takings = [plain.payTo, shared.payTo, referrer.address].map((it) => vault.held(it));
assert.deepEqual(await Promise.all(takings), [PRICE, (PRICE * 9n) / 10n, PRICE / 10n]);
console.log("ok: @solana/mpp takes a charge, and a sponsored one with a split");

const metered = await upto(vault);
for (let call = 0; call < 2; call++) await buy(`${metered.url}/weather`);
assert.equal(await vault.held(metered.payTo), 2n * PRICE);
console.log("ok: @x402 takes half of an upto ceiling");

const [strict, open] = [await exact(vault), await exact(vault, true)];
await vault.grant("bound", `--budget 1USD --can pay,transfer --to ${strict.payTo},${open.payTo}`);
for (const path of ["weather", "memo"]) {
  assert.equal((await buy(`${open.url}/${path}`, "bound")).payer, vault.address);
}
const refused = await buyer.attempt(`x402 pay ${strict.url}/weather --key bound`);
assert.equal(refused.error?.code, "PaymentRejected");
assert.deepEqual([await vault.held(open.payTo), await vault.held(strict.payTo)], [2n * PRICE, 0n]);
console.log("ok: @x402 takes a payment straight from the vault, if it allows Fuin");

const deadline = Date.now() + 6_000 * IDLE_SECONDS;
while ((await vault.held(kit.payTo)) < 10n * PRICE) {
  assert.ok(Date.now() < deadline, "the sessions were never settled");
  await setTimeout(500);
}
await buyer.run("x402 recover --key bot");
const left = await Promise.all([kit.payTo, agent, vault.address].map((it) => vault.held(it)));
assert.deepEqual(left, [10n * PRICE, 0n, DEPOSIT - 16n * PRICE]);
console.log("ok: the sellers settle what was used, and every refund returns to the vault");
process.exit();

async function buy(target: string, key = "bot"): Promise<{ payer: string }> {
  const { body, payment } = await buyer.run(`x402 pay ${target} --key ${key}`);
  assert.equal(body?.untrusted, '{"sky":"clear"}', target);
  assert.ok(payment, target);
  assert.deepEqual([payment.status, payment.amount], ["settled", "0.01"], target);
  return payment;
}
