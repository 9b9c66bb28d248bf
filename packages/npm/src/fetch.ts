import { randomBytes, randomUUID } from "node:crypto";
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
    const name = randomUUID();
    headers.set("fuin-request", name);
    // The proxy may have sent all of the answer. It must hear of the loss before any retry.
    const giveUp = async (error: unknown): Promise<never> => {
      const notice = { method: "POST", headers: { "fuin-unread": name } };
      await Proxied.#fetch.call(globalThis, baseUrl, notice).catch(() => {});
      throw error;
    };
    // The proxy follows redirects itself, and checks where each leads.
    const redirect = "manual";
    const sent = { method, headers, body, signal, redirect } as const;
    const response = await Proxied.#fetch
      .call(globalThis, `${baseUrl}/${url}`, sent)
      .catch(async (error) => {
        if (!signal.aborted) await proxy.throwIfStopped();
        return giveUp(error);
      });
    if (response.headers.has("fuin-error")) {
      throw new FuinError(await failureOf(response));
    }
    // The response's own URL holds the proxy's token, which can spend.
    const { status, statusText } = response;
    // A server may send a status above those that the constructor takes.
    const head = { status: Math.min(status, 599), statusText, headers: response.headers };
    const own = { url: { value: url }, status: { value: status } };
    const answer = response.body && watched(response.body, signal, giveUp);
    return Object.defineProperties(new Response(answer, head), own);
  }
}

/** The same bytes. Nothing is read ahead, so `onError` runs only for an error that a reader meets. */
function watched(
  body: ReadableStream<Uint8Array>,
  signal: AbortSignal,
  onError: (error: unknown) => Promise<never>,
): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  const next = async () => {
    signal.throwIfAborted();
    return reader.read();
  };
  return new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const piece = await next().catch(onError);
        if (piece.done) controller.close();
        else controller.enqueue(piece.value);
      },
      cancel: (reason) => reader.cancel(reason),
    },
    { highWaterMark: 0 },
  );
}

async function failureOf(response: Response): Promise<Failure> {
  const text = await response.text();
  const code = response.headers.get("fuin-error") ?? "";
  // The answer to a HEAD has no body.
  return text ? JSON.parse(text).error : { code, message: `Refused: ${code}.` };
}
