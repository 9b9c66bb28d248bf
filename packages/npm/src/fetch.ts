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
  /** As it was at first, since a program may make the paying one global. */
  static readonly #fetch = globalThis.fetch;

  constructor(options: Options & FetchOptions) {
    const { key, writes, intent, maxPerRequest: max, env = process.env } = options;
    this.#server = new Server(["proxy", ...flags({ key, writes, intent, max })], {
      ...options,
      env: { ...env, FUIN_PROXY_TOKEN: randomBytes(24).toString("hex") },
    });
  }

  async fetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
    const request = new Request(input, init);
    const { method, headers, signal, url } = request;
    const { baseUrl } = await this.#server.address();
    const body = request.body && (await request.arrayBuffer());
    // The proxy follows redirects itself, and checks where each leads.
    const redirect = "manual";
    const sent = { method, headers, body, signal, redirect } as const;
    const response = await Proxied.#fetch.call(globalThis, `${baseUrl}/${url}`, sent);
    if (response.headers.has("fuin-error")) {
      throw new FuinError(await failureOf(response));
    }
    // The response's own URL holds the proxy's token, which can spend.
    const answer = new Response(response.body, response);
    return Object.defineProperty(answer, "url", { value: url });
  }

  close(): Promise<void> {
    return this.#server.close();
  }
}

async function failureOf(response: Response): Promise<Failure> {
  const text = await response.text();
  const code = response.headers.get("fuin-error") ?? "";
  // The answer to a HEAD has no body.
  return text ? JSON.parse(text).error : { code, message: `Refused: ${code}.` };
}
