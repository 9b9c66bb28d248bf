// The `fuin` binary as a buyer, and the purchases that must work on every chain.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { PRICE } from "./seller.ts";

export interface Reply {
  address?: string;
  returned?: unknown[];
  status?: number;
  duplicate?: boolean;
  body?: { untrusted: string };
  payment?: { status: string; amount: string; payer: string; transaction?: string };
  base?: { address: string; usdc?: string };
  error?: { code: string; message: string };
}

export class Buyer {
  readonly home = mkdtempSync(join(tmpdir(), "fuin-x402-"));
  readonly #binary: string;
  readonly #environment: Record<string, string>;

  constructor(binary: string, environment: Record<string, string>) {
    this.#binary = binary;
    this.#environment = { ...environment, FUIN_HOME: this.home };
    const settings = '[x402]\nallow_hosts = ["127.0.0.1"]\nseller_signed_vouchers = true\n';
    writeFileSync(join(this.home, "config.toml"), settings);
    process.on("exit", () => rmSync(this.home, { recursive: true }));
  }

  /** The seller runs in this process, so the command must not block it. */
  attempt(line: string): Promise<Reply> {
    const words = ["--json", ...line.split(" ")];
    const options = { env: this.#environment, cwd: this.home };
    return new Promise<string>((resolve) =>
      execFile(this.#binary, words, options, (_, stdout) => resolve(stdout)),
    ).then(JSON.parse);
  }

  /** Starts `fuin proxy`, and returns its base URL. */
  async proxy(line: string): Promise<string> {
    const words = ["proxy", "--port", "0", ...line.split(" ")];
    const proxy = spawn(this.#binary, words, { env: this.#environment, cwd: this.home });
    process.on("exit", () => proxy.kill());
    for await (const printed of createInterface(proxy.stdout)) {
      if (printed.trim().startsWith("http://")) return printed.trim();
    }
    throw new Error("the proxy did not start");
  }

  async run(line: string): Promise<Reply> {
    const reply = await this.attempt(line);
    assert.equal(reply.error, undefined, `fuin ${line}: ${reply.error?.message}`);
    return reply;
  }
}

/** Buys five things. `takings` reads the payee's balance from the chain. */
export async function buyEverything(
  buyer: Buyer,
  shop: string,
  flags: string,
  takings: () => Promise<bigint>,
): Promise<void> {
  let sales = 0n;
  const pay = (what: string) => buyer.run(`x402 pay ${shop}${what} ${flags}`);
  const expectSales = async (more: bigint, what: string) => {
    sales += more;
    assert.equal(await takings(), sales * PRICE, what);
    console.log(`ok: ${what}`);
  };

  const keyed = "/weather --idempotency-key first";
  for (const what of [keyed, "/v1", "/memo", '/upfront --body {"sky":"clear"}']) {
    const reply = await pay(what);
    assert.equal(reply.body?.untrusted, '{"sky":"clear"}');
    assert.equal(reply.payment?.status, "settled");
    assert.ok(reply.payment?.transaction);
    await expectSales(1n, `${what} is paid for`);
  }

  assert.equal((await pay(keyed)).duplicate, true);
  await expectSales(0n, "a call repeated with its key pays nothing");

  const dear = await buyer.attempt(`x402 pay ${shop}/weather --again --max 0.005USD ${flags}`);
  assert.equal(dear.error?.code, "PriceAboveMax");
  await expectSales(0n, "a price over the maximum is refused");

  assert.equal((await pay("/flaky")).status, 500);
  await expectSales(0n, "a failed handler charges nothing");
  assert.equal((await pay("/flaky")).status, 200);
  await expectSales(1n, "its retry pays once");
}
