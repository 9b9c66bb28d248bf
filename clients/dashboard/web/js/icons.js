// Line drawings, on a grid of 24.

import { h } from "./dom.js";

const ICONS = {
  vault: "M4 4h16v15H4zM7 19v2M17 19v2M15 11.5a3 3 0 1 1-6 0 3 3 0 0 1 6 0M12 8.5V7",
  tree: "M4 3h8v5H4zM13 10h7v4h-7zM13 17h7v4h-7zM8 8v11h5M8 12h5",
  plus: "M12 5v14M5 12h14",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  activity: "M3 12h4l3-7 4 14 3-7h4",
  statement: "M6 3h12v18H6zM9 8h6M9 12h6M9 16h3",
  contacts: "M16 8a4 4 0 1 1-8 0 4 4 0 0 1 8 0M4 21a8 6 0 0 1 16 0",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  chevron: "M9 6l6 6-6 6",
  dot: "M14 12a2 2 0 1 1-4 0 2 2 0 0 1 4 0",
};

/** @typedef {keyof typeof ICONS} Icon */

/** @param {Icon} name */
export function icon(name, size = 18) {
  const look = { class: "icon", viewBox: "0 0 24 24", width: size, height: size };
  return h("svg", { ...look, "aria-hidden": "true" }, h("path", { d: ICONS[name] }));
}
