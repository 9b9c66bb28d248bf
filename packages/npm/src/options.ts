import { binaryPath } from "./binary.ts";

/** Which agent to act as, and where. What is left out is as on the command line. */
export interface Options {
  /** A key's name or a keypair file. By default `DELEGATE_PRIVATE_KEY`, or else only reads work. */
  key?: string;
  /** The folder of keys and state, in place of `FUIN_HOME`. */
  home?: string;
  /** `sandbox`, `devnet`, `mainnet`, `localhost` or an RPC URL. */
  url?: string;
  /** The vault to use, when the key has grants in several. */
  vault?: string;
  /** `vault` by default. `all` adds what signs outside a vault. */
  writes?: "none" | "vault" | "all";
  /** The toolsets to load. */
  tools?: readonly string[];
  /** The binary's whole environment, in place of this process's. */
  env?: Readonly<Record<string, string | undefined>>;
}

/** How to start a process, in the shape that MCP clients take for a stdio server. */
export interface Command {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** The command that serves Fuin's tools, to give to an agent framework. */
export function mcpServer(options: Options = {}): Command {
  const { key, writes, tools } = options;
  return command(["mcp", ...flags({ key, writes, tools })], options);
}

const OPTIONS = ["key", "home", "url", "vault", "writes", "tools", "env"];

export function command(args: readonly string[], options: Options): Command {
  // A misspelt `writes` or `url` must not be dropped in silence, and types miss one that is spread.
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown)
    throw new TypeError(`"${unknown}" is not an option. They are: ${OPTIONS.join(", ")}.`);
  const { home, url, vault } = options;
  const env = options.env ?? process.env;
  // An RPC URL may hold an API key, and other users can read a process's arguments.
  const variables = [...Object.entries(env), ["FUIN_HOME", home], ["SOLANA_RPC_URL", url]];
  return {
    command: binaryPath(),
    args: [...flags({ vault }), ...args],
    env: Object.fromEntries(variables.filter(isGiven)),
  };
}

/** `{ perDay: "5USD" }` as `--per-day=5USD`. A list is joined with commas. */
export function flags(values: object): string[] {
  const given = Object.entries(values).filter(isGiven);
  return given.map(([name, value]) => `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}=${value}`);
}

function isGiven([, value]: unknown[]): boolean {
  return value !== undefined && value !== null;
}
