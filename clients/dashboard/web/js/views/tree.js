// Every intent, under the one that it came from. The server sends only the rows that are shown.

import { resource } from "../api.js";
import { address, button } from "../buttons.js";
import { h } from "../dom.js";
import { filters } from "../forms.js";
import { icon } from "../icons.js";
import { agentLink, empty, heading, loaded } from "../parts.js";
import { isPointedAt } from "../pointer.js";
import { param } from "../route.js";
import { budget, controls, status } from "./node.js";

/** @import { Row, Tree, View } from "../types.js" */

const MORE = 50;
const CLOSED = /** @type {const} */ ({ status: "revoked", note: "It is closed", held_back: null });
const SCOPES = [
  ["", "Live intents"],
  ["ended", "Ended ones too"],
];

/** @returns {View} */
export function treeView() {
  /** The rows on screen, and the question that they answer. */
  let shown = { rows: /** @type {Row[]} */ ([]), query: "" };
  const isHeld = () => isPointedAt(document.getElementById("intents"));
  let asked = "";
  const tree = resource("tree", () => {
    const query = { search: param("search"), ended: param("show") === "ended", open: branches() };
    asked = JSON.stringify(query);
    return { ...query, held: isHeld() ? shown.rows.map(keyOf) : [] };
  });
  const filter = filters(tree.load, () => ({ open: "" }));
  /** @type {Tree | undefined} */
  let latest;
  let answered = "";

  /** @type {(parent: string, count: number) => void} */
  function open(parent, count) {
    const all = Object.entries({ ...branches(), [parent]: count });
    filter.change({ open: all.map((pair) => pair.join("-")).join(".") });
  }

  /** @param {Tree} fresh */
  function drawTree(fresh) {
    if (fresh !== latest) [latest, answered] = [fresh, asked];
    const holds = answered === shown.query && isHeld();
    shown = { rows: holds ? inPlace(shown.rows, fresh) : fresh.rows, query: answered };
    if (!shown.rows.length) return nothing(fresh.note);
    const waits = String(shown.rows.map(keyOf)) !== String(fresh.rows.map(keyOf));
    const note = waits
      ? "The list has changed, and is held still while you point at it."
      : fresh.note;
    return [
      h(
        "ul",
        { id: "intents", "aria-label": "Intents", tabindex: -1 },
        shown.rows.map((row) => drawRow(row, open)),
      ),
      h("div", "card-foot row muted small", note, legend()),
    ];
  }

  return {
    load: tree.load,
    draw: () => [
      heading("Agents", "Who can spend what. Stopping one stops all that hang under it."),
      h(
        "section",
        { class: "card", tabindex: -1 },
        h(
          "div",
          "card-head",
          filter.search("Search agents"),
          filter.select("show", "Show", SCOPES),
        ),
        loaded(tree, drawTree),
      ),
    ],
  };
}

/** How many children to show under an address, or under "" for the roots. */
function branches() {
  const pairs = [...param("open").matchAll(/(\w*)-(\d{1,6})/g)];
  return Object.fromEntries(pairs.map(([, parent, count]) => [parent, Number(count)]));
}

/** @param {Row} row */
function keyOf(row) {
  return row.kind === "node" ? row.address : `more ${row.parent}`;
}

/**
 * The same rows in the same order, with fresh figures.
 * @param {Row[]} rows
 * @param {Tree} fresh
 * @returns {Row[]}
 */
function inPlace(rows, fresh) {
  const nodes = [...fresh.rows.filter((row) => row.kind === "node"), ...fresh.held];
  const byAddress = new Map(nodes.map((node) => [node.address, node]));
  return rows.map((row) => {
    if (row.kind === "more") return row;
    const { rails, children, expanded } = row;
    const node = fresh.closed.includes(row.address) ? CLOSED : byAddress.get(row.address);
    return { ...row, ...node, rails, children, expanded };
  });
}

/** @param {string} note */
function nothing(note) {
  if (param("search")) return empty("Nothing matches", `Search by name or address. ${note}.`);
  const issue = h("a", { class: "button primary", href: "#/issue" }, "Issue a delegate");
  return empty(
    "No agent can spend from this vault",
    "Give one a budget, and it shows here.",
    issue,
  );
}

function legend() {
  const keys = { spent: "Spent", handed: "Handed down", free: "Free" };
  const entries = Object.entries(keys).map(([kind, text]) => [h("span", `key ${kind}`), text]);
  return h("span", "row push", entries);
}

/**
 * @param {Row} row
 * @param {(parent: string, count: number) => void} open
 */
function drawRow(row, open) {
  const rails = row.rails.map((rail) => h("span", `rail ${rail}`));
  const item = { key: keyOf(row), class: rails.length ? "node" : "node root", tabindex: -1 };
  if (row.kind === "more") {
    const more = () => open(row.parent, row.shown + MORE);
    const label = `Show more (${row.hidden.toLocaleString()} left)`;
    return h("li", item, rails, button(label, "compact node-more", more, { key: "more" }));
  }
  const fold = {
    type: "button",
    class: "knob",
    "aria-expanded": String(row.expanded),
    "aria-label": `Sub-agents of ${row.name}`,
    onclick: () => open(row.address, row.expanded ? 0 : MORE),
  };
  const knob = row.children
    ? h("button", fold, icon("chevron", 16))
    : h("span", "knob", icon("dot", 16));
  // Each line is cut short and never wraps, so that no change of figures moves the rows below.
  const terms = row.terms.join(" · ");
  const who = h(
    "div",
    "stack tight",
    h("div", "node-name", agentLink(row), status(row), address(row.address)),
    h("p", { class: "small line node-note", title: row.note }, row.note),
    h("p", { class: "muted small line", title: terms }, terms),
  );
  return h(
    "li",
    { ...item, "aria-level": rails.length + 1, "data-status": row.status },
    rails,
    h("span", `rail own ${row.expanded ? "stem" : ""}`, knob),
    h("div", "node-body", who, budget(row), h("div", "node-actions", controls(row))),
  );
}
