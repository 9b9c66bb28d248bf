// Buttons that do their work once for each press.

import { h } from "./dom.js";
import { messageOf, short } from "./parts.js";
import { DOUBLE_CLICK_MS } from "./pointer.js";
import { toast } from "./toast.js";

/** @import { Attributes, Child } from "./dom.js" */

/** When each button was last pressed by keyboard, which the pointer's shield does not cover. */
const pressedAt = /** @type {WeakMap<HTMLElement, number>} */ (new WeakMap());

/**
 * @param {Child} label
 * @param {string} look
 * @param {() => unknown} work
 * @param {Attributes} attributes
 */
export function button(label, look, work, attributes = {}) {
  // A button never becomes another one. Those that take turns in one place share a key.
  const key = attributes["aria-label"] ?? (typeof label === "string" ? label : undefined);
  const all = { type: "button", class: `button ${look}`, key, onclick: pressing(work) };
  return h("button", { ...all, ...attributes }, label);
}

/** @param {string} text */
export async function copy(text) {
  await navigator.clipboard.writeText(text);
  toast("Copied.");
}

/**
 * An address, shortened. Pressing it copies the whole.
 * @param {string} whole
 */
export function address(whole) {
  const attributes = { type: "button", class: "address", "aria-label": `Copy ${whole}` };
  return h(
    "button",
    { ...attributes, title: whole, onclick: pressing(() => copy(whole)) },
    short(whole),
  );
}

/**
 * @param {string} name
 * @param {() => Promise<{ csv: string }>} make
 */
export function csvButton(name, make) {
  return button("Export CSV", "", async () => {
    const href = URL.createObjectURL(new Blob([(await make()).csv], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href));
  });
}

/**
 * @param {() => unknown} work
 * @returns {(event: Event) => Promise<void>}
 */
function pressing(work) {
  return async (event) => {
    const control = /** @type {HTMLElement} */ (event.currentTarget);
    const isByKey = event instanceof UIEvent && event.detail === 0;
    const since = performance.now() - (pressedAt.get(control) ?? -Infinity);
    if (control.ariaBusy || control.ariaDisabled || (isByKey && since < DOUBLE_CLICK_MS)) return;
    pressedAt.set(control, performance.now());
    control.ariaBusy = "true";
    try {
      await work();
    } catch (error) {
      toast(messageOf(error), "bad");
    } finally {
      control.ariaBusy = null;
    }
  };
}
