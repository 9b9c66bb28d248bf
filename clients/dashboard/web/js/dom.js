// Describes elements, and makes the document match a description with as few changes as it can.
// An element that stays keeps its focus, its typed text and a click that has begun on it.
// A string only ever becomes a text node or an attribute's value, never markup.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: Event) => void)>} Attributes */
/** @typedef {{ tag: string, attributes: Attributes, children: Child[] }} Description */
/** @typedef {Description | string | false | null | undefined | readonly Child[]} Child */

const SVG = ["svg", "path"];
/** What the person can change. For these the element's state counts, and not its attribute. */
const STATE = ["value", "checked"];

/** @type {WeakMap<Node, { key: string, attributes: Attributes }>} */
const drawn = new WeakMap();

/**
 * An element is the same one from drawing to drawing if it has the same `key` among its siblings,
 * or else the same place.
 * @param {string} tag
 * @param {Attributes | string} attributes or just the class
 * @param {Child[]} children
 * @returns {Description}
 */
export function h(tag, attributes = {}, ...children) {
  return {
    tag,
    attributes: typeof attributes === "string" ? { class: attributes } : attributes,
    children,
  };
}

/**
 * @param {Element} parent
 * @param {Child} content
 */
export function patch(parent, content) {
  const old = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.key, node]));
  const nodes = [...keyed(content, "")].map(([key, child]) => {
    const node = old.get(key) ?? create(child);
    old.delete(key);
    update(node, key, child);
    return node;
  });
  // Those that go are removed first, so that the others need not move, which would blur them.
  const kept = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Child} child
 * @param {string} place
 * @returns {Generator<[string, Description | string]>}
 */
function* keyed(child, place) {
  if (!child) return;
  if (typeof child === "string") yield [place, child];
  else if ("tag" in child) yield [`${child.tag} ${child.attributes.key ?? place}`, child];
  else for (const [index, inner] of child.entries()) yield* keyed(inner, `${place}.${index}`);
}

/**
 * @param {Description | string} child
 * @returns {ChildNode}
 */
function create(child) {
  if (typeof child === "string") return document.createTextNode(child);
  if (!SVG.includes(child.tag)) return document.createElement(child.tag);
  return document.createElementNS("http://www.w3.org/2000/svg", child.tag);
}

/**
 * @param {ChildNode} node
 * @param {string} key
 * @param {Description | string} child
 */
function update(node, key, child) {
  const before = drawn.get(node)?.attributes ?? {};
  drawn.set(node, { key, attributes: typeof child === "string" ? {} : child.attributes });
  if (typeof child === "string") {
    if (node.nodeValue !== child) node.nodeValue = child;
    return;
  }
  const element = /** @type {HTMLElement} */ (node);
  // A select can take a value only once it has its options.
  patch(element, child.children);
  for (const name of Object.keys({ ...before, ...child.attributes })) {
    const value = child.attributes[name];
    if (STATE.includes(name)) setState(element, name, value);
    else if (value !== before[name] && name !== "key") set(element, name, value);
  }
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {Attributes[string]} value
 */
function setState(element, name, value) {
  if (value !== undefined && Reflect.get(element, name) !== value)
    Reflect.set(element, name, value);
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {Attributes[string]} value
 */
function set(element, name, value) {
  if (name.startsWith("on")) Reflect.set(element, name, typeof value === "function" ? value : null);
  else if (name.startsWith("--")) element.style.setProperty(name, String(value));
  else if (value === true) element.setAttribute(name, "");
  else if (value || value === 0) element.setAttribute(name, String(value));
  else element.removeAttribute(name);
}
