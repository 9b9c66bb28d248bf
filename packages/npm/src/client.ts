import { Connection } from "./connection.ts";
import { type Failure, FuinError } from "./error.ts";
import { type FetchOptions, Proxied } from "./fetch.ts";
import { type CallOptions, TOOLSETS, Tools } from "./generated.ts";
import { mcpServer, type Options } from "./options.ts";

interface ToolResult {
  content: { text?: string }[];
  structuredContent?: { error?: Failure };
  isError?: boolean;
}

/** One agent's connection to Fuin. Each tool is a method, and a refusal is a `FuinError`. */
export class Fuin extends Tools implements AsyncDisposable {
  readonly #connection: Connection;
  readonly #proxied: Proxied;

  private constructor(connection: Connection, proxied: Proxied) {
    super();
    this.#connection = connection;
    this.#proxied = proxied;
  }

  /** Starts `fuin mcp`, with every built-in toolset unless `tools` names others. */
  static async connect(options: Options & FetchOptions = {}): Promise<Fuin> {
    const { maxPerRequest, intent, ...shared } = options;
    const server = mcpServer({ ...shared, tools: shared.tools ?? TOOLSETS });
    return new Fuin(await Connection.open(server), new Proxied(shared, { maxPerRequest, intent }));
  }

  /** Calls a tool by its name, such as one that a mount or a catalogue adds. */
  async call<Reply = unknown>(
    name: string,
    args: object = {},
    options?: CallOptions,
  ): Promise<Reply> {
    const call = { name, arguments: args };
    const result = await this.#connection.request("tools/call", call, options?.signal);
    const { content, structuredContent, isError } = result as ToolResult;
    if (isError) {
      const message = content.map((block) => block.text ?? "").join("\n");
      const error = structuredContent?.error;
      throw new FuinError(error?.code ? error : { code: "ToolError", message });
    }
    return (structuredContent ?? { content }) as Reply;
  }

  /** A `fetch` that pays from the vault when an API answers 402. It can be passed around unbound. */
  readonly fetch = (input: string | URL | Request, init?: RequestInit): Promise<Response> =>
    this.#proxied.fetch(input, init);

  /** Waits for the calls that have begun, and stops the binary. An unread body is cut off. */
  async close(): Promise<void> {
    await Promise.all([this.#connection.close(), this.#proxied.close()]);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
