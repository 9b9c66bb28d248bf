import { rmSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { binaryPath } from "./binary.ts";
import { Fuin } from "./client.ts";
import { flags, type Options } from "./options.ts";
import { run, Server } from "./process.ts";

/** Settings that would point a test at the user's own cluster, keys or ceilings. */
const PERSONAL = /^(FUIN_.*|SOLANA_RPC_URL|BASE_RPC_URL|DELEGATE_PRIVATE_KEY)$/i;

/** The folders of the sandboxes that are open, to delete if the program ends first. */
const open = new Set<string>();

function deleteOpen(): void {
  for (const home of open) rmSync(home, { recursive: true, force: true, maxRetries: 3 });
}

/** The commonest flags of `fuin intent sign`. For the others, use `Sandbox.run`. */
export interface Limits {
  /** Such as `"100USD"`. */
  budget: string;
  perAction?: string;
  perDay?: string;
  perWeek?: string;
  perMonth?: string;
  approveAbove?: string;
  maxLoss?: string;
  /** `"7d"` by default. */
  expires?: string;
  /** `transfer`, `swap` and `pay` by default. */
  can?: readonly ("transfer" | "swap" | "trade" | "lp" | "pay")[];
}

/** A throwaway chain that runs the real bytecode, with a vault of 100 SOL and 10,000 USDC. */
export class Sandbox implements AsyncDisposable {
  /** Its folder, which `close` deletes. */
  readonly home: string;
  /** Private, so that logging a sandbox does not print the environment. */
  readonly #options: Options;
  readonly #shop: Server<{ url: string }>;
  readonly #agents: Fuin[] = [];
  readonly #wallets = new Map<string, string>();

  private constructor(home: string) {
    const env = Object.entries(process.env).filter(([name]) => !PERSONAL.test(name));
    this.home = home;
    this.#options = { home, env: Object.fromEntries(env) };
    this.#shop = new Server(["x402", "shop"], this.options);
    if (open.size === 0) process.on("exit", deleteOpen);
    open.add(home);
  }

  static async create(): Promise<Sandbox> {
    binaryPath(); // Fails before there is a folder to delete.
    const sandbox = new Sandbox(await mkdtemp(join(tmpdir(), "fuin-")));
    try {
      await sandbox.run("init");
      return sandbox;
    } catch (error) {
      await sandbox.close();
      throw error;
    }
  }

  /** Points a client or `mcpServer` at this sandbox: `{ ...sandbox.options, key: "bot" }`. */
  get options(): Options {
    return this.#options;
  }

  /** Runs a command as the guardian, such as `run("sandbox", "warp", "1d")`. */
  run<Reply = Record<string, unknown>>(...args: string[]): Promise<Reply> {
    return run(args, this.options);
  }

  /** The address of a named key, which is made on first use. */
  async wallet(name: string): Promise<string> {
    const address =
      this.#wallets.get(name) ?? (await this.run<{ address: string }>("key", "new", name)).address;
    this.#wallets.set(name, address);
    return address;
  }

  /** Makes a key with these limits, which may hand narrower ones down, and connects as it. */
  async agent(name: string, limits: Limits): Promise<Fuin> {
    await this.wallet(name);
    const { expires = "7d", can = ["transfer", "swap", "pay"] } = limits;
    await this.run("intent", "sign", ...flags({ ...limits, agent: name, expires, can }));
    const agent = await Fuin.connect({ ...this.options, key: name });
    this.#agents.push(agent);
    return agent;
  }

  /** What an address or a named key holds, in whole tokens. */
  async balance(owner: string, asset: string): Promise<string> {
    return (await this.run<{ amount: string }>("balance", owner, ...flags({ asset }))).amount;
  }

  /** The URL of a sample API that sells `/weather` and `/forecast`. */
  async shop(): Promise<string> {
    const [{ url }] = await this.#shop.running();
    return url;
  }

  async close(): Promise<void> {
    await Promise.all(this.#agents.map((agent) => agent.close()));
    await this.#shop.close();
    await rm(this.home, { recursive: true, force: true });
    open.delete(this.home);
    if (open.size === 0) process.off("exit", deleteOpen);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
