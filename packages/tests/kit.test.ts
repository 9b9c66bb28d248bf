// The generated builders and decoders, against the programs' bytecode.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as fuin from "@fuin/kit";
import * as dtf from "@fuin/kit/dtf";
import * as kit from "@solana/kit";
import { FailedTransactionMetadata, LiteSVM } from "litesvm";

const SOL = kit.address("So11111111111111111111111111111111111111112");
const { NO_LIMIT } = fuin;

function terms(budget: bigint, levelsBelow: number): fuin.TermsArgs {
  const noCap = { amount: NO_LIMIT, periodSeconds: fuin.PERIOD_DAY };
  const lists = { exchanges: [], sellers: [], recipients: [] };
  const unused = { priceAsset: 0, minPrice: 0, maxPrice: 0, opensAt: 0, closesAt: 0 };
  return {
    budget,
    perAction: NO_LIMIT,
    caps: [noCap, noCap],
    maxUses: NO_LIMIT,
    approveAbove: NO_LIMIT,
    approveAboveDaily: NO_LIMIT,
    maxLoss: 0,
    expiresAt: 4_000_000_000,
    permissions: fuin.CAN_TRANSFER,
    levelsBelow,
    predicate: { flags: 0, maxSlippageBps: 0, assets: 0, ...lists, ...unused },
  };
}

/** Returns the failure's text, if it fails. */
async function send(svm: LiteSVM, payer: kit.TransactionSigner, instruction: kit.Instruction) {
  const message = kit.pipe(
    kit.createTransactionMessage({ version: 0 }),
    (it) => kit.setTransactionMessageFeePayerSigner(payer, it),
    (it) => svm.setTransactionMessageLifetimeUsingLatestBlockhash(it),
    (it) => kit.appendTransactionMessageInstruction(instruction, it),
  );
  const result = svm.sendTransaction(await kit.signTransactionMessageWithSigners(message));
  return result instanceof FailedTransactionMetadata ? result.toString() : undefined;
}

test("a sub-agent pays and is refused", async () => {
  const signers = await Promise.all(Array.from({ length: 4 }, () => kit.generateKeyPairSigner()));
  const [guardian, boss, worker, shop] = signers;
  const svm = new LiteSVM().withNativeMints();
  svm.addProgramFromFile(fuin.FUIN_PROGRAM_ADDRESS, "../clients/sandbox/programs/fuin.so");
  const [vault] = await fuin.findVaultPda({ guardian: guardian.address, nonce: 0 });
  for (const { address } of [guardian, boss]) svm.airdrop(address, kit.lamports(10n ** 10n));

  const succeed = async (instruction: kit.Instruction) =>
    assert.ifError(await send(svm, guardian, instruction));

  const owner = { guardian, payer: guardian, nonce: 0 };
  await succeed(await fuin.getCreateVaultInstructionAsync(owner));
  svm.airdrop(vault, kit.lamports(10n ** 10n));
  const asset = { vault, mint: SOL, feed: null, fixedPrice: 100_000_000, dailyCap: NO_LIMIT };
  await succeed(fuin.getSetAssetInstruction({ ...owner, ...asset }));

  const seeds = { guardian: guardian.address, nonce: 0 };
  const [root] = await fuin.findIntentPda({ ...seeds, agent: boss.address });
  const [child] = await fuin.findIntentPda({ ...seeds, agent: worker.address });
  const grant = { name: "boss", unit: fuin.UNIT_USD, terms: terms(500_000_000n, 1) };
  const signed = { ...owner, grant, vault, agent: boss.address };
  await succeed(await fuin.getSignRootIntentInstructionAsync(signed));
  const parent = { agent: boss, payer: boss, vault, guardian: guardian.address, parent: root };
  const narrower = {
    child,
    childAgent: worker.address,
    name: "worker",
    terms: terms(100_000_000n, 0),
  };
  await succeed(fuin.getDeriveChildIntentInstruction({ ...parent, ...narrower, nonce: 0 }));

  function pay(amount: bigint): kit.Instruction {
    const requestId = crypto.getRandomValues(new Uint8Array(16));
    const payment = {
      agent: worker,
      vault,
      intent: child,
      recipient: shop.address,
      amount,
      requestId,
    };
    const instruction = fuin.getExecuteTransferInstruction(payment);
    return fuin.withRemainingAccounts(instruction, { ancestors: [root] });
  }
  await succeed(pay(600_000_000n));
  const refused = await send(svm, guardian, pay(500_000_000n));

  assert.match(refused ?? "", new RegExp(`Custom\\(${fuin.FUIN_ERROR__INTENT_BUDGET_EXCEEDED}\\)`));
  assert.equal(svm.getBalance(shop.address), 600_000_000n);
  const [intent, held] = [
    fuin.decodeIntent(svm.getAccount(root)),
    fuin.decodeVault(svm.getAccount(vault)),
  ];
  assert.ok(intent.exists && held.exists);
  assert.deepEqual([intent.data.agent, intent.data.spent], [boss.address, 60_000_000n]);
  assert.deepEqual([held.data.guardian, held.data.assets[0].mint], [guardian.address, SOL]);
});

test("a builder derives addresses from the program id that it is given", async () => {
  const guardian = await kit.generateKeyPairSigner();
  const config = { programAddress: (await kit.generateKeyPairSigner()).address };

  const create = await fuin.getCreateVaultInstructionAsync(
    { guardian, payer: guardian, nonce: 0 },
    config,
  );

  const [vault] = await fuin.findVaultPda({ guardian: guardian.address, nonce: 0 }, config);
  assert.equal(create.accounts[2].address, vault);
});

test("the basket program reads a factory as it is encoded, and writes one that decodes", async () => {
  const [admin, programAddress] = [await kit.generateKeyPairSigner(), dtf.DTF_PROGRAM_ADDRESS];
  const svm = new LiteSVM();
  svm.addProgramFromFile(programAddress, "../clients/sandbox/programs/dtf.so");
  const lamports = kit.lamports(10n ** 9n);
  svm.airdrop(admin.address, lamports);
  const [address, bump] = await dtf.findFactoryPda();
  const before = { admin: admin.address, treasury: admin.address, creationFee: 0n };
  const factory = { version: 2, bump, terms: before, assets: [], feedChanges: [] };
  const data = new Uint8Array(dtf.getFactoryEncoder().encode(factory));
  svm.setAccount({
    address,
    data,
    lamports,
    programAddress,
    executable: false,
    space: BigInt(data.length),
  });

  const terms = { ...before, creationFee: 7n };
  assert.ifError(
    await send(svm, admin, await dtf.getUpdateFactoryInstructionAsync({ admin, terms })),
  );

  const written = dtf.decodeFactory(svm.getAccount(address));
  assert.deepEqual(written.exists && written.data.terms, terms);
});
