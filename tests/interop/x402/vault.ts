// A funded vault on the validator.

import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateKeyPairSigner, getBase58Decoder, type KeyPairSigner } from "@solana/kit";
import { call, setLamports, setUsdc, USDC } from "../rpc.ts";
import { Buyer } from "./buyer.ts";

/** What a vault starts with, in USDC's base units. */
export const DEPOSIT = 100_000_000n;

export class Vault {
  readonly buyer: Buyer;
  readonly url: string;
  address = "";

  private constructor(fuin: string, url: string) {
    this.buyer = new Buyer(fuin, { SOLANA_RPC_URL: url });
    this.url = url;
  }

  static async create(fuin: string, url: string): Promise<Vault> {
    const vault = new Vault(fuin, url);
    await setLamports(url, vault.#saveGuardian(), 1e9);
    const created = await vault.buyer.run("vault create --assets USDC --guardian guardian.json");
    vault.address = created.address ?? "";
    await setUsdc(url, vault.address, Number(DEPOSIT));
    return vault;
  }

  /** Makes a key with this name and an intent on these terms. Returns the key's address. */
  async grant(name: string, terms: string): Promise<string> {
    const { address = "" } = await this.buyer.run(`key new ${name}`);
    await setLamports(this.url, address, 1e9);
    const signed = "--expires 1h --guardian guardian.json --yes";
    await this.buyer.run(`delegate issue --agent ${name} ${terms} ${signed}`);
    return address;
  }

  /** A new key with some SOL, and a USDC account that holds `units`. */
  async wallet(units = 0): Promise<KeyPairSigner> {
    const key = await generateKeyPairSigner();
    await setLamports(this.url, key.address, 1e9);
    await setUsdc(this.url, key.address, units);
    return key;
  }

  /** In USDC's base units. */
  async held(owner: string): Promise<bigint> {
    const options = { encoding: "base64", commitment: "confirmed" };
    const found = await call(this.url, "getTokenAccountsByOwner", owner, { mint: USDC }, options);
    const [first] = (found as { value: { account: { data: string[] } }[] }).value;
    return first ? Buffer.from(first.account.data[0], "base64").readBigUInt64LE(64) : 0n;
  }

  async lamports(owner: string): Promise<number> {
    const found = await call(this.url, "getBalance", owner, { commitment: "confirmed" });
    return (found as { value: number }).value;
  }

  #saveGuardian(): string {
    const { d = "", x = "" } = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
    const [secret, address] = [Buffer.from(d, "base64url"), Buffer.from(x, "base64url")];
    const file = join(this.buyer.home, "guardian.json");
    writeFileSync(file, JSON.stringify([...secret, ...address]), { mode: 0o600 });
    return getBase58Decoder().decode(address);
  }
}
