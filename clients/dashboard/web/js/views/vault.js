// What the vault holds, what it allows, and the most that agents could still spend.

import { act } from "../act.js";
import { selection } from "../api.js";
import { h, painter } from "../dom.js";
import { ask, field } from "../forms.js";
import { address, badge, button, card, foreign, heading, loading, meter } from "../parts.js";
import { createVault } from "../shell.js";

/** @import { Asset, Program, Vault, View } from "../types.js" */

const AMOUNT = { required: true, placeholder: "1.5 SOL", hint: "With its unit, such as 20 USDC." };

/** @returns {View} */
export function vaultView() {
  const body = h("div", "stack", loading());
  const paint = painter(body, draw);
  const title = heading(
    "Vault",
    "Your money, and how much of it agents can reach.",
    button("New vault", "quiet", confirmNewVault),
    button("Withdraw", "", withdraw),
    button("Deposit", "primary", deposit),
  );
  return { content: [title, body], refresh: async (vault) => paint(vault) };
}

/** @param {Vault} vault */
function draw(vault) {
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
  const columns = ["Asset", "Balance", "Value"].map((name, index) =>
    h("th", { scope: "col", class: index > 0 && "right" }, name),
  );
  const header = h("tr", {}, columns, h("th", {}, h("span", "unseen", "Actions")));
  const assets = h(
    "table",
    {},
    h("thead", "wide-only", header),
    h("tbody", {}, vault.assets.map(assetRow), vault.shares.map(sharesRow)),
  );
  const programs = vault.programs.length
    ? h("ul", {}, vault.programs.map(programRow))
    : h("p", "padded muted", "None, so no agent can swap.");
  return [
    h("div", "figures", exposure, total),
    h(
      "div",
      "columns",
      card("Assets", button("List an asset", "compact", listAsset), assets),
      card("Allowed exchanges", button("Allow one", "compact", allowProgram), programs),
    ),
  ];
}

/** @param {Asset} asset */
function assetRow({ mint, symbol, balance, value, note, enabled }) {
  const verb = enabled ? "Disable" : "Enable";
  const done = `Agents ${enabled ? "can no longer" : "can now"} spend ${symbol}.`;
  const toggle = () => act({ action: enabled ? "disable_asset" : "set_asset", asset: mint }, done);
  const name = h("div", "row", foreign(symbol, "strong"), !enabled && badge("Off for agents"));
  const label = { "aria-label": `${verb} ${symbol}` };
  return h(
    "tr",
    "asset",
    h("td", {}, name, h("div", "muted small", note)),
    h("td", "right", balance),
    h("td", "right", value ?? h("span", "muted", "No price")),
    h("td", "right", button(verb, "compact quiet muted", toggle, label)),
  );
}

/** @param {Asset} shares */
function sharesRow({ symbol, balance, value }) {
  return h(
    "tr",
    "asset",
    h("td", {}, foreign(symbol, "strong")),
    h("td", "right", balance),
    h("td", "right", value ?? h("span", "muted", "No price")),
    h("td", {}),
  );
}

/** @param {Program} program */
function programRow({ address: program, name }) {
  const remove = () =>
    act(
      { action: "set_program", address: program, remove: true },
      "The exchange is no longer allowed.",
    );
  return h(
    "li",
    "list-item",
    h("div", {}, h("div", "strong", name ?? "Unknown program"), address(program)),
    button("Remove", "compact quiet muted push", remove, { "aria-label": `Remove ${program}` }),
  );
}

function deposit() {
  ask({
    title: "Deposit into the vault",
    body: [
      field("amount", "Amount", AMOUNT),
      h(
        "p",
        "muted",
        "A plain transfer to the vault's address works too: ",
        h("span", "mono", selection.vault),
      ),
    ],
    verb: "Deposit",
    submit: (form) => act({ action: "deposit", ...form }, "The deposit has arrived."),
  });
}

function withdraw() {
  ask({
    title: "Withdraw from the vault",
    body: [
      field("amount", "Amount", AMOUNT),
      field("to", "To", { placeholder: "Your own wallet", hint: "Or another address." }),
    ],
    verb: "Withdraw",
    submit: (form) => act({ action: "withdraw", ...form }, "The withdrawal is done."),
  });
}

function listAsset() {
  const hint = "A symbol that Fuin has a price feed for, such as JUP, or a mint's address.";
  ask({
    title: "List an asset",
    body: [
      field("asset", "Asset", { required: true, hint }),
      field("daily_cap", "Daily cap", { placeholder: "None", hint: "For all agents together." }),
    ],
    verb: "List asset",
    submit: (form) => act({ action: "set_asset", ...form }, "The asset is listed."),
  });
}

function allowProgram() {
  const hint = "jupiter, meteora or a program's address. Swaps must still meet the oracle's floor.";
  ask({
    title: "Allow an exchange",
    body: [field("address", "Program", { required: true, hint })],
    verb: "Allow",
    submit: (form) => act({ action: "set_program", ...form }, "It is allowed."),
  });
}

function confirmNewVault() {
  const text = "It has its own funds and agents. A vault never closes, so its rent stays in it.";
  ask({
    title: "Create another vault",
    body: [h("p", "muted", text)],
    verb: "Create vault",
    submit: createVault,
  });
}
