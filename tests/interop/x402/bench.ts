// `bench.ts FUIN URL PYTHON`: times calls in a row through `fuin proxy`, and from a raw key.

import assert from "node:assert/strict";
import { ExactSvmScheme } from "@x402/svm/exact/client";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { setUsdc } from "../rpc.ts";
import { exact, payKit } from "./sellers.ts";
import { Vault } from "./vault.ts";

const CALLS = 200;
/** $0.001. */
const PRICE = 1_000n;

const [fuin, url, python] = process.argv.slice(2);
const vault = await Vault.create(fuin, url);
const [shop, kit] = [await exact(vault, false, PRICE), await payKit(vault, python, 300, PRICE)];

const key = await vault.wallet(CALLS * Number(PRICE));
const client = new x402Client().register("solana:*", new ExactSvmScheme(key, { rpcUrl: url }));
// By default it pays only in the mint that the network's name implies.
const rawFetch = wrapFetchWithPayment(fetch, client.setSpendControls(false));
const ways = [
  way("@x402/fetch, exact", key.address, () => rawFetch(`${shop.url}/weather`)),
  await throughProxy("exact", shop.url, "weather"),
  await throughProxy("session", kit.url, "sponsored-session"),
];

// The ways take turns, so that a change in the machine's load falls on each of them.
const TURN = 50;
for (let made = 0; made < CALLS; made += TURN) {
  for (const it of ways) {
    const [lamports, started] = [await vault.lamports(it.payer), performance.now()];
    for (let count = 0; count < TURN; count++) await it.call();
    it.seconds += (performance.now() - started) / 1_000;
    it.lamports += lamports - (await vault.lamports(it.payer));
  }
}
assert.equal(await vault.held(shop.payTo), 2n * BigInt(CALLS) * PRICE);
console.table(
  ways.map(({ name, seconds, lamports, times }) => ({
    name,
    seconds: seconds.toFixed(1),
    "of theirs": (seconds / ways[0].seconds).toFixed(3),
    "median ms": times.sort((a, b) => a - b)[CALLS / 2].toFixed(0),
    "payer's lamports": lamports,
  })),
);
process.exit();

function way(name: string, payer: string, request: () => Promise<Response>) {
  const times: number[] = [];
  const call = async (): Promise<void> => {
    const started = performance.now();
    assert.equal(await (await request()).text(), '{"sky":"clear"}', name);
    times.push(performance.now() - started);
  };
  return { name, payer, call, times, seconds: 0, lamports: 0 };
}

async function throughProxy(name: string, seller: string, path: string) {
  const agent = await vault.grant(name, "--budget 10USD --can pay");
  // The rent of the agent's token account is paid once, and is no fee.
  await setUsdc(url, agent, 0);
  const base = await vault.buyer.proxy(`${seller} --key ${name}`);
  return way(`fuin proxy, ${name}`, agent, () => fetch(`${base}/${path}`));
}
