// What the vault holds, what it allows, and the most that agents could still spend.

import { act } from "../act.js";
import { resource } from "../api.js";
import { address, button } from "../buttons.js";
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { badge, card, foreign, heading, loaded, meter } from "../parts.js";
import { createVault, isOwn } from "../shell.js";
import { deposit, withdraw } from "./funds.js";
import { banned, baskets, exchanges } from "./lists.js";

/** @import { Asset, Vault, View } from "../types.js" */

/** @returns {View} */
export function vaultView() {
  const lists = resource("lists");
  /** @param {boolean} mayMove */
  const title = (mayMove) =>
    heading(
      "Vault",
      "Your money, and how much of it agents can reach.",
      button("New vault", "quiet", confirmNewVault),
      mayMove && button("Withdraw", "", withdraw),
      mayMove && button("Deposit", "primary", deposit),
    );
  /** @type {View["draw"]} */
  const draw = (vault, overview) => [
    title(isOwn(overview, vault)),
    figures(vault),
    h(
      "div",
      "columns",
      card("Assets", button("List an asset", "compact", listAsset), assets(vault)),
      h(
        "div",
        "stack",
        exchanges(vault.programs),
        loaded(lists, (it) => [baskets(it.baskets), banned(it.banned)]),
      ),
    ),
    h("a", { class: "button phone-only", href: "#/contacts" }, "Contacts"),
  ];
  return { load: lists.load, draw };
}

/** @param {Vault} vault */
function figures(vault) {
  const exposure = h(
    "section",
    "card figure",
    h("h2", "muted", "The most that agents could still spend"),
    h("p", { class: "figure-value headline number", id: "exposure" }, vault.exposure),
    meter("Share of the vault's value", vault.exposure_share),
    h("p", "muted", vault.exposure_note, " ", h("a", { href: "#/agents" }, "See who can spend")),
  );
  const total = h(
    "section",
    "card figure",
    h("h2", "muted", "In the vault"),
    h("p", "figure-value number", vault.total),
    h("p", "muted", vault.total_note),
  );
  return h("div", "figures", exposure, total);
}

/** @param {Vault} vault */
function assets(vault) {
  const columns = ["Asset", "Balance", "Value"].map((name, index) =>
    h("th", { scope: "col", class: index > 0 && "right" }, name),
  );
  const header = h("tr", {}, columns, h("th", {}, h("span", "unseen", "Actions")));
  const rows = [
    vault.assets.map((it) => assetRow(it, it.enabled ? "Disable" : "Enable", "Off for agents")),
    vault.shares.map((it) => assetRow(it)),
    vault.escrowed.map((it) =>
      assetRow({ ...it, enabled: false, note: "" }, undefined, "In escrow"),
    ),
    vault.unlisted.map((it) => assetRow(it, "List", "Not listed")),
  ];
  return h("table", {}, h("thead", "wide-only", header), h("tbody", {}, rows));
}

/**
 * @param {Asset} asset
 * @param {string} [verb] what its button does, if it has one
 * @param {string} [off] what to call it while agents cannot spend it
 */
function assetRow({ mint, symbol, balance, value, note, enabled }, verb, off) {
  const done = `Agents ${enabled ? "can no longer" : "can now"} spend ${symbol}.`;
  const toggle = () => act({ action: enabled ? "disable_asset" : "set_asset", asset: mint }, done);
  const name = h("div", "row", foreign(symbol, "strong"), !enabled && off && badge(off));
  const label = { "aria-label": `${verb} ${symbol}`, key: "toggle" };
  return h(
    "tr",
    { class: "asset", key: verb && mint },
    h("td", {}, name, h("div", "muted small", note || (verb === "List" && address(mint)))),
    h("td", "right", balance),
    h("td", "right", value ?? h("span", "muted", "No price")),
    h("td", "right", verb && button(verb, "compact quiet muted", toggle, label)),
  );
}

function listAsset() {
  const hint = "A symbol that Fuin has a price feed for, such as JUP, or a mint's address.";
  ask({
    title: "List an asset",
    body: (form) => [
      form.field("asset", "Asset", { required: true, hint }),
      form.field("daily_cap", "Daily cap", {
        placeholder: "None",
        hint: "For all agents together.",
      }),
    ],
    verb: "List asset",
    submit: (form) => act({ action: "set_asset", ...form }, "The asset is listed."),
  });
}

function confirmNewVault() {
  const text = "It has its own funds and agents. A vault never closes, so its rent stays in it.";
  ask({
    title: "Create another vault",
    body: () => h("p", "muted", text),
    verb: "Create vault",
    submit: createVault,
  });
}
