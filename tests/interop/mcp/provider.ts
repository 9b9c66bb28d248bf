// An OpenID Connect provider on loopback, and a browser that signs in to it.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";
import Provider from "oidc-provider";

export const CALLBACK = "http://127.0.0.1/callback";

/** Returns the issuer. Its access tokens are JWTs for the resource that the client names. */
export async function startProvider(test: TestContext): Promise<string> {
  const server = createServer().listen(0, "127.0.0.1");
  test.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const provider = new Provider(issuer, {
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomUUID()] },
    scopes: ["openid", "fuin"],
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    ttl: { AccessToken: 600, Grant: 600, Interaction: 600, Session: 600 },
    features: {
      registration: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: () => ({ scope: "fuin", accessTokenFormat: "jwt" }),
      },
    },
  });
  server.on("request", provider.callback());
  return issuer;
}

/** Fills in the provider's login and consent forms, and returns the callback's parameters. */
export async function signIn(start: URL, login: string): Promise<URLSearchParams> {
  const cookies = new Map<string, string>();
  const visit = async (url: URL, body?: URLSearchParams): Promise<Response> => {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const method = body ? "POST" : "GET";
    const response = await fetch(url, { method, body, headers, redirect: "manual" });
    for (const [pair = ""] of response.headers.getSetCookie().map((line) => line.split(";"))) {
      cookies.set(pair.slice(0, pair.indexOf("=")), pair);
    }
    return response;
  };

  let url = start;
  while (!url.href.startsWith(CALLBACK)) {
    let response = await visit(url);
    const page = await response.text();
    const prompt = page.match(/name="prompt" value="(\w+)"/)?.[1];
    if (prompt) response = await visit(url, new URLSearchParams({ prompt, login, password: "-" }));
    const next = response.headers.get("location");
    if (!next) throw new Error(`The sign-in stopped at ${url}: ${page}`);
    url = new URL(next, url);
  }
  return url.searchParams;
}
