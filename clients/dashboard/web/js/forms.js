// Form controls, and the dialog that holds a short form.

import { fill, h } from "./dom.js";
import { button, prose, toast, whileBusy } from "./parts.js";

/** @import { Attributes, Child } from "./dom.js" */

/**
 * @param {string} name
 * @param {string} label
 * @param {Attributes & { hint?: string, whole?: boolean }} options
 */
export function field(name, label, { hint, whole, ...attributes } = {}) {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  return h(
    "label",
    whole ? "field whole" : "field",
    h("span", "label", label),
    h("input", { class: "input", name, ...plain, ...attributes }),
    hint && h("span", "muted small", hint),
  );
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {(value: string) => void} choose
 */
export function select(label, options, choose, chosen = "") {
  const element = h(
    "select",
    { class: "input", "aria-label": label, "data-key": label },
    options.map(([value, text]) => {
      const option = h("option", { selected: value === chosen }, text);
      option.value = value;
      return option;
    }),
  );
  element.addEventListener("change", () => choose(element.value));
  return element;
}

/**
 * @param {string} label
 * @param {(text: string) => void} search
 */
export function searchBox(label, search) {
  const attributes = { type: "search", placeholder: label, "aria-label": label };
  const element = h("input", { class: "input grow", ...attributes });
  element.addEventListener(
    "input",
    debounced(() => search(element.value.trim())),
  );
  return element;
}

/**
 * Calls `work` once typing has paused.
 * @param {() => void} work
 */
export function debounced(work) {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, 200);
  };
}

/**
 * What a form holds, leaving out blanks. Boxes that share a name are joined with commas.
 * @param {HTMLFormElement} form
 * @returns {Record<string, string>}
 */
export function values(form) {
  const data = new FormData(form);
  const pairs = [...data.keys()].map((name) => [name, data.getAll(name).join(",").trim()]);
  return Object.fromEntries(pairs.filter(([, value]) => value));
}

/**
 * Shows a modal form. It stays open, showing the error, until `submit` succeeds.
 * @param {{ title: string, body: Child[], verb?: string, look?: string,
 *   submit?: (values: Record<string, string>) => Promise<unknown> }} options
 */
export function ask({ title, body, verb, look = "primary", submit }) {
  const dialog = h("dialog", { "aria-label": title });
  const problem = h("p", { class: "notice bad", role: "alert", hidden: true });
  const go = h("button", `button ${look}`, verb);
  const cancel = button("Cancel", "push", () => dialog.close());
  const form = h(
    "form",
    "stack",
    h("h2", {}, title),
    body,
    problem,
    h("div", "row", cancel, submit && go),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    problem.hidden = true;
    const work = async () => {
      await submit?.(values(form));
      dialog.close();
    };
    whileBusy(go, work, (message) => {
      problem.hidden = false;
      fill(problem, prose(message));
      if (!dialog.open) toast(message, "bad");
    });
  });
  dialog.addEventListener("close", () => dialog.remove());
  dialog.append(form);
  document.body.appendChild(dialog).showModal();
  return dialog;
}
