// What has happened in the vault, as the chain's own instructions tell it.

import { call } from "../api.js";
import { h, painter } from "../dom.js";
import { searchBox, select } from "../forms.js";
import {
  address,
  button,
  card,
  empty,
  heading,
  lineage,
  loading,
  moment,
  withAddresses,
} from "../parts.js";

/** @import { Activity, Chart, Entry, View } from "../types.js" */

const PAGE = 50;
/** @type {[string, string][]} */
const KINDS = [
  ["", "Everything"],
  ["spending", "Agents' spending"],
  ["control", "Everything else"],
];
/** @type {[string, string][]} */
const PERIODS = [
  ["day", "Last 24 hours"],
  ["week", "Last 7 days"],
  ["month", "Last 30 days"],
  ["all", "All time"],
];

/** @returns {View} */
export function activityView() {
  const filter = { search: "", kind: "", period: "month", limit: PAGE };
  const chart = h("div", "padded stack tight", loading());
  const list = h("div", {}, loading());
  const paintChart = painter(chart, drawChart);
  const paintList = painter(list, drawList);
  const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  let turn = 0;

  async function refresh() {
    const mine = ++turn;
    const { chart, ...rest } = await call("activity", query());
    if (mine !== turn) return;
    paintChart(chart);
    paintList(rest);
  }

  const query = () => ({ ...filter, kind: filter.kind || null, time_zone });

  /** @param {Partial<typeof filter>} change */
  function look(change) {
    Object.assign(filter, { limit: PAGE }, change);
    return refresh();
  }

  async function exportCsv() {
    const { csv } = await call("csv", query());
    const href = URL.createObjectURL(new Blob([csv], { type: "text/csv" }));
    h("a", { href, download: "fuin-activity.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href));
  }

  /** @param {Omit<Activity, "chart">} activity */
  function drawList({ entries, more, note }) {
    if (!entries.length)
      return empty("Nothing to show", note || "No activity matches these filters.");
    const older = () => look({ limit: filter.limit + PAGE });
    return [
      h("ol", { "aria-label": "Activity" }, entries.map(drawEntry)),
      (more || note) &&
        h("div", "card-foot row muted small", more && button("Show older", "compact", older), note),
    ];
  }

  const tools = h(
    "div",
    "card-head",
    searchBox("Search activity", (search) => look({ search })),
    select("Kind", KINDS, (kind) => look({ kind })),
  );
  const title = heading(
    "Activity",
    "Read from the chain, as it happens.",
    select("Period", PERIODS, (period) => look({ period }), filter.period),
    button("Export CSV", "", exportCsv),
  );
  return {
    content: [title, card("Spending", null, chart), h("section", "card", tools, list)],
    refresh,
  };
}

/** @param {Chart} chart */
function drawChart({ total, note, peak, columns }) {
  const bars = columns.map(({ label, value, share }) =>
    h("div", {
      class: share ? "column some" : "column",
      title: `${label}: ${value}`,
      "--share": `${share / 10}%`,
    }),
  );
  const spent = columns.filter((it) => it.share).map((it) => `${it.label}: ${it.value}`);
  const ends = [columns[0], columns.at(-1)].map((column) => h("span", {}, column?.label));
  return [
    h("div", "row", h("span", "figure-value number", total), h("span", "muted", note)),
    h("p", "muted small right", peak),
    h(
      "div",
      { class: "chart", role: "img", "aria-label": spent.join(", ") || "No spending" },
      bars,
    ),
    h("div", "spread muted small", ends),
  ];
}

/** @param {Entry} entry */
function drawEntry(entry) {
  const proof = entry.explorer
    ? h("a", { href: entry.explorer, target: "_blank", rel: "noreferrer" }, "Explorer")
    : address(entry.signature);
  return h(
    "li",
    "list-item entry",
    moment(new Date(entry.time * 1000), "muted small number"),
    h(
      "div",
      {},
      h("p", {}, withAddresses(entry.what, address)),
      h("p", "small", lineage(entry.lineage)),
    ),
    h("div", "right", h("p", "strong", entry.value), h("p", "small", proof)),
  );
}
