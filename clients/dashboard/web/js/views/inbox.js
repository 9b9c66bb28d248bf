// What agents have asked for. The action on chain and the agent's words about it never mix.

import { act } from "../act.js";
import { call } from "../api.js";
import { h, painter } from "../dom.js";
import {
  badge,
  button,
  card,
  address as copyable,
  empty,
  facts,
  foreign,
  heading,
  lineage,
  loading,
  moment,
  withAddresses,
} from "../parts.js";

/** @import { Inbox, Request, View } from "../types.js" */

/**
 * An agent can replace its request just as the guardian clicks, and a second click can land on the
 * next one. So a request can be approved only once it has stood in its place for this long.
 */
const SETTLE_MS = 1500;

/** @returns {View} */
export function inboxView() {
  const body = h("div", "stack", loading());
  /** When each request came to stand in its place. */
  let placed = /** @type {Map<string, number>} */ (new Map());
  const paint = painter(body, (/** @type {Inbox} */ inbox) => {
    let above = "";
    const places = inbox.waiting.map(({ address, digest }) => {
      above += address + digest;
      return above;
    });
    placed = new Map(places.map((place) => [place, placed.get(place) ?? performance.now()]));
    return draw(inbox, [...placed.values()]);
  });
  const title = heading("Inbox", "Spends above an agent's threshold, and exchanges that it wants.");
  return { content: [title, body], refresh: async () => paint(await call("inbox")) };
}

/**
 * @param {Inbox} inbox
 * @param {number[]} since when each waiting request took its place
 */
function draw({ waiting, more, decided }, since) {
  const text = "When an agent needs your approval, its request shows here.";
  return [
    ...waiting.map((request, index) => drawWaiting(request, since[index])),
    !waiting.length && h("section", "card", empty("Nothing is waiting", text)),
    more > 0 && h("p", "muted", `${more.toLocaleString()} newer requests wait behind these.`),
    decided.length > 0 && card("Decided", null, h("ul", {}, decided.map(drawDecided))),
  ];
}

/**
 * @param {Request} request
 * @param {number} since
 */
function drawWaiting(request, since) {
  const { address, digest } = request;
  const action = h(
    "div",
    "stack tight",
    h("h2", "overline", "What you would approve"),
    h(
      "p",
      "ask",
      withAddresses(request.action, (whole) => h("span", "mono", whole)),
    ),
    facts([
      ["Asked by", lineage(request.lineage)],
      ["Its key", h("span", "mono", request.agent)],
      ["Lapses", moment(new Date(request.expires_at))],
    ]),
  );
  const words = h(
    "div",
    "stack tight",
    h("h2", "overline", "The agent's own words"),
    h(
      "blockquote",
      "words",
      request.reason ? foreign(request.reason) : h("i", "muted", "None given"),
    ),
    h("p", "muted small", "Nothing checks these words. Decide on the action alone."),
  );
  /** @type {(action: string, verb: string, look: string, done: string) => HTMLButtonElement} */
  const decide = (action, verb, look, done) =>
    button(verb, look, () => act({ action, request: address, digest }, done), {
      "data-key": `${verb} ${address} ${digest}`,
    });
  const approve = decide("approve", "Approve", "primary", "Approved.");
  const wait = since + SETTLE_MS - performance.now();
  approve.disabled = wait > 0;
  setTimeout(() => approve.removeAttribute("disabled"), wait);
  const foot = h(
    "div",
    "card-foot row",
    h("span", "muted small grow", request.note),
    h("span", "row push", decide("reject", "Reject", "", "Rejected."), approve),
  );
  return h("article", "card", h("div", "padded halves", action, words), foot);
}

/** @param {Request} request */
function drawDecided(request) {
  const what = h(
    "div",
    "grow",
    h("p", {}, withAddresses(request.action, copyable)),
    h("p", "small", lineage(request.lineage)),
  );
  return h(
    "li",
    "list-item",
    what,
    badge(request.status, request.status === "Approved" ? "good" : ""),
  );
}
