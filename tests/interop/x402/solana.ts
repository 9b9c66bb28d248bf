// `solana.ts FUIN URL`: pays the official seller from a vault on the validator at URL.

import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { generateKeyPairSigner, getBase58Decoder } from "@solana/kit";
import { x402Facilitator } from "@x402/core/facilitator";
import { SOLANA_DEVNET_CAIP2, toFacilitatorSvmSigner } from "@x402/svm";
import { registerExactSvmScheme } from "@x402/svm/exact/facilitator";
import { ExactSvmScheme } from "@x402/svm/exact/server";
import { call, setLamports, setUsdc, USDC } from "../rpc.ts";
import { Buyer, buyEverything } from "./buyer.ts";
import { openShop, PRICE } from "./seller.ts";

const [fuin, url] = process.argv.slice(2);
const buyer = new Buyer(fuin, { SOLANA_RPC_URL: url });
const [feePayer, payee] = [await generateKeyPairSigner(), await generateKeyPairSigner()];

const guardian = saveGuardian("guardian.json");
const { address: agent = "" } = await buyer.run("key new bot");
for (const address of [guardian, agent, feePayer.address]) {
  await setLamports(url, address, 1e9);
}
const { address: vault = "" } = await buyer.run(
  "vault create --assets USDC --guardian guardian.json",
);
await setUsdc(url, vault, 1_000_000);
await setUsdc(url, payee.address, 0);
const grant = "--agent bot --budget 0.07USD --expires 1h --can pay";
await buyer.run(`delegate issue ${grant} --guardian guardian.json --yes`);

// The facilitator knows only the public clusters' names.
const network = SOLANA_DEVNET_CAIP2;
const signer = toFacilitatorSvmSigner(feePayer, { defaultRpcUrl: url });
const shop = await openShop({
  facilitator: registerExactSvmScheme(new x402Facilitator(), { signer, networks: network }),
  scheme: new ExactSvmScheme(),
  network,
  oldNetwork: "solana-devnet",
  asset: USDC,
  payTo: payee.address,
  extra: { feePayer: feePayer.address },
});

assert.equal((await buyer.run(`x402 pay ${shop}/broken --key bot`)).status, 500);
assert.deepEqual((await buyer.run("x402 recover --key bot")).returned, []);

await buyEverything(buyer, shop, "--key bot", () => held(payee.address));
const sixth = await buyer.attempt(`x402 pay ${shop}/weather --key bot --again`);
assert.equal(sixth.error?.code, "IntentBudgetExceeded");
console.log("ok: the program refuses a payment past the budget");

const deadline = Date.now() + 180_000;
while (!(await buyer.run("x402 recover --key bot")).returned?.length) {
  assert.ok(Date.now() < deadline, "the payment for /broken never lapsed");
  await setTimeout(2_000);
}
assert.deepEqual([await held(vault), await held(agent)], [1_000_000n - 5n * PRICE, 0n]);
console.log("ok: a draw that was never collected goes back once its blockhash has run out");
process.exit();

function saveGuardian(file: string): string {
  const { d = "", x = "" } = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
  const [secret, address] = [Buffer.from(d, "base64url"), Buffer.from(x, "base64url")];
  writeFileSync(join(buyer.home, file), JSON.stringify([...secret, ...address]), { mode: 0o600 });
  return getBase58Decoder().decode(address);
}

async function held(owner: string): Promise<bigint> {
  const options = { encoding: "base64", commitment: "confirmed" };
  const found = await call(url, "getTokenAccountsByOwner", owner, { mint: USDC }, options);
  const [{ account }] = (found as { value: { account: { data: string[] } }[] }).value;
  return Buffer.from(account.data[0], "base64").readBigUInt64LE(64);
}
