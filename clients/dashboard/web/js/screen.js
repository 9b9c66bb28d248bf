// The whole page is drawn from state. Whatever changes that state asks here for a new drawing.

import { guarded } from "./pointer.js";

let app = { draw() {}, async refresh() {} };
/** The focused element and its ancestors, innermost first. */
let focused = /** @type {EventTarget[]} */ ([]);

/** @param {typeof app} given */
export function start(given) {
  app = given;
}

export function redraw() {
  guarded(app.draw);
  keepFocus();
}

/** Reads the chain again, and draws what it says. */
export function refresh() {
  return app.refresh();
}

/** If the focused control has gone, the keyboard goes on from the nearest thing that held it. */
function keepFocus() {
  const [control, ...around] = focused.filter((it) => it instanceof HTMLElement);
  if (!control || control.isConnected || document.activeElement !== document.body) return;
  around
    .find((it) => it.isConnected && it.hasAttribute("tabindex"))
    ?.focus({ preventScroll: true });
}

addEventListener("focusin", (event) => {
  const isInDialog = event.target instanceof Element && event.target.closest("dialog");
  if (!isInDialog) focused = event.composedPath();
});
