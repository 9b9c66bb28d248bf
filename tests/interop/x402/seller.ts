// The official resource server in front of the official facilitator, each on a loopback port.

import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { x402Facilitator } from "@x402/core/facilitator";
import { HTTPFacilitatorClient, type RoutesConfig, x402ResourceServer } from "@x402/core/server";
import type { Network, SchemeNetworkServer } from "@x402/core/types";
import { paymentMiddleware } from "@x402/express";
import express, { type Express } from "express";

/** In USDC's base units. */
export const PRICE = 10_000n;

export interface Shop {
  facilitator: x402Facilitator;
  scheme: SchemeNetworkServer;
  network: Network;
  /** The network's name in version 1. */
  oldNetwork: string;
  asset: string;
  payTo: string;
  price?: bigint;
  extra: Record<string, string>;
}

/** The handler of `/flaky` fails the first time, and that of `/broken`, at twice the price, always. */
export async function openShop(shop: Shop): Promise<string> {
  const route = (more: Record<string, string> = {}, amount = shop.price ?? PRICE) => ({
    description: "Today's weather",
    accepts: {
      scheme: "exact",
      network: shop.network,
      payTo: shop.payTo,
      price: { amount: `${amount}`, asset: shop.asset, extra: shop.extra },
      extra: more,
    },
  });
  const routes = {
    "GET /weather": route(),
    "GET /flaky": route(),
    "GET /broken": route({}, 2n * PRICE),
    "POST /upfront": route({ paymentFlow: "upfront" }),
    "GET /memo": route({ memo: "é".repeat(128) }),
  };

  const app = await paywall(shop, routes);
  let flakyCalls = 0;
  app.get(["/weather", "/memo"], (_, response) => response.json({ sky: "clear" }));
  app.get("/flaky", (_, response) => response.status(flakyCalls++ ? 200 : 500).json({}));
  app.get("/broken", (_, response) => response.status(500).json({}));
  app.post("/upfront", (request, response) => response.json(request.body));
  sellInVersionOne(app, shop);
  return listen(app);
}

/** An app that asks payment for `routes`, whose handlers are still to be added. */
export async function paywall(
  shop: Pick<Shop, "facilitator" | "scheme" | "network">,
  routes: RoutesConfig,
): Promise<Express> {
  const client = new HTTPFacilitatorClient({ url: await serveFacilitator(shop.facilitator) });
  const server = new x402ResourceServer(client).register(shop.network, shop.scheme);
  return express().use(express.json(), paymentMiddleware(routes, server));
}

/** The current middleware no longer speaks version 1, but the facilitator still settles it. */
function sellInVersionOne(app: Express, shop: Shop): void {
  app.get("/v1", async (request, response) => {
    const terms = {
      scheme: "exact",
      network: shop.oldNetwork,
      maxAmountRequired: `${PRICE}`,
      resource: `http://${request.host}/v1`,
      description: "Today's weather",
      payTo: shop.payTo,
      maxTimeoutSeconds: 60,
      asset: shop.asset,
      extra: shop.extra,
    };
    const header = request.header("X-PAYMENT");
    const receipt = header
      ? await shop.facilitator.settle(JSON.parse(atob(header)), terms as never)
      : undefined;
    if (receipt?.success) {
      response.set("X-PAYMENT-RESPONSE", btoa(JSON.stringify(receipt))).json({ sky: "clear" });
    } else {
      const error = receipt ? receipt.errorReason : "X-PAYMENT header is required";
      response.status(402).json({ x402Version: 1, error, accepts: [terms] });
    }
  });
}

function serveFacilitator(facilitator: x402Facilitator): Promise<string> {
  const app = express().use(express.json());
  app.get("/supported", (_, response) => response.json(facilitator.getSupported()));
  for (const step of ["verify", "settle"] as const) {
    app.post(`/${step}`, async ({ body }, response) =>
      response.json(await facilitator[step](body.paymentPayload, body.paymentRequirements)),
    );
  }
  return listen(app);
}

export async function listen(app: Express): Promise<string> {
  const server = app.listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
