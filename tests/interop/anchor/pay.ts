// Anchor's TypeScript client, given only the IDL: a vault, a delegate, a payment and a refusal.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import anchor, { type Idl } from "@anchor-lang/core";
import BN from "bn.js";
import { setLamports } from "../rpc.ts";

const { Connection, Keypair, PublicKey } = anchor.web3;
type Signer = InstanceType<typeof Keypair>;

const url = process.argv[2];
const idl: Idl = JSON.parse(readFileSync("../../idl/fuin.json", "utf8"));
const connection = new Connection(url, "confirmed");
const program = new anchor.Program(idl, { connection });
const [guardian, agent, shop] = [Keypair.generate(), Keypair.generate(), Keypair.generate()];

function constant(name: string): string {
  const found = idl.constants?.find((it) => it.name === name);
  assert.ok(found, `the IDL has no ${name}`);
  return found.value;
}

/** Confirms by polling, where `rpc()` would open a WebSocket on a port that it guesses. */
async function send(call: ReturnType<(typeof program.methods)[string]>, signer: Signer) {
  const signature = await connection
    .sendTransaction(await call.transaction(), [signer])
    .catch((error: unknown) => {
      throw anchor.translateError(error, anchor.parseIdlErrors(idl));
    });
  for (let tries = 0; !(await connection.getSignatureStatus(signature)).value; tries++) {
    assert.ok(tries < 200, `${signature} was not confirmed`);
    await setTimeout(100);
  }
  return signature;
}

await setLamports(url, guardian.publicKey.toBase58(), 1e9);
await setLamports(url, agent.publicKey.toBase58(), 1e9);
const owner = { guardian: guardian.publicKey, payer: guardian.publicKey };
const noLimit = new BN(constant("NO_LIMIT"));
const zero = new BN(0);

const create = program.methods.createVault(zero).accounts(owner);
const { vault } = await create.pubkeys();
assert.ok(vault instanceof PublicKey);
await send(create, guardian);
await setLamports(url, vault.toBase58(), 5e9);

const priceAccount = new PublicKey("7UVimffxr9ow1uXYxsr4LHAcV58mLzhmwaeKvJ1pjLiE");
const id = Buffer.from("ef0d8b6fda2ceba41da15d4095d1da392a0d2f8ed0c6c7bc0f4cfac8c280b56d", "hex");
const mint = new PublicKey("So11111111111111111111111111111111111111112");
const settings = { feed: { id: [...id], maxAgeSeconds: 120 }, fixedPrice: null, dailyCap: noLimit };
const list = program.methods.setAsset(settings).accounts({ ...owner, vault, mint, priceAccount });
await send(list, guardian);

const unused = { priceAsset: 0, minPrice: zero, maxPrice: zero, opensAt: zero, closesAt: zero };
const noCap = { amount: noLimit, periodSeconds: Number(constant("PERIOD_DAY")) };
const lists = { exchanges: [], sellers: [], recipients: [shop.publicKey] };
const flags = Number(constant("FLAG_RECIPIENT"));
const terms = {
  budget: new BN(100e6),
  perAction: noLimit,
  caps: [noCap, noCap],
  maxUses: noLimit,
  approveAbove: noLimit,
  approveAboveDaily: noLimit,
  maxLoss: zero,
  expiresAt: new BN(Math.floor(Date.now() / 1000) + 3600),
  permissions: Number(constant("CAN_TRANSFER")),
  levelsBelow: 0,
  predicate: { flags, maxSlippageBps: 0, assets: 0, ...lists, ...unused },
};
const grant = { name: "bot", unit: Number(constant("UNIT_USD")), terms };
const issue = program.methods
  .issueDelegate(zero, grant)
  .accounts({ ...owner, vault, agent: agent.publicKey });
const { intent } = await issue.pubkeys();
assert.ok(intent instanceof PublicKey);
await send(issue, guardian);

const spender = { agent: agent.publicKey, vault, intent, approval: program.programId };
const pay = (lamports: number) =>
  program.methods
    .executeTransfer(new BN(lamports), [...randomBytes(16)])
    .accounts({ spender, recipient: shop.publicKey })
    .remainingAccounts([{ pubkey: priceAccount, isSigner: false, isWritable: false }]);

const signature = await send(pay(0.6e9), agent);
const tooMuch = idl.errors?.find((error) => error.name === "IntentBudgetExceeded");
await assert.rejects(send(pay(0.5e9), agent), (error: unknown) => {
  if (error instanceof anchor.AnchorError) return error.error.errorCode.number === tooMuch?.code;
  return error instanceof anchor.ProgramError && error.code === tooMuch?.code;
});
assert.equal(await connection.getBalance(shop.publicKey), 0.6e9);

const account = await connection.getAccountInfo(intent);
assert.ok(account);
const decoded = program.coder.accounts.decode("intent", account.data);
assert.equal(decoded.spent.toNumber(), 60e6);
assert.deepEqual(decoded.recipients.map(String), [String(shop.publicKey)]);

const paid = await connection.getTransaction(signature, { maxSupportedTransactionVersion: 0 });
const parser = new anchor.EventParser(program.programId, program.coder);
const [spent] = parser.parseLogs(paid?.meta?.logMessages ?? []);
assert.deepEqual([spent.name, spent.data.value.toNumber()], ["spent", 60e6]);
console.log("Anchor's TypeScript client: passed");
