// Issuing a delegate or a root intent.

import { selection } from "../api.js";
import { h } from "../dom.js";
import { choice, group } from "../forms.js";
import { card, heading, messageOf } from "../parts.js";
import { href, param } from "../route.js";
import { toast } from "../toast.js";
import { clientConfig } from "./config.js";
import { fields, flatten, nest } from "./grant.js";
import { PRESETS } from "./presets.js";
import { review } from "./review.js";

/** @import { View } from "../types.js" */

const FROM_LINK = "A link filled this in, and an agent may have made it. Check every limit.";

/**
 * The address may give a `grant` as JSON to start from, or name the intent that has been `issued`.
 * @returns {View}
 */
export function issueView() {
  return param("issued") ? issuedView(param("issued")) : formView();
}

/** @returns {View} */
function formView() {
  const linked = linkedGrant();
  /** The fields that the guardian has set, which no preset replaces. */
  const typed = new Set();
  let preset = 0;
  const editor = review({
    preview: "preview",
    action(form) {
      const values = form.filled();
      if (!values.agent || !values.budget) {
        return "Name the agent and its budget, to see the worst case.";
      }
      return { permissions: [], levels_below: "0", ...nest(values), action: "issue" };
    },
    verb: (action) => (Number(action.levels_below) ? "Sign root intent" : "Issue delegate"),
    done: "It is issued.",
    // Neither Reload nor Back may offer the same grant again.
    signed: ({ address }) => location.replace(href("issue", { issued: address })),
    typed: (name) => typed.add(name),
  });
  const { form } = editor;
  form.values = linked ?? flatten(PRESETS[preset].grant);

  /** @param {number} index */
  function usePreset(index) {
    // A preset is chosen for what it may do, so that much of it always counts.
    const isKept = (/** @type {string[]} */ [name]) => typed.has(name) && name !== "permissions";
    const kept = Object.entries(form.filled()).filter(isKept);
    preset = index;
    form.values = { ...flatten(PRESETS[index].grant), ...Object.fromEntries(kept) };
    form.set("permissions", form.values.permissions);
  }

  const presets = () =>
    PRESETS.map(({ title, text }, index) => {
      const onchange = () => usePreset(index);
      return choice(
        { type: "radio", name: "preset", checked: index === preset, onchange },
        title,
        text,
      );
    });
  return {
    load: editor.load,
    draw: () => [
      heading("Issue", "Give an agent a budget, and read its worst case before you sign."),
      editor.draw(
        linked ? h("p", "notice warn", FROM_LINK) : group("Start from", presets()),
        fields(form, true),
      ),
    ],
  };
}

/**
 * @param {string} intent
 * @returns {View}
 */
function issuedView(intent) {
  const config = clientConfig(intent);
  const next = [
    h("a", { class: "button", href: "#/issue" }, "Issue another"),
    h("a", { class: "button primary", href: href("agent", { intent }) }, "See its page"),
  ];
  return {
    load: config.load,
    draw: () => [
      heading("Issued", "It is live on chain. Now connect the agent.", next),
      card("Quick Start", h("span", "mono muted", intent), config.draw()),
    ],
  };
}

function linkedGrant() {
  if (!param("grant")) return undefined;
  try {
    if ((param("vault") || selection.vault) !== selection.vault) {
      throw new Error("its vault is not on this cluster");
    }
    return flatten({ permissions: ["transfer"], levels_below: 7, ...JSON.parse(param("grant")) });
  } catch (error) {
    toast(`The link was not used: ${messageOf(error)}.`, "bad");
    return undefined;
  }
}
