import { randomBytes } from "node:crypto";
import { type Failure, FuinError } from "./error.ts";
import { flags, type Options } from "./options.ts";
import { Server } from "./process.ts";

export interface FetchOptions {
  /** The most that `fetch` pays for one request, such as `"0.25USD"`. $0.10 by default. */
  maxPerRequest?: string;
  /** The intent that `fetch` pays from, when the key holds several. */
  intent?: string;
}

/** Sends requests through `fuin proxy`, which pays those that ask. */
export class Proxied {
  readonly #server: Server<{ baseUrl: string }>;
  readonly #pending = new Set<Promise<Response>>();
  /** As it was at first, since a program may make the paying one global. */
  static readonly #fetch = globalThis.fetch;

  constructor(options: Options, { intent, maxPerRequest: max }: FetchOptions) {
    const { key, writes } = options;
    this.#server = new Server(["proxy", ...flags({ key, writes, intent, max })], {
      ...options,
      env: { ...(options.env ?? process.env), FUIN_PROXY_TOKEN: randomBytes(24).toString("hex") },
    });
  }

  async fetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
    const response = this.#send(new Request(input, init));
    this.#pending.add(response);
    return response.finally(() => this.#pending.delete(response));
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#pending);
    await this.#server.close();
  }

  async #send(request: Request): Promise<Response> {
    const { method, headers, signal, url } = request;
    const body = request.body && (await request.arrayBuffer());
    const [{ baseUrl }, proxy] = await this.#server.running();
    // The proxy follows redirects itself, and checks where each leads.
    const redirect = "manual";
    const sent = { method, headers, body, signal, redirect } as const;
    const response = await Proxied.#fetch
      .call(globalThis, `${baseUrl}/${url}`, sent)
      .catch(async (error) => {
        if (!signal.aborted) await proxy.throwIfStopped();
        throw error;
      });
    if (response.headers.has("fuin-error")) {
      throw new FuinError(await failureOf(response));
    }
    // The response's own URL holds the proxy's token, which can spend.
    const { status, statusText } = response;
    // A server may send a status above those that the constructor takes.
    const head = { status: Math.min(status, 599), statusText, headers: response.headers };
    const own = { url: { value: url }, status: { value: status } };
    return Object.defineProperties(new Response(response.body, head), own);
  }
}

async function failureOf(response: Response): Promise<Failure> {
  const text = await response.text();
  const code = response.headers.get("fuin-error") ?? "";
  // The answer to a HEAD has no body.
  return text ? JSON.parse(text).error : { code, message: `Refused: ${code}.` };
}
