// The one line that says what an action came to.

import { byId, h, patch } from "./dom.js";
import { prose } from "./parts.js";
import { guarded } from "./pointer.js";

/** @import { Tone } from "./parts.js" */

const GOOD_MS = 5000;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/**
 * A failure or a warning stays until it is dismissed, and a step without a tone until the next one.
 * @param {string} text
 * @param {Tone} tone
 */
export function toast(text, tone = "good") {
  const dismiss = { type: "button", class: "button compact push", onclick: clearToast };
  const content = h(
    "div",
    { class: `toast notice ${tone}`, role: tone === "bad" && "alert", key: tone },
    prose(text),
    (tone === "bad" || tone === "warn") && h("button", dismiss, "Dismiss"),
  );
  guarded(() => patch(byId("toasts"), content));
  clearTimeout(timer);
  if (tone === "good") timer = setTimeout(clearToast, GOOD_MS);
}

export function clearToast() {
  patch(byId("toasts"), null);
}
