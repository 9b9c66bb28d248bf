// One intent: every limit, what it holds, what it did and was refused, and how to connect it.

import { act } from "../act.js";
import { resource, TIME_ZONE } from "../api.js";
import { address, button } from "../buttons.js";
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import {
  agentLink,
  badge,
  card,
  facts,
  foreign,
  loaded,
  moment,
  short,
  withAddresses,
} from "../parts.js";
import { href, param } from "../route.js";
import { entries } from "./activity.js";
import { clientConfig } from "./config.js";
import { budget, controls, hasEnded, status } from "./node.js";

/** @import { Agent, Node, View } from "../types.js" */

const RECENT = 10;

/** @returns {View} */
export function agentView() {
  const intent = param("intent");
  const agent = resource("agent", () => ({ intent, old_key: param("old_key") || null }));
  const query = { search: intent, period: "all", limit: RECENT, time_zone: TIME_ZONE };
  const activity = resource("activity", () => query);
  const config = clientConfig(intent);
  /** The key that the config is for. */
  let configured = "";

  async function load() {
    await Promise.all([agent.load(), activity.load()]);
    const key = agent.data?.node.agent;
    if (key && key !== configured) await config.load();
    configured = key ?? "";
  }

  /** @param {Agent} it */
  function draw(it) {
    const all = h("a", { href: href("activity", { search: intent, period: "all" }) }, "See all");
    const recent = loaded(activity, (found) => [
      h("p", "padded muted", h("span", "strong", found.chart.total), ` spent ${found.chart.note}`),
      entries(found.entries),
    ]);
    return [
      head(it),
      it.sweepable_key && sweepOffer(it.sweepable_key),
      summary(it),
      h(
        "div",
        "columns",
        h("div", "stack", card("Activity", all, recent), card("Refusals", null, refusals(it))),
        h("div", "stack", positions(it), limits(it), recipients(it)),
      ),
      !hasEnded(it.node) && card("Client config", null, config.draw()),
    ];
  }

  return { load, draw: () => loaded(agent, draw) };
}

/** @param {Agent} agent */
function head({ node, ancestors }) {
  const above = ancestors.map((it) => [" › ", agentLink(it)]);
  /** @param {string} view */
  const link = (view) => ({ class: "button quiet", href: href(view, { intent: node.address }) });
  const own = hasEnded(node)
    ? button("Close", "quiet", () => close(node))
    : [h("a", link("edit"), "Edit limits"), h("a", link("rotate"), "Replace key")];
  return h(
    "div",
    "heading",
    h(
      "div",
      {},
      h("p", "muted", h("a", { href: "#/agents" }, "Agents"), above),
      h("div", "row", h("h1", {}, foreign(node.name)), status(node)),
    ),
    h("div", { class: "row", tabindex: -1 }, own, controls(node, "")),
  );
}

/** @param {Agent} agent */
function summary({ node, worst_case }) {
  const below = { href: href("agents", { search: node.address }) };
  const who = facts([
    ["Intent", address(node.address)],
    ["Key", [address(node.agent), " ", button("Ban", "compact quiet danger", () => ban(node))]],
    ["Spent", node.spent],
    ["Handed down", node.handed_down],
    ["Sub-agents", node.descendants ? h("a", below, node.descendants.toLocaleString()) : "None"],
  ]);
  const now = h(
    "div",
    "stack",
    h("p", "ask", node.note),
    budget(node),
    h("p", "muted", worst_case),
  );
  return h("section", "card padded halves", now, who);
}

/** @param {Agent} agent */
function limits({ limits }) {
  /** @param {string} text */
  const words = (text) => withAddresses(text, address);
  const rows = limits.map(({ name, own, above }) => {
    const theirs = above.map((text) => h("div", "muted small", words(text)));
    return /** @type {[string, ReturnType<typeof h>]} */ ([name, h("div", {}, words(own), theirs)]);
  });
  const note = limits.some((it) => it.above.length) && "Those above it bind too";
  return card("Limits", h("span", "muted small", note), h("div", "padded", facts(rows)));
}

/** @param {Agent} agent */
function recipients({ recipients }) {
  const items = recipients.map((it) =>
    h("li", "list-item", it.name, h("span", "mono", it.address)),
  );
  const list = h("ul", { class: "scrolls", tabindex: 0 }, items);
  return items.length > 0 && card("It may pay only", null, list);
}

/** @param {Agent} agent */
function positions({ positions, profit }) {
  if (!profit && !positions.length) return null;
  const items = positions.map(({ symbol, amount, value }) =>
    h(
      "li",
      "list-item number",
      foreign(`${amount} ${symbol}`),
      h("span", "push", value ?? "No price"),
    ),
  );
  const result = profit && badge(`Profit ${profit}`, profit.startsWith("+") ? "good" : "bad");
  const body = items.length ? h("ul", {}, items) : h("p", "padded muted", "It holds nothing now.");
  return card("Positions", result, body);
}

/** @param {Agent} agent */
function refusals({ refusals }) {
  if (!refusals.length) return h("p", "padded muted", "None is recorded on this machine.");
  const items = refusals.map(({ time, rule, message, name }) =>
    h(
      "li",
      "list-item",
      h(
        "div",
        "stack tight",
        h(
          "p",
          "row small",
          moment(new Date(time), "muted"),
          badge(rule, "bad"),
          foreign(name ?? ""),
        ),
        h("p", {}, foreign(message)),
      ),
    ),
  );
  return h("ol", { "aria-label": "Refusals" }, items);
}

/** @param {string} key */
function sweepOffer(key) {
  const text = `The retired key ${short(key)} is on this machine, and still has funds of its own.`;
  const sweep = () => act({ action: "sweep_key", key }, "The key is swept.");
  return h(
    "div",
    "notice warn row",
    h("span", "grow", text),
    button("Sweep key", "compact", sweep),
  );
}

/** @param {Node} node */
function ban({ agent }) {
  const text =
    "Every intent that it holds in this vault is revoked for good, with all under it. Nobody can give it another until you lift the ban.";
  ask({
    title: "Ban this key?",
    body: () => [h("p", "mono", agent), h("p", "muted", text)],
    verb: "Ban key",
    look: "danger",
    submit: () => act({ action: "ban", key: agent }, "The key is banned."),
  });
}

/** @param {Node} node */
function close(node) {
  ask({
    title: "Close it?",
    body: () => h("p", "muted", "Its rent goes back to whoever paid it, and its history stays."),
    verb: "Close intent",
    async submit() {
      await act({ action: "close", intent: node.address }, "It is closed.");
      location.replace("#/agents");
    },
  });
}
