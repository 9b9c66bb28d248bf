// Pieces that several views use.

import { h } from "./dom.js";
import { href } from "./route.js";

/** @import { Child } from "./dom.js" */
/** @typedef {"" | "good" | "warn" | "bad"} Tone */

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
  return h("section", { class: "card", tabindex: -1 }, head, body);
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

/**
 * Draws an answer, or else why there is none yet.
 * @template Data
 * @param {{ data: Data | undefined, error: unknown }} resource
 * @param {(data: Data) => Child} draw
 */
export function loaded({ data, error }, draw) {
  if (data) return draw(data);
  return error ? h("div", "padded", problem(messageOf(error))) : loading();
}

/** @param {string} message */
export function problem(message) {
  return h("p", { class: "notice bad", role: "alert" }, prose(message));
}

/**
 * A link to an intent's page.
 * @param {{ address: string, name: string }} intent
 */
export function agentLink({ address, name }) {
  return h("a", { class: "name", href: href("agent", { intent: address }) }, foreign(name));
}

/** @param {[string, Child][]} pairs */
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
