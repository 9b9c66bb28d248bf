// Every intent, under the one that it came from. The server sends only the rows that are shown.

import { act } from "../act.js";
import { call } from "../api.js";
import { h, icon, painter } from "../dom.js";
import { ask, field, searchBox, select } from "../forms.js";
import {
  address,
  badge,
  button,
  empty,
  facts,
  foreign,
  heading,
  loading,
  meter,
} from "../parts.js";

/** @import { Tone } from "../parts.js" */
/** @import { Node, Row, Tree, View } from "../types.js" */

const MORE = 50;
/** @type {Record<Node["status"], [string, Tone]>} */
const STATUS = {
  active: ["Active", "good"],
  paused: ["Paused", "warn"],
  resting: ["Paused by an agent", "warn"],
  stopped: ["Stopped from above", "warn"],
  frozen: ["Frozen", "warn"],
  expired: ["Expired", ""],
  revoked: ["Revoked", "bad"],
};

/** @returns {View} */
export function treeView() {
  /** `open` says how many children to show under an address, or under "" for the roots. */
  const query = { search: "", ended: false, open: /** @type {Record<string, number>} */ ({}) };
  const body = h("div", {}, loading());
  const paint = painter(body, draw);
  let turn = 0;

  async function refresh() {
    const mine = ++turn;
    const tree = await call("tree", query);
    if (mine === turn) paint(tree);
  }

  /** @param {Partial<typeof query>} change */
  function look(change) {
    Object.assign(query, change);
    return refresh();
  }

  /** @type {(parent: string, count: number) => Promise<void>} */
  const open = (parent, count) => look({ open: { ...query.open, [parent]: count } });

  /** @param {Tree} tree */
  function draw({ rows, note }) {
    if (rows.length) {
      const list = h(
        "ul",
        { "aria-label": "Intents" },
        rows.map((row) => drawRow(row, open)),
      );
      return [list, h("div", "card-foot row muted small", note, legend())];
    }
    if (query.search) return empty("Nothing matches", "Search by name, agent or intent address.");
    const issue = h("a", { class: "button primary", href: "#/issue" }, "Issue a delegate");
    return empty("No agent can spend", "Give an agent a budget, and it shows here.", issue);
  }

  /** @type {[string, string][]} */
  const scopes = [
    ["", "Live intents"],
    ["ended", "Ended ones too"],
  ];
  const tools = h(
    "div",
    "card-head",
    searchBox("Search agents", (search) => look({ search, open: {} })),
    select("Show", scopes, (scope) => look({ ended: scope === "ended" })),
  );
  const title = heading("Agents", "Who can spend what. Stopping one stops all that hang under it.");
  return { content: [title, h("section", "card", tools, body)], refresh };
}

function legend() {
  /** @type {(kind: string, text: string) => (HTMLElement | string)[]} */
  const key = (kind, text) => [h("span", `key ${kind}`), text];
  return h(
    "span",
    "row push",
    key("spent", "Spent"),
    key("handed", "Handed down"),
    key("", "Free"),
  );
}

/**
 * @param {Row} row
 * @param {(parent: string, count: number) => Promise<void>} open
 */
function drawRow(row, open) {
  const rails = row.rails.map((rail) => h("span", `rail ${rail}`));
  if (row.kind === "more") {
    const more = () => open(row.parent, row.shown + MORE);
    const label = `Show more (${row.hidden.toLocaleString()} left)`;
    const control = button(label, "compact node-more", more, { "data-key": `more ${row.parent}` });
    return h("li", `node ${rails.length ? "" : "root"}`, rails, control);
  }
  const knob = row.children
    ? h(
        "button",
        {
          type: "button",
          class: "knob",
          "aria-expanded": String(row.expanded),
          "aria-label": `Sub-agents of ${row.name}`,
          "data-key": `knob ${row.address}`,
          onclick: () => open(row.address, row.expanded ? 0 : MORE),
        },
        icon("chevron", 16),
      )
    : h("span", "knob", icon("dot", 16));
  const look = `node ${rails.length ? "" : "root"} ${row.status === "active" ? "" : "stopped"}`;
  const own = h("span", `rail own ${row.expanded ? "stem" : ""}`, knob);
  return h("li", { class: look, "aria-level": rails.length + 1 }, rails, own, drawNode(row));
}

/** @param {Node} node */
function drawNode(node) {
  const who = h(
    "div",
    "stack tight",
    h(
      "div",
      "row",
      foreign(node.name, "strong"),
      badge(...STATUS[node.status]),
      address(node.address),
    ),
    h("p", "muted small", node.terms.join(" · ")),
  );
  const budget = h(
    "div",
    "stack tight number",
    h("p", {}, h("span", "strong", node.left), h("span", "muted", ` left of ${node.budget}`)),
    meter(`${node.spent} spent, ${node.handed_down} handed down`, ...node.shares),
    h("p", "muted small", node.time_left),
  );
  return h("div", "node-body", who, budget, h("div", "node-actions", actions(node)));
}

/** @param {Node} node */
function actions(node) {
  if (node.status === "revoked" || node.status === "expired") return [];
  const intent = node.address;
  /** @type {(verb: string, look: string, press: () => unknown, key?: string) => HTMLElement} */
  const control = (verb, look, press, key = verb) =>
    button(verb, `compact ${look}`, press, {
      "aria-label": `${verb} ${node.name}`,
      "data-key": `${key} ${intent}`,
    });
  const pause = () => act({ action: "pause", intent }, "Paused. Its next action will be refused.");
  const resume = () => act({ action: "resume", intent }, "Resumed.");
  return [
    node.root && control("Top up", "quiet", () => topUp(node)),
    control("Revoke", "quiet danger", () => revoke(node)),
    // An agent can lift a pause that an agent set, so the guardian may still want its own.
    node.status === "resting" && control("Resume", "quiet", resume),
    node.status === "paused" ? control("Resume", "", resume, "Pause") : control("Pause", "", pause),
  ];
}

/** @param {Node} node */
function topUp(node) {
  const now = h("p", "muted", foreign(node.name), ` has ${node.left} left of ${node.budget}.`);
  const hint = "Added to the budget, and so to the most that you could lose.";
  ask({
    title: "Top up",
    body: [
      now,
      field("top_up", "Amount to add", { required: true, placeholder: node.budget, hint }),
    ],
    verb: "Top up",
    submit: (form) => act({ action: "update", intent: node.address, ...form }, "Topped up."),
  });
}

/** @param {Node} node */
function revoke(node) {
  const under = node.children ? ", and every sub-agent under it," : "";
  const text = `${under} will never spend again. To stop it for a while, pause it instead.`;
  ask({
    title: "Revoke for good?",
    body: [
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
