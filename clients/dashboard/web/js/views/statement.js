// A period's balances, and its spending by agent, payee and day.

import { call, resource, TIME_ZONE } from "../api.js";
import { address, csvButton } from "../buttons.js";
import { h } from "../dom.js";
import { filters } from "../forms.js";
import { card, foreign, heading, loaded, meter } from "../parts.js";
import { href, param, route } from "../route.js";

/** @import { Statement, Total, View } from "../types.js" */

/** A statement goes through the whole history, so it is not made again on every poll. */
const FRESH_MS = 10_000;
const COLUMNS = ["Opening", "In", "Out", "Closing"];

/** @returns {View} */
export function statementView() {
  const query = () => ({ from: param("from"), to: param("to"), time_zone: TIME_ZONE });
  const statement = resource("statement", query);
  // Choosing one end of the period leaves the other where it is.
  const ends = () => ({
    from: statement.data?.from ?? param("from"),
    to: statement.data?.to ?? param("to"),
  });
  const filter = filters(statement.load, () => ({
    ...ends(),
    ...Object.fromEntries(route().query),
  }));
  let madeAt = -Infinity;
  return {
    async load() {
      if (performance.now() - madeAt < FRESH_MS) return;
      await statement.load();
      madeAt = performance.now();
    },
    draw: () => [
      heading(
        "Statement",
        `Spends at their worth when they happened. Days are in ${TIME_ZONE} time.`,
        filter.date("from", "From", statement.data?.from),
        filter.date("to", "To", statement.data?.to),
        csvButton("fuin-statement.csv", () => call("statement_csv", query())),
      ),
      loaded(statement, draw),
    ],
  };
}

/** @param {Statement} statement */
function draw({ from, to, assets, agents, payees, days, notes }) {
  const header = COLUMNS.map((name) => h("th", { scope: "col", class: "right" }, name));
  const rows = assets.map((it) =>
    h(
      "tr",
      "balance",
      h("th", { scope: "row" }, foreign(it.asset, "strong")),
      [it.opening, it.in, it.out, it.closing].map((amount, index) =>
        h("td", { class: "right", "data-name": COLUMNS[index] }, amount),
      ),
    ),
  );
  const head = h("thead", "wide-only", h("tr", {}, h("th", { scope: "col" }, "Asset"), header));
  const balances = [
    h("table", {}, head, h("tbody", {}, rows)),
    h("p", "card-foot muted small", notes.join(" ")),
  ];
  /** @type {(role: string) => (total: Total) => Record<string, string> | undefined} */
  const of =
    (role) =>
    ({ address }) =>
      address ? { search: address, role, from, to } : undefined;
  return [
    card("Balances", null, balances),
    h(
      "div",
      "pair",
      totals("By agent", agents, of("spender")),
      totals("By payee", payees, of("payee")),
    ),
    totals("By day", days, ({ name }) => ({ from: name, to: name })),
  ];
}

/**
 * @param {string} title
 * @param {Total[]} lines
 * @param {(total: Total) => Record<string, string> | undefined} filter finds its entries
 */
function totals(title, lines, filter) {
  const items = lines.map((total) => {
    const query = filter(total);
    const link = query && href("activity", { ...query, period: "range", kind: "spending" });
    const name = total.name ? foreign(total.name, "strong") : "No name";
    return h(
      "li",
      "list-item total",
      h("p", "row", name, total.address && address(total.address)),
      h("a", { class: "strong number right", href: link }, total.usd),
      meter(total.usd, total.share),
      h("p", "muted small", total.detail),
    );
  });
  const list = h("ol", { class: "scrolls", "aria-label": title, tabindex: 0 }, items);
  const count = items.length > 0 && h("span", "muted small", `${items.length} in all`);
  return card(title, count, items.length ? list : h("p", "padded muted", "Nothing in these days."));
}
