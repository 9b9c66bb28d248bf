// A scripted browser wallet, which registers through Wallet Standard's own code.

import { createPrivateKey, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import anchor from "@anchor-lang/core";
import type { BrowserContext, Page } from "playwright-core";

const { Keypair, VersionedTransaction } = anchor.web3;

export function newAddress(): string {
  return Keypair.generate().publicKey.toBase58();
}

/** The key stays outside the page, as an extension's does. */
export class TestWallet {
  readonly #key = Keypair.generate();
  readonly address = this.#key.publicKey.toBase58();
  /** How many transactions it has signed. */
  signed = 0;
  /** What happens while the next transaction waits to be signed. */
  once?: () => Promise<unknown>;

  async install(context: BrowserContext): Promise<void> {
    await context.exposeFunction("signOutside", (bytes: number[]) => this.#signTransaction(bytes));
    await context.exposeFunction("signTextOutside", (bytes: number[]) => this.signMessage(bytes));
    const library = new URL("register.js", import.meta.resolve("@wallet-standard/wallet"));
    await context.addInitScript(`{
      ${readFileSync(library, "utf8").replaceAll(/^export /gm, "")}
      const chains = ["solana:localnet"];
      const accounts = [{ address: "${this.address}", chains, features: [] }];
      const listeners = new Set();
      globalThis.switchAccount = (address) => {
        accounts[0] = { ...accounts[0], address };
        for (const listener of [...listeners]) listener({ accounts });
      };
      const on = (_, listener) => (listeners.add(listener), () => listeners.delete(listener));
      registerWallet({
        version: "1.0.0", name: "Test Wallet", chains, accounts,
        icon: "data:image/svg+xml;base64," + btoa('<svg xmlns="http://www.w3.org/2000/svg"/>'),
        features: {
          "standard:connect": { version: "1.0.0", connect: async () => ({ accounts }) },
          "standard:events": { version: "1.0.0", on },
          "solana:signMessage": {
            version: "1.0.0",
            signMessage: async ({ message }) =>
              [{ signedMessage: message, signature: Uint8Array.from(await signTextOutside([...message])) }],
          },
          "solana:signTransaction": {
            version: "1.0.0", supportedTransactionVersions: ["legacy", 0],
            signTransaction: async ({ transaction }) =>
              [{ signedTransaction: Uint8Array.from(await signOutside([...transaction])) }],
          },
        },
      });
    }`);
  }

  /** Shows another account. Whatever it signs is still signed by its own key. */
  switchTo(page: Page, address: string): Promise<void> {
    return page.evaluate(`switchAccount("${address}")`);
  }

  signMessage(bytes: Iterable<number>): number[] {
    const part = (start: number) =>
      Buffer.from(this.#key.secretKey.slice(start, start + 32)).toString("base64url");
    const key = { kty: "OKP", crv: "Ed25519", d: part(0), x: part(32) };
    return [...sign(null, Uint8Array.from(bytes), createPrivateKey({ key, format: "jwk" }))];
  }

  async #signTransaction(bytes: number[]): Promise<number[]> {
    const meanwhile = this.once;
    this.once = undefined;
    await meanwhile?.();
    const transaction = VersionedTransaction.deserialize(Uint8Array.from(bytes));
    transaction.sign([this.#key]);
    this.signed++;
    return [...transaction.serialize()];
  }
}
