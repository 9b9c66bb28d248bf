// What agents have asked for. The action on chain and the agent's words about it never mix.

import { act } from "../act.js";
import { hasCode, resource } from "../api.js";
import { button, address as copyable } from "../buttons.js";
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import {
  badge,
  card,
  empty,
  facts,
  foreign,
  heading,
  lineage,
  loaded,
  messageOf,
  moment,
  withAddresses,
} from "../parts.js";
import { SETTLE_MS } from "../pointer.js";
import { param } from "../route.js";
import { redraw } from "../screen.js";

/** @import { Inbox, Request, View } from "../types.js" */

/** @returns {View} */
export function inboxView() {
  const linked = param("request");
  const inbox = resource("inbox", () => ({ request: linked || null }));
  /** Whether each place has settled. A place is a request under those that come before it. */
  let places = /** @type {Map<string, { settled: boolean }>} */ (new Map());

  /** @param {Request[]} waiting */
  function settle(waiting) {
    let above = "";
    const now = waiting.map(({ address, digest }) => {
      above += address + digest;
      return /** @type {const} */ ([above, places.get(above) ?? newPlace()]);
    });
    places = new Map(now);
    return now.map(([, place]) => place.settled);
  }

  /** @param {Inbox} it */
  function draw({ waiting, more, approved, decided }) {
    const settled = settle(waiting);
    const text = "When an agent needs your approval, its request shows here.";
    const ended = [...approved, ...decided].find((it) => it.address === linked);
    const isGone = linked && !waiting.some((it) => it.address === linked);
    const fate = `The request in your link is ${ended?.status.toLowerCase() ?? "no longer on chain"}.`;
    return [
      isGone && h("p", "notice", fate),
      waiting.map((it, index) => drawWaiting(it, settled[index], it.address === linked)),
      !waiting.length && h("section", "card", empty("Nothing is waiting", text)),
      more > 0 && h("p", "muted", `${more.toLocaleString()} newer requests wait behind these.`),
      approved.length > 0 &&
        card("Approved, and not used yet", null, h("ul", {}, approved.map(drawApproved))),
      decided.length > 0 && card("Decided", null, h("ul", {}, decided.map(drawDecided))),
    ];
  }

  const title = heading("Inbox", "Spends above an agent's threshold, and exchanges that it wants.");
  return { load: inbox.load, draw: () => [title, loaded(inbox, draw)] };
}

function newPlace() {
  const place = { settled: false };
  setTimeout(() => {
    place.settled = true;
    redraw();
  }, SETTLE_MS);
  return place;
}

/**
 * @param {Request} request
 * @param {boolean} isSettled
 * @param {boolean} isLinked
 */
function drawWaiting(request, isSettled, isLinked) {
  const { address, digest } = request;
  const asked = withAddresses(request.action, (whole) => h("span", "mono", whole));
  const action = h(
    "div",
    "stack tight",
    h("h2", "overline", isLinked ? "The request in your link" : "What you would approve"),
    h("p", "ask", asked),
    request.payee && h("p", {}, badge(`Your contact ${request.payee}`, "good")),
    facts([
      ["Asked by", lineage(request.lineage)],
      ["Its key", h("span", "mono", request.agent)],
      ["Lapses", moment(new Date(request.expires_at))],
    ]),
  );
  const reason = request.reason ? foreign(request.reason) : h("i", "muted", "None given");
  const words = h(
    "div",
    "stack tight",
    h("h2", "overline", "The agent's own words"),
    h("blockquote", "words", reason),
    h("p", "muted small", "Nothing checks these words. Decide on the action alone."),
  );
  const foot = h(
    "div",
    "card-foot row",
    h("span", "muted small grow", request.note),
    h(
      "span",
      "row push",
      button("Reject", "", () => act({ action: "reject", request: address }, "Rejected.")),
      button("Approve", "primary", () => approve(request), {
        "aria-disabled": !isSettled && "true",
      }),
    ),
  );
  return h(
    "article",
    { class: isLinked ? "card linked" : "card", key: address + digest },
    h("div", "padded stack", h("div", "halves", action, words), warnings(request)),
    foot,
  );
}

/** @param {Request} request */
async function approve({ address, digest }) {
  /** @param {string} request */
  const sign = (request) => act({ action: "approve", request, digest }, "Approved.");
  try {
    await sign(address);
  } catch (error) {
    if (!hasCode(error, "LookalikeRecipient", "KeylessRecipient")) throw error;
    const [doubt] = messageOf(error).split(" Only if its owner");
    ask({
      title: "Is this the right recipient?",
      body: () => [
        h("p", "notice bad", doubt),
        h("p", "muted", "Approve it only if its owner has confirmed the whole address."),
      ],
      verb: "Approve anyway",
      look: "danger",
      submit: () => sign(`unchecked:${address}`),
    });
  }
}

/** @param {Request} request */
function drawApproved(request) {
  const done = "The approval is taken back.";
  const takeBack = () => act({ action: "reject", request: request.address }, done);
  const until = h("p", "muted small", "Good until ", moment(new Date(request.expires_at)));
  return h(
    "li",
    { class: "list-item", key: request.address + request.digest },
    h("div", "grow stack tight", summary(request), until, warnings(request)),
    button("Take back", "compact", takeBack),
  );
}

/** @param {Request} request */
function drawDecided(request) {
  return h("li", "list-item", h("div", "grow", summary(request)), badge(request.status));
}

/** @param {Request} request */
function summary(request) {
  return [
    h("p", {}, withAddresses(request.action, copyable)),
    h("p", "small", lineage(request.lineage)),
  ];
}

/** @param {Request} request */
function warnings(request) {
  return request.warnings.map((text) => h("p", "notice warn", foreign(text)));
}
