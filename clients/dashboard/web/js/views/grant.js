// The fields of a grant. Each is named by its path in the arguments that the server takes.

import { h } from "../dom.js";
import { field, values } from "../forms.js";

/** @typedef {Record<string, unknown>} Grant */

const LISTS = ["permissions", "predicate.recipients", "predicate.dex", "predicate.assets"];
const COUNTS = ["uses", "levels_below", "max_slippage_bps"];
const FLAGS = ["predicate.read_only"];
const WHOLE = { inputmode: "numeric" };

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
    text: "Trades the vault's assets, and cannot transfer.",
    grant: {
      budget: "1000 USD",
      expires_in: "7d",
      permissions: ["swap"],
      per_day: "250 USD",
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

/**
 * @param {"radio" | "checkbox"} type
 * @param {string} name
 * @param {string} value
 * @param {string} title
 * @param {string} text
 */
export function choice(type, name, value, title, text) {
  const words = h("span", {}, h("span", "label", title), h("div", "muted small", text));
  return h("label", "choice", h("input", { type, name, value }), words);
}

/**
 * @param {string} legend
 * @param {HTMLElement[]} choices
 */
export function group(legend, choices) {
  return h("fieldset", {}, h("legend", "label", legend), h("div", "choices", choices));
}

/** @param {Record<string, string>} given what a link has filled in, by field */
export function fields(given) {
  const none = { placeholder: "No limit" };
  const main = h(
    "div",
    "fields",
    field("agent", "Agent", {
      whole: true,
      placeholder: "shopper",
      hint: "A new name makes a key on this machine. Or give a key's name, or any address.",
    }),
    field("budget", "Budget", { hint: "In total: 100 USD, or 2 SOL." }),
    "expires_in_hours" in given && field("expires_in_hours", "Expires in, hours"),
    field("expires_in", "Expires in", { hint: "Such as 90m or 7d." }),
    field("levels_below", "Sub-agent levels", { ...WHOLE, hint: "0 is a delegate. At most 7." }),
    field("per_action", "Most per action", none),
    field("per_day", "Most per day", none),
    field("approve_above", "Ask me above", { placeholder: "Never" }),
  );
  const powers = group("It may", [
    choice("checkbox", "permissions", "transfer", "Transfer", "Send money to others"),
    choice("checkbox", "permissions", "swap", "Swap", "Trade listed assets"),
    choice("checkbox", "permissions", "pay", "Pay", "Buy x402 API calls"),
    choice("checkbox", "permissions", "lp", "Baskets", "Enter listed funds"),
  ]);
  const further = h(
    "div",
    "fields",
    field("predicate.recipients", "Only these recipients", {
      whole: true,
      placeholder: "Anyone",
      hint: "Addresses, with commas between.",
    }),
    field("predicate.assets", "Only these assets", { placeholder: "All listed" }),
    field("predicate.dex", "Only these exchanges", { placeholder: "All allowed" }),
    field("max_slippage_bps", "Most slippage, bps", { ...WHOLE, placeholder: "100" }),
    field("uses", "Number of actions", { ...WHOLE, ...none }),
    field("period", "Period, if not a day", { placeholder: "Such as 1h" }),
    field("per_period", "Most per period", none),
    field("predicate.price_token", "Only while the price of", { placeholder: "Such as SOL" }),
    field("predicate.min_price_usd", "is at least, USD"),
    field("predicate.max_price_usd", "and at most, USD"),
    field("predicate.opens_in", "Starts in", { placeholder: "Now" }),
    field("predicate.closes_in", "Stops in", { placeholder: "At expiry" }),
    "predicate.time_window_hours" in given &&
      field("predicate.time_window_hours", "Stops in, hours"),
    field("name", "Label", { placeholder: "The key's name" }),
    h(
      "div",
      "whole",
      choice("checkbox", "predicate.read_only", "true", "Read-only", "It can move nothing"),
    ),
  );
  return [main, powers, h("details", {}, h("summary", {}, "More limits"), further)];
}

/**
 * A grant as the text of its fields. An empty list, which allows nothing, is written `none`.
 * @param {Grant} grant
 * @returns {Record<string, string>}
 */
export function flatten(grant, prefix = "") {
  const pairs = Object.entries(grant).flatMap(([key, value]) => {
    if (value === null) return [];
    if (Array.isArray(value)) return [[prefix + key, value.join(", ") || "none"]];
    if (typeof value !== "object") return [[prefix + key, String(value)]];
    return Object.entries(flatten(/** @type {Grant} */ (value), `${prefix}${key}.`));
  });
  return Object.fromEntries(pairs);
}

/**
 * Sets every field but those in `keep`, and unfolds any that it fills.
 * @param {HTMLFormElement} form
 * @param {Record<string, string>} given
 * @param {string[]} keep
 */
export function write(form, given, keep = []) {
  for (const input of form.querySelectorAll("input")) {
    if (keep.includes(input.name)) continue;
    const text = given[input.name] ?? "";
    if (input.type !== "checkbox") input.value = text;
    else input.checked = items(text.toLowerCase().replaceAll("can_", "")).includes(input.value);
    if (text) input.closest("details")?.setAttribute("open", "");
  }
}

/**
 * @param {HTMLFormElement} form
 * @returns {Grant}
 */
export function read(form) {
  /** @type {Grant} */
  const predicate = {};
  /** @type {Grant} */
  const grant = { permissions: [], levels_below: 0, predicate };
  for (const [name, text] of Object.entries(values(form))) {
    const [outer, inner] = name.split(".");
    (inner ? predicate : grant)[inner ?? outer] = parse(name, text);
  }
  return grant;
}

/**
 * @param {string} name
 * @param {string} text
 */
function parse(name, text) {
  if (LISTS.includes(name)) return text.toLowerCase() === "none" ? [] : items(text);
  if (FLAGS.includes(name)) return true;
  if (!COUNTS.includes(name)) return text;
  if (!/^\d{1,15}$/.test(text)) throw new Error(`"${text}" should be a whole number.`);
  return Number(text);
}

/** @param {string} text */
function items(text) {
  return text.split(/[\s,]+/).filter(Boolean);
}
