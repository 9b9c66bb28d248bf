// An intent's status, budget and controls, as its row and its own page both show them.

import { act } from "../act.js";
import { button } from "../buttons.js";
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { badge, facts, foreign, meter } from "../parts.js";

/** @import { Tone } from "../parts.js" */
/** @import { Node } from "../types.js" */

/** @type {Record<Node["status"], [string, Tone]>} */
const STATUS = {
  active: ["Active", "good"],
  paused: ["Paused", "warn"],
  resting: ["Paused by an agent", "warn"],
  stopped: ["Stopped from above", "warn"],
  frozen: ["Frozen", "warn"],
  read_only: ["Read-only", ""],
  nothing_allowed: ["Nothing allowed", "warn"],
  no_uses: ["No uses left", "warn"],
  no_budget: ["No budget left", "warn"],
  handed_down: ["All handed down", ""],
  capped: ["Cap reached", "warn"],
  out_of_hours: ["Outside its hours", "warn"],
  out_of_price: ["Waiting on a price", "warn"],
  positions_only: ["Positions only", "warn"],
  expired: ["Expired", ""],
  revoked: ["Revoked", "bad"],
};

/** @param {Node} node */
export function status(node) {
  return badge(...STATUS[node.status]);
}

/** @param {Node} node */
export function hasEnded(node) {
  return node.status === "revoked" || node.status === "expired";
}

/** @param {Node} node */
export function budget(node) {
  return h(
    "div",
    "stack tight number",
    h("p", "line", h("span", "strong", node.left), h("span", "muted", ` left of ${node.budget}`)),
    meter(`${node.spent} spent, ${node.handed_down} handed down`, ...node.shares),
    h("p", "muted small line", node.time_left),
  );
}

/** @param {Node} node */
export function controls(node, size = "compact") {
  const { address: intent, name } = node;
  /** @type {(verb: string, look: string, press: () => unknown, key?: string) => ReturnType<typeof h>} */
  const control = (verb, look, press, key = verb) =>
    button(verb, `${size} ${look}`, press, { "aria-label": `${verb} ${name}`, key });
  const sweep = () =>
    act({ action: "sweep", intent }, `${node.held_back} is back with its parent.`);
  if (hasEnded(node)) return node.held_back && control("Return budget", "", sweep);
  const pause = () => act({ action: "pause", intent }, "Paused. Its next action will be refused.");
  const resume = () => act({ action: "resume", intent }, "Resumed.");
  return [
    // An agent can lift a pause that an agent set, so the guardian may still want its own.
    node.status === "resting"
      ? control("Resume", "quiet", resume)
      : control("Top up", "quiet", () => topUp(node)),
    control("Revoke", "quiet danger", () => revoke(node)),
    node.status === "paused" ? control("Resume", "", resume, "Pause") : control("Pause", "", pause),
  ];
}

/** @param {Node} node */
function topUp(node) {
  const hint = node.root
    ? "Added to the budget, and so to the most that you could lose."
    : "Taken from what its parent has left.";
  ask({
    title: "Top up",
    body: (form) => [
      h("p", "muted", foreign(node.name), ` has ${node.left} left of ${node.budget}.`),
      form.field("top_up", "Amount to add", { required: true, placeholder: node.budget, hint }),
    ],
    verb: "Top up",
    submit: (form) => act({ action: "update", intent: node.address, ...form }, "Topped up."),
  });
}

/** @param {Node} node */
function revoke(node) {
  const count = node.descendants.toLocaleString();
  const under = node.descendants ? `, and every sub-agent under it (${count}),` : "";
  const text = `${under} will never spend again. To stop it for a while, pause it instead.`;
  ask({
    title: "Revoke for good?",
    body: () => [
      h("p", {}, foreign(node.name, "strong"), text),
      facts([
        ["Intent", h("span", "mono", node.address)],
        ["Agent", h("span", "mono", node.agent)],
      ]),
    ],
    verb: "Revoke",
    look: "danger",
    submit: () => act({ action: "revoke", intent: node.address }, "Revoked."),
  });
}
