// The exchanges and baskets that a vault allows, and the keys that it bans.

import { act } from "../act.js";
import { address, button } from "../buttons.js";
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { badge, card, foreign } from "../parts.js";

/** @import { Child } from "../dom.js" */
/** @import { Action, Basket, Program } from "../types.js" */

/** @param {Program[]} programs */
export function exchanges(programs) {
  const items = programs.map((it) => {
    const remove = { action: "set_program", address: it.address, remove: true };
    const control = quiet("Remove", it.address, remove, "The exchange is no longer allowed.");
    return item(it.address, h("div", "strong", it.name ?? "Unknown program"), control);
  });
  const allow = button("Allow one", "compact", allowProgram);
  return card("Allowed exchanges", allow, list(items, "None, so no agent can swap."));
}

/** @param {Basket[]} all */
export function baskets(all) {
  const items = all.map(({ address, name, holds, value, listed, in_escrow }) => {
    const delist = { action: "set_basket", address, remove: true };
    const recall = { action: "recall", basket: address };
    const words = [
      h(
        "div",
        "row",
        foreign(name ?? "No such basket", "strong"),
        in_escrow && badge("In escrow", "warn"),
      ),
      h("div", "muted small", holds.join(", "), value && ` · the vault holds ${value}`),
    ];
    return item(address, words, [
      in_escrow && quiet("Recall", address, recall, "The escrow is back in the vault."),
      listed && quiet("Remove", address, delist, "The basket is no longer listed."),
    ]);
  });
  const add = button("List a basket", "compact", listBasket);
  return card("Baskets", add, list(items, "None, so no agent can enter a fund."));
}

/** @param {string[]} keys */
export function banned(keys) {
  const items = keys.map((key) =>
    item(key, null, quiet("Unban", key, { action: "unban", key }, "The ban is lifted.")),
  );
  return keys.length > 0 && card("Banned keys", null, h("ul", "scrolls", items));
}

/**
 * @param {Child[]} items
 * @param {string} none
 */
function list(items, none) {
  return items.length ? h("ul", {}, items) : h("p", "padded muted", none);
}

/**
 * @param {string} key its address
 * @param {Child} words
 * @param {Child} controls
 */
function item(key, words, controls) {
  return h("li", { class: "list-item", key }, h("div", "grow", words, address(key)), controls);
}

/**
 * @param {string} verb
 * @param {string} subject
 * @param {Action} action
 * @param {string} done
 */
function quiet(verb, subject, action, done) {
  const label = { "aria-label": `${verb} ${subject}` };
  return button(verb, "compact quiet muted", () => act(action, done), label);
}

function allowProgram() {
  const hint = "jupiter, meteora or a program's address. Swaps must still meet the oracle's floor.";
  ask({
    title: "Allow an exchange",
    body: (form) => form.field("address", "Program", { required: true, hint }),
    verb: "Allow",
    submit: (form) => act({ action: "set_program", ...form }, "It is allowed."),
  });
}

function listBasket() {
  const hint = "Its address, since anyone can launch a basket under any name.";
  ask({
    title: "List a basket",
    body: (form) => form.field("address", "Basket", { required: true, hint }),
    verb: "List basket",
    submit: (form) => act({ action: "set_basket", ...form }, "The basket is listed."),
  });
}
