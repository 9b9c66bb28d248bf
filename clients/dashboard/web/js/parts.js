// Pieces that several views use.

import { byId, h } from "./dom.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @typedef {"" | "good" | "warn" | "bad"} Tone */

const TOAST_MS = 5000;

const WHEN = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
});

/** @param {Date} time */
export function moment(time, look = "") {
  return h("time", { class: look, datetime: time.toISOString() }, WHEN.format(time));
}

/** @param {string} address */
export function short(address) {
  return `${address.slice(0, 4)}…${address.slice(-4)}`;
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * A message, with what it has in backticks set as code.
 * @param {string} text
 */
export function prose(text) {
  return h(
    "span",
    {},
    text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part)),
  );
}

/**
 * A failure stays until it is dismissed, and a step without a tone until the next one.
 * @param {string} text
 * @param {Tone} tone
 */
export function toast(text, tone = "good") {
  const failed = tone === "bad";
  const element = h("div", { class: `toast notice ${tone}`, role: failed && "alert" }, prose(text));
  if (failed) element.append(button("Dismiss", "compact push", () => element.remove()));
  else if (tone) setTimeout(() => element.remove(), TOAST_MS);
  byId("toasts").replaceChildren(element);
}

export function clearToast() {
  byId("toasts").replaceChildren();
}

/**
 * Runs `work` with `control` shown as busy, unless it already is.
 * @param {HTMLElement} control
 * @param {() => unknown} work
 * @param {(message: string) => void} report
 */
export async function whileBusy(control, work, report = (message) => toast(message, "bad")) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    report(messageOf(error));
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * @param {Child | Child[]} label
 * @param {string} look
 * @param {() => unknown} press
 * @param {Attributes} attributes
 */
export function button(label, look, press, attributes = {}) {
  const key = attributes["aria-label"] ?? (typeof label === "string" && label);
  const all = { type: "button", class: `button ${look}`, "data-key": key, ...attributes };
  const element = h("button", all, label);
  element.addEventListener("click", () => whileBusy(element, press));
  return element;
}

/** @param {string} text */
export async function copy(text) {
  await navigator.clipboard.writeText(text);
  toast("Copied.");
}

/**
 * An address, shortened. Pressing it copies the whole.
 * @param {string} whole
 */
export function address(whole) {
  const attributes = { title: whole, "aria-label": `Copy ${whole}`, "data-key": whole };
  const element = h("button", { type: "button", class: "address", ...attributes }, short(whole));
  element.addEventListener("click", () => whileBusy(element, () => copy(whole)));
  return element;
}

/**
 * Text that somebody else chose, kept from reordering what is around it.
 * @param {string} text
 */
export function foreign(text, look = "") {
  return h("bdi", `foreign ${look}`, text);
}

/**
 * A sentence of the server's, with each whole address in it set apart.
 * @param {string} text
 * @param {(whole: string) => Child} draw
 */
export function withAddresses(text, draw) {
  const parts = text.split(/\b([1-9A-HJ-NP-Za-km-z]{32,44})\b/);
  return parts.map((part, index) => (index % 2 ? draw(part) : part));
}

/**
 * @param {string} text
 * @param {Tone} tone
 */
export function badge(text, tone = "") {
  return h("span", `badge ${tone}`, text);
}

/**
 * @param {string} label
 * @param {number[]} shares in thousandths
 */
export function meter(label, ...shares) {
  const parts = shares.map((share) =>
    h("span", { class: "meter-part", "--share": `${share / 10}%` }),
  );
  return h("div", { class: "meter", role: "img", "aria-label": label, title: label }, parts);
}

/**
 * @param {string} title
 * @param {string} text
 * @param {Child[]} actions
 */
export function heading(title, text, ...actions) {
  const words = h("div", {}, h("h1", {}, title), h("p", "muted", text));
  return h("div", "heading", words, h("div", "row", actions));
}

/**
 * @param {string} title
 * @param {Child} action
 * @param {Child} body
 */
export function card(title, action, body) {
  const head = h("div", "card-head", h("h2", {}, title), h("span", "push", action));
  return h("section", "card", head, body);
}

/**
 * @param {string} title
 * @param {string} text
 * @param {Child[]} actions
 */
export function empty(title, text, ...actions) {
  return h("div", "empty", h("h2", {}, title), h("p", "empty-text", prose(text)), actions);
}

export function loading() {
  return h("div", "empty muted", h("span", "spinner"), "Reading the chain…");
}

/** @param {[string, Child | Child[]][]} pairs */
export function facts(pairs) {
  const rows = pairs.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  return h("dl", "facts", rows);
}

/**
 * The names of an intent's ancestors, root first, then its own.
 * @param {string[]} names
 */
export function lineage(names) {
  return names.flatMap((name, index) => [
    index > 0 && h("span", "muted", " › "),
    foreign(name, index === names.length - 1 ? "strong" : "muted"),
  ]);
}
