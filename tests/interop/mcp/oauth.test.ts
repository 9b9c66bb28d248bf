import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  Client,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { Fuin } from "./fuin.ts";
import { CALLBACK, signIn, startProvider } from "./provider.ts";

type Mode = "legacy" | { pin: string };

/** Connects as a host application does: refused, sent to the provider, and let in. */
async function connect(url: string, login: string, mode: Mode): Promise<Client> {
  const kept: {
    client?: StoredOAuthClientInformation;
    tokens?: StoredOAuthTokens;
    discovery?: OAuthDiscoveryState;
    verifier?: string;
    callback?: URLSearchParams;
  } = {};
  const keep = (values: typeof kept): void => void Object.assign(kept, values);
  const authProvider: OAuthClientProvider = {
    redirectUrl: CALLBACK,
    clientMetadata: {
      redirect_uris: [CALLBACK],
      grant_types: ["authorization_code"],
      token_endpoint_auth_method: "none",
    },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => keep({ client }),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => keep({ tokens }),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => keep({ discovery }),
    codeVerifier: () => kept.verifier ?? "",
    saveCodeVerifier: (verifier) => keep({ verifier }),
    redirectToAuthorization: async (start) => keep({ callback: await signIn(start, login) }),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
  const client = () =>
    new Client({ name: "interop", version: "1" }, { versionNegotiation: { mode } });

  const first = transport();
  await assert.rejects(client().connect(first), UnauthorizedError);
  assert.ok(kept.callback);
  await first.finishAuth(kept.callback);
  const signedIn = client();
  await signedIn.connect(transport());
  return signedIn;
}

for (const mode of [{ pin: "2026-07-28" }, "legacy"] satisfies Mode[]) {
  test(`the official client signs in with OIDC and pays: ${JSON.stringify(mode)}`, async (t) => {
    const fuin = new Fuin(t);
    const issuer = await startProvider(t);
    appendFileSync(join(fuin.home, "config.toml"), `\n[mcp.oidc]\nissuer = "${issuer}"\n`);
    const agent = fuin.run("user add buyer --subject account-1").address;
    fuin.run(`delegate issue --agent ${agent} --budget 10USD --expires 1d`);
    const shop = fuin.run("key new shop").address;
    const url = await fuin.host();

    const client = await connect(url, "account-1", mode);
    t.after(() => client.close());
    // From here on the client checks each result against the tool's output schema.
    await client.listTools();
    const pay = (amount_ui: string) =>
      client.callTool({
        name: "transfer-spl",
        arguments: { mint: "USDC", destination: shop, amount_ui },
      });

    assert.equal((await pay("7")).isError, false);
    assert.partialDeepStrictEqual(await pay("4"), {
      isError: true,
      structuredContent: { error: { code: "IntentBudgetExceeded" } },
    });
    assert.equal(fuin.run(`balance ${shop} --asset USDC`).amount, "7");
    await assert.rejects(connect(url, "account-2", mode), /403|not a user/);
  });
}
