// What has happened in the vault, as the chain's own instructions tell it.

import { call, resource, TIME_ZONE } from "../api.js";
import { address, button, csvButton } from "../buttons.js";
import { h } from "../dom.js";
import { filters, select } from "../forms.js";
import { card, empty, heading, lineage, loaded, moment, withAddresses } from "../parts.js";
import { param } from "../route.js";

/** @import { Activity, Chart, Entry, View } from "../types.js" */

const PAGE = 50;
const KINDS = [
  ["", "Everything"],
  ["spending", "Agents' spending"],
  ["control", "Everything else"],
];
const PERIODS = [
  ["day", "Last 24 hours"],
  ["week", "Last 7 days"],
  ["month", "Last 30 days"],
  ["all", "All time"],
  ["range", "Choose dates"],
];

/** @returns {View} */
export function activityView() {
  const activity = resource("activity", query);
  const filter = filters(activity.load, () => ({ limit: "", role: "" }));

  /** @param {Activity} it */
  function drawList(it) {
    if (!it.entries.length) {
      return empty("Nothing to show", it.note || "No activity matches these filters.");
    }
    const older = () => filter.change({ limit: String(query().limit + PAGE), role: param("role") });
    const more = it.more && button("Show older", "compact", older);
    return [
      entries(it.entries),
      (more || it.note) && h("div", "card-foot row muted small", more, it.note),
    ];
  }

  function draw() {
    const period = param("period") || "month";
    /** @param {string} period */
    const choose = (period) => filter.change({ period, from: "", to: "" });
    const tools = [filter.search("Search activity"), filter.select("kind", "Kind", KINDS)];
    return [
      heading(
        "Activity",
        "Read from the chain, as it happens.",
        select("Period", PERIODS, period, choose),
        period === "range" && [filter.date("from", "From"), filter.date("to", "To")],
        csvButton("fuin-activity.csv", () => call("csv", query())),
      ),
      card(
        "Spending",
        h("a", { href: "#/statement" }, "By agent and payee"),
        loaded(activity, (it) => drawChart(it.chart)),
      ),
      h(
        "section",
        { class: "card", tabindex: -1 },
        h("div", "card-head", tools),
        activity.data && drawList(activity.data),
      ),
    ];
  }

  return { load: activity.load, draw };
}

function query() {
  return {
    search: param("search"),
    role: param("role") || null,
    kind: param("kind") || null,
    period: param("period").replace("range", "") || "month",
    from: param("from"),
    to: param("to"),
    limit: Number.parseInt(param("limit"), 10) || PAGE,
    time_zone: TIME_ZONE,
  };
}

/**
 * Each bar carries its value. On a narrow screen the bars lie on their sides, beside their days.
 * @param {Chart} chart
 */
function drawChart({ total, note, step, columns }) {
  const bars = columns.map(({ label, value, brief, share }) =>
    h(
      "li",
      { class: share ? "column some" : "column", title: `${label}: ${value}`, "--share": share },
      h("span", "column-label", label),
      h("span", "column-bar"),
      h("span", { class: "column-brief", "aria-hidden": "true" }, share > 0 && brief),
      h("span", "column-value", value),
    ),
  );
  return h(
    "div",
    "padded stack tight",
    h("div", "row", h("span", "figure-value number", total), h("span", "muted", note)),
    h("ol", { class: "chart", "aria-label": "Spending over time" }, bars),
    h("p", "muted small", `${step}.`),
  );
}

/** @param {Entry[]} all */
export function entries(all) {
  return h("ol", { "aria-label": "Activity" }, all.map(drawEntry));
}

/** @param {Entry} entry */
function drawEntry(entry) {
  const proof = entry.explorer
    ? h("a", { href: entry.explorer, target: "_blank", rel: "noreferrer" }, "Explorer")
    : address(entry.signature);
  return h(
    "li",
    { class: "list-item entry", key: entry.signature + entry.what },
    moment(new Date(entry.time * 1000), "muted small number"),
    h(
      "div",
      {},
      h("p", "foreign", withAddresses(entry.what, address)),
      h("p", "small", lineage(entry.lineage)),
    ),
    h("div", "right", h("p", "strong", entry.value), h("p", "small", proof)),
  );
}
