// The makers' own servers for each way to pay on Solana, on loopback ports.

import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Mppx, solana } from "@solana/mpp/server";
import { x402Facilitator } from "@x402/core/facilitator";
import { SOLANA_DEVNET_CAIP2, SOLANA_MAINNET_CAIP2, toFacilitatorSvmSigner } from "@x402/svm";
import * as exactFacilitator from "@x402/svm/exact/facilitator";
import { ExactSvmScheme } from "@x402/svm/exact/server";
import * as uptoFacilitator from "@x402/svm/upto/facilitator";
import { UptoSvmScheme } from "@x402/svm/upto/server";
import { setSettlementOverrides } from "@x402/express";
import express from "express";
import { setLamports, setUsdc, USDC } from "../rpc.ts";
import { listen, openShop, PRICE, paywall } from "./seller.ts";
import type { Vault } from "./vault.ts";

export interface Seller {
  url: string;
  payTo: string;
}

/** The channel program pays rounding dust to this owner's account, which must exist. */
const TREASURY = "Cs2zdfUNonRdRGsiZUQQLdTxzxVvJZmgiX2mpLYKuEqP";

/** `@x402`'s `exact`. With `smartWallets`, its facilitator allows Fuin's program. */
export async function exact(vault: Vault, smartWallets = false, price = PRICE): Promise<Seller> {
  const [feePayer, { address: payTo }] = [await vault.wallet(), await vault.wallet()];
  // The facilitator knows only the public clusters' names.
  const network = SOLANA_DEVNET_CAIP2;
  const signer = toFacilitatorSvmSigner(feePayer, { defaultRpcUrl: vault.url });
  const facilitator = new x402Facilitator();
  if (smartWallets) {
    const { address } = JSON.parse(readFileSync("../../idl/fuin.json", "utf8"));
    const options = { enableSmartWalletVerification: true, smartWalletAllowedPrograms: [address] };
    facilitator.register(network, new exactFacilitator.ExactSvmScheme(signer, undefined, options));
  } else {
    exactFacilitator.registerExactSvmScheme(facilitator, { signer, networks: network });
  }
  const url = await openShop({
    facilitator,
    scheme: new ExactSvmScheme(),
    network,
    oldNetwork: "solana-devnet",
    asset: USDC,
    payTo,
    price,
    extra: { feePayer: feePayer.address },
  });
  return { url, payTo };
}

/** `@x402`'s `upto`, with a ceiling of twice what `/weather` then charges. */
export async function upto(vault: Vault): Promise<Seller> {
  const [feePayer, payee] = [await vault.wallet(), await vault.wallet()];
  await setUsdc(vault.url, TREASURY, 0);
  // The name decides whose treasury the facilitator expects.
  const network = SOLANA_MAINNET_CAIP2;
  const signer = toFacilitatorSvmSigner(feePayer, { defaultRpcUrl: vault.url });
  const price = { amount: `${2n * PRICE}`, asset: USDC };
  const app = await paywall(
    {
      facilitator: new x402Facilitator().register(
        network,
        new uptoFacilitator.UptoSvmScheme(signer),
      ),
      scheme: new UptoSvmScheme({ receiverAuthorizerSigner: payee, rpcUrl: vault.url }),
      network,
    },
    { "GET /weather": { accepts: { scheme: "upto", network, payTo: payee.address, price } } },
  );
  app.get("/weather", (_, response) => {
    setSettlementOverrides(response, { amount: `${PRICE}` });
    response.json({ sky: "clear" });
  });
  return { url: await listen(app), payTo: payee.address };
}

/** `@solana/mpp`'s `charge`. With `splitTo` the seller pays the fee, and that wallet gets a tenth. */
export async function charge(vault: Vault, splitTo?: string): Promise<Seller> {
  const { address: payTo } = await vault.wallet();
  const shared = splitTo && {
    signer: await vault.wallet(),
    splits: [{ recipient: splitTo, amount: `${PRICE / 10n}`, memo: "referral" }],
  };
  const terms = { recipient: payTo, currency: USDC, decimals: 6 };
  const method = solana.charge({ ...terms, ...shared, network: "localnet", rpcUrl: vault.url });
  const mppx = Mppx.create({ methods: [method], secretKey: randomBytes(32).toString("base64") });
  const gate = Mppx.toNodeListener(mppx.charge({ amount: `${PRICE}`, currency: USDC }));
  const app = express().get("/weather", async (request, response) => {
    if ((await gate(request, response)).status !== 402) response.json({ sky: "clear" });
  });
  return { url: await listen(app), payTo };
}

/** `solana-pay-kit`, as `pay_kit.py` serves it. It settles a session that has been idle that long. */
export async function payKit(
  vault: Vault,
  python: string,
  idleSeconds: number,
  price = PRICE,
): Promise<Seller> {
  const words = ["x402/pay_kit.py", vault.url, USDC, `${price}`, `${idleSeconds}`];
  const server = spawn(python, words, { env: {}, stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => server.kill());
  for await (const line of createInterface(server.stdout)) {
    const seller: Seller = JSON.parse(line);
    await setLamports(vault.url, seller.payTo, 1e9);
    for (const owner of [seller.payTo, TREASURY]) await setUsdc(vault.url, owner, 0);
    return seller;
  }
  throw new Error("pay_kit.py did not start");
}
