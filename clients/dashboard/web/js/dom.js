// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: Event) => void)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} attributes or just the class
 * @param {(Child | Child[])[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const named = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(named)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (value === true) element.setAttribute(name, "");
    else if (value || value === 0) element.setAttribute(name, String(value));
  }
  element.append(...present(children));
  return element;
}

/**
 * Replaces an element's content. Keyboard focus stays on the control with the same `data-key`.
 * @param {HTMLElement} region
 * @param {(Child | Child[])[]} children
 */
export function fill(region, ...children) {
  const focused = document.activeElement;
  const key = region.contains(focused) && focused?.getAttribute("data-key");
  region.replaceChildren(...present(children));
  const same = key && region.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (same instanceof HTMLElement) same.focus({ preventScroll: true });
}

/**
 * A function that draws data into `region`, unless it is what was drawn last.
 * @template Data
 * @param {HTMLElement} region
 * @param {(data: Data) => Child | Child[]} draw
 * @returns {(data: Data) => void}
 */
export function painter(region, draw) {
  let drawn = "";
  return (data) => {
    const text = JSON.stringify(data);
    if (text !== drawn) fill(region, draw(data));
    drawn = text;
  };
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {(Child | Child[])[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.flat().filter(Boolean));
}

const ICONS = {
  vault: "M4 4h16v15H4zM7 19v2M17 19v2M15 11.5a3 3 0 1 1-6 0 3 3 0 0 1 6 0M12 8.5V7",
  tree: "M4 3h8v5H4zM13 10h7v4h-7zM13 17h7v4h-7zM8 8v11h5M8 12h5",
  plus: "M12 5v14M5 12h14",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  activity: "M3 12h4l3-7 4 14 3-7h4",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  chevron: "M9 6l6 6-6 6",
  dot: "M14 12a2 2 0 1 1-4 0 2 2 0 0 1 4 0",
};

/** @typedef {keyof typeof ICONS} Icon */

/** @param {Icon} name */
export function icon(name, size = 18) {
  const space = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(space, "svg");
  const look = {
    viewBox: "0 0 24 24",
    width: size,
    height: size,
    fill: "none",
    stroke: "currentColor",
    "stroke-width": 1.8,
    "stroke-linecap": "round",
    "stroke-linejoin": "round",
    "aria-hidden": true,
  };
  for (const [key, value] of Object.entries(look)) svg.setAttribute(key, String(value));
  svg.appendChild(document.createElementNS(space, "path")).setAttribute("d", ICONS[name]);
  return svg;
}
