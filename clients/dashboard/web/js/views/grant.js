// The fields of a grant. Each is named by its path in the arguments that the server takes.

import { h } from "../dom.js";
import { choice, group } from "../forms.js";

/** @import { Form } from "../forms.js" */
/** @typedef {Record<string, unknown>} Grant */

const LISTS = [
  "permissions",
  "predicate.recipients",
  "predicate.sellers",
  "predicate.dex",
  "predicate.assets",
];
/** A contact's name may hold spaces, so in these lists a space ends only an address or a host. */
const BETWEEN = new Map([
  ["predicate.recipients", /[,;\n]|(?<=\w{32})\s+/],
  ["predicate.sellers", /[,;\n]|(?<=\w{32}|[.:]\w+\/?|localhost)\s+/],
]);
export const READ_ONLY = "predicate.read_only";

const WHOLE = { inputmode: "numeric" };
const NONE = { placeholder: "No limit" };
const POWERS = [
  ["transfer", "Transfer", "Send money to others"],
  ["pay", "Pay", "Buy x402 API calls"],
  ["swap", "Swap", "Each swap is charged in full"],
  ["trade", "Trade", "What it bought is its own to trade"],
  ["lp", "Baskets", "Enter listed funds"],
];
const FOLDED = /^(predicate\.|per_period|period|uses|max_slippage_bps|approve_above_daily)/;

/**
 * @param {Form} form
 * @param {boolean} isNew whether it is being issued, and not changed
 */
export function fields(form, isNew) {
  const powers = items((form.values.permissions ?? "").toLowerCase().replaceAll("can_", ""));
  const time = (/** @type {string} */ usual) => ({ placeholder: isNew ? usual : "As it is" });
  const main = [
    isNew &&
      form.field("agent", "Agent", {
        whole: true,
        placeholder: "shopper",
        hint: "A new name makes a key on this machine. Or give a key's name, or any address.",
      }),
    form.field("budget", "Budget", { hint: "In total: 100 USD, or 2 SOL." }),
    "expires_in_hours" in form.values && form.field("expires_in_hours", "Expires in, hours"),
    form.field("expires_in", "Expires in", { ...time(""), hint: "Such as 90m or 7d." }),
    form.field("levels_below", "Sub-agent levels", {
      ...WHOLE,
      hint: "0 is a delegate. At most 7.",
    }),
    form.field("per_action", "Most per action", NONE),
    form.field("approve_above", "Ask me above", { placeholder: "Never" }),
    form.field("per_day", "Most per day", { ...NONE, hint: "UTC. At most two period caps." }),
    form.field("per_week", "Most per week", NONE),
    form.field("per_month", "Most per month", NONE),
    (powers.includes("trade") || Boolean(form.values.max_loss)) &&
      form.field("max_loss", "Loss limit", { hint: "From here it can only sell." }),
  ];
  const power = (/** @type {string[]} */ [value, title, text]) => {
    const checked = powers.includes(value);
    const next = checked ? powers.filter((it) => it !== value) : [...powers, value];
    const onchange = () => {
      if (!next.includes("trade")) form.values.max_loss = "";
      form.set("permissions", next.filter((it) => it !== "none").join(", ") || "none");
    };
    return choice({ type: "checkbox", name: "permissions", value, checked, onchange }, title, text);
  };
  const isReadOnly = form.values[READ_ONLY] === "true";
  const toggle = () => form.set(READ_ONLY, isReadOnly ? "" : "true");
  const readOnly = { type: "checkbox", name: READ_ONLY, checked: isReadOnly, onchange: toggle };
  const further = [
    form.field("predicate.recipients", "Only these recipients", {
      whole: true,
      lines: 3,
      placeholder: "Anyone",
      hint: "Contacts or addresses, with commas or lines between. Up to 1,000.",
    }),
    form.field("predicate.sellers", "Only these sellers", {
      whole: true,
      placeholder: "Anyone",
      hint: "With Pay: hosts such as api.example.com, contacts or addresses, with commas between.",
    }),
    form.field("approve_above_daily", "Ask me past, in a day", { placeholder: "Never" }),
    form.field("predicate.assets", "Only these assets", { placeholder: "All listed" }),
    form.field("predicate.dex", "Only these exchanges", { placeholder: "All allowed" }),
    form.field("max_slippage_bps", "Most slippage, bps", { ...WHOLE, placeholder: "100" }),
    form.field("uses", "Number of actions", { ...WHOLE, ...NONE }),
    form.field("period", "Another period", { placeholder: "Such as 1h" }),
    form.field("per_period", "Most per period", NONE),
    form.field("predicate.price_token", "Only while the price of", { placeholder: "Such as SOL" }),
    form.field("predicate.min_price_usd", "is at least, USD"),
    form.field("predicate.max_price_usd", "and at most, USD"),
    form.field("predicate.opens_in", "Starts in", time("Now")),
    form.field("predicate.closes_in", "Stops in", time("At expiry")),
    "predicate.time_window_hours" in form.values &&
      form.field("predicate.time_window_hours", "Stops in, hours"),
    isNew && form.field("name", "Label", { placeholder: "The key's name" }),
    h("div", "whole", choice(readOnly, "Read-only", "It can move nothing")),
  ];
  // It opens once a limit inside it has a value, and closes only by hand.
  const open = Object.entries(form.values).some(([name]) => FOLDED.test(name));
  return [
    h("div", "fields", main),
    group("It may", POWERS.map(power)),
    h("details", { open }, h("summary", {}, "More limits"), h("div", "fields", further)),
  ];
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
 * The other way. Numbers stay text, for the server to read.
 * @param {Record<string, string>} values
 */
export function nest(values) {
  const [grant, predicate] = /** @type {Grant[]} */ ([{}, {}]);
  for (const [name, text] of Object.entries(values)) {
    const [outer, inner] = name.split(".");
    const all = text.toLowerCase() === "none" ? [] : items(text, BETWEEN.get(name));
    const list = LISTS.includes(name) && all;
    const value = name === READ_ONLY ? text === "true" : list || text;
    (inner ? predicate : grant)[inner ?? outer] = value;
  }
  return Object.keys(predicate).length ? { ...grant, predicate } : grant;
}

/** @param {string} text */
function items(text, between = /[\s,;]/) {
  const parts = text.split(between);
  return parts.map((item) => item.trim()).filter(Boolean);
}
