// Changing an intent's limits. Only the fields that were changed are sent.

import { Refusal, resource } from "../api.js";
import { h } from "../dom.js";
import { foreign, heading, loaded } from "../parts.js";
import { href, param } from "../route.js";
import { fields, flatten, nest, READ_ONLY } from "./grant.js";
import { review } from "./review.js";

/** @import { Form } from "../forms.js" */
/** @import { View } from "../types.js" */

/** The limits that an empty field lifts. */
const CAPS = /^(per_|approve_above|uses$)/;
/** Fields that mean nothing apart. */
const TOGETHER = [
  ["period", "per_period"],
  ["predicate.price_token", "predicate.min_price_usd", "predicate.max_price_usd"],
];

/** @returns {View} */
export function editView() {
  const intent = param("intent");
  const page = href("agent", { intent });
  const terms = resource("terms", () => ({ intent }));
  /** @type {Record<string, string> | undefined} */
  let before;
  const editor = review({
    preview: "preview_update",
    action(form) {
      const changed = changes(before ?? {}, form);
      if (!Object.keys(changed).length) return "Change a limit, to see the new worst case.";
      return { ...nest(changed), action: "update", intent };
    },
    verb: () => "Save limits",
    done: "The limits are changed.",
    signed: () => location.replace(page),
  });

  async function load() {
    if (!before) await terms.load();
    if (!before && terms.data) {
      before = flatten(terms.data.grant);
      editor.form.values = { ...before };
    }
    await editor.load();
  }

  const cancel = h("a", { class: "button", href: page }, "Cancel");
  return {
    load,
    draw: () => [
      heading("Edit limits", "What you leave alone stays. An emptied cap is lifted.", cancel),
      loaded(terms, ({ name }) =>
        editor.draw(h("h2", {}, foreign(name)), fields(editor.form, false)),
      ),
    ],
  };
}

/**
 * @param {Record<string, string>} before
 * @param {Form} form
 */
function changes(before, form) {
  const now = form.filled();
  if (before.period && now.period && before.period !== now.period) {
    const message = "Another period would be a second cap. Empty this cap and save, then add it.";
    throw new Refusal({ code: "InvalidArgument", message }, "period");
  }
  const names = Object.keys({ ...before, ...now }).filter((name) => before[name] !== now[name]);
  /** @type {Record<string, string>} */
  const changed = {};
  for (const name of TOGETHER.filter((set) => set.some((it) => names.includes(it))).flat()) {
    if (now[name] ?? before[name]) changed[name] = now[name] ?? before[name];
  }
  for (const name of names) {
    const goesWithAnother = name === "max_loss" || (name === "period" && !now.per_period);
    if (now[name]) changed[name] = now[name];
    else if (CAPS.test(name)) changed[name] = "unlimited";
    else if (name === READ_ONLY) changed[name] = "false";
    else if (!goesWithAnother) {
      const message = "This can be changed, but not removed. For that, issue a new grant.";
      throw new Refusal({ code: "InvalidArgument", message }, name);
    }
  }
  return changed;
}
