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

export function command(args: readonly string[], options: Options): Command {
  const { home, url, vault, env = process.env } = options;
  // An RPC URL may hold an API key, and other users can read a process's arguments.
  const variables = [...Object.entries(env), ["FUIN_HOME", home], ["SOLANA_RPC_URL", url]];
  return {
    command: binaryPath(),
    args: [...flags({ vault }), ...args],
    env: Object.fromEntries(variables.filter(([, value]) => value !== undefined)),
  };
}

/** `{ perDay: "5USD" }` as `--per-day=5USD`. A list is joined with commas. */
export function flags(values: object): string[] {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return given.map(([name, value]) => `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}=${value}`);
}
