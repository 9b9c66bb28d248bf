// Grants to start from.

/** @import { Grant } from "./grant.js" */

/** @type {{ title: string, text: string, grant: Grant }[]} */
export const PRESETS = [
  {
    title: "Shopper",
    text: "Sends small amounts, and asks before a large one.",
    grant: {
      budget: "100 USD",
      expires_in: "7d",
      permissions: ["transfer"],
      per_day: "50 USD",
      approve_above: "20 USD",
      levels_below: 0,
    },
  },
  {
    title: "API payer",
    text: "Pays for x402 calls, a little at a time.",
    grant: {
      budget: "20 USD",
      expires_in: "30d",
      permissions: ["pay"],
      per_action: "0.25 USD",
      per_day: "2 USD",
      levels_below: 0,
    },
  },
  {
    title: "Trader",
    text: "Trades its own positions, within a loss limit.",
    grant: {
      budget: "1000 USD",
      expires_in: "7d",
      permissions: ["trade"],
      per_action: "250 USD",
      max_loss: "100 USD",
      max_slippage_bps: 50,
      levels_below: 0,
    },
  },
  {
    title: "Swarm",
    text: "A root intent that shares its budget with sub-agents.",
    grant: {
      budget: "500 USD",
      expires_in: "24h",
      permissions: ["transfer", "swap"],
      per_action: "100 USD",
      levels_below: 7,
    },
  },
];
