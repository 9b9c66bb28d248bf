import { setImmediate } from "node:timers/promises";
import { type Failure, FuinError } from "./error.ts";
import { VERSION } from "./generated.ts";
import type { Command } from "./options.ts";
import { CLOSED, Process } from "./process.ts";

interface Message {
  id?: number | null;
  method?: string;
  result?: unknown;
  error?: { code: number; message: string };
}

/** JSON-RPC's invalid params, with which MCP answers a call to a tool that is not loaded. */
const UNKNOWN_TOOL = -32602;

/** JSON-RPC with `fuin mcp`. Requests may overlap, and an idle connection lets Node exit. */
export class Connection {
  readonly #process: Process<Message>;
  readonly #waiting = new Map<number, PromiseSettlers>();
  #lastId = 0;
  #ended: Failure | undefined;

  private constructor(command: Command) {
    this.#process = new Process(command, (message) => this.#receive(message));
    this.#process.ended.then((cause) => {
      this.#ended ??= cause;
      for (const { reject } of this.#waiting.values()) reject(new FuinError(cause));
    });
  }

  static async open(command: Command): Promise<Connection> {
    const connection = new Connection(command);
    const clientInfo = { name: "fuin-typescript", version: VERSION };
    await connection.request("initialize", {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo,
    });
    connection.#send({ method: "notifications/initialized" });
    return connection;
  }

  async request(method: string, params: object, signal?: AbortSignal): Promise<unknown> {
    signal?.throwIfAborted();
    if (this.#ended) throw new FuinError(this.#ended);
    const id = ++this.#lastId;
    this.#send({ id, method, params });
    const cancel = async () => {
      // A reply that is in the pipe is still returned: two turns of the event loop have a read
      // between them.
      await setImmediate();
      await setImmediate();
      if (!this.#waiting.has(id)) return;
      // The server then knows that the outcome was not delivered, and keeps it for a retry.
      const params = { requestId: id, _meta: { "fuin/unread": true } };
      this.#send({ method: "notifications/cancelled", params });
      this.#waiting.get(id)?.reject(signal?.reason);
    };
    signal?.addEventListener("abort", cancel);
    this.#process.hold(true);
    try {
      return await new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#waiting.delete(id);
      if (!this.#ended) this.#process.hold(this.#waiting.size > 0);
    }
  }

  close(): Promise<void> {
    this.#ended ??= CLOSED;
    return this.#process.close();
  }

  #send(message: object): void {
    this.#process.write(JSON.stringify({ jsonrpc: "2.0", ...message }, exact));
  }

  #receive({ id, method, result, error }: Message): void {
    const waiting = id && !method ? this.#waiting.get(id) : undefined;
    // From here on its caller gets this reply, so it is too late to cancel.
    if (id && waiting) this.#waiting.delete(id);
    if (!error) {
      waiting?.resolve(result);
      return;
    }
    const code = error.code === UNKNOWN_TOOL ? "UnknownTool" : "InvalidRequest";
    waiting?.reject(new FuinError({ code, message: error.message }));
  }
}

interface PromiseSettlers {
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** JSON would write NaN as null, which leaves a limit out. As text, Fuin refuses it by name. */
function exact(_name: string, value: unknown): unknown {
  const isUnwritable =
    typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
  return isUnwritable ? String(value) : value;
}
