// Form controls. A form's text lives in a `Form`, and its fields are drawn from that.

import { Refusal } from "./api.js";
import { h } from "./dom.js";
import { messageOf, problem, prose } from "./parts.js";
import { param, setParams } from "./route.js";
import { redraw } from "./screen.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @typedef {Attributes & { hint?: string, whole?: boolean, lines?: number }} FieldOptions */

const PLAIN = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
/** An amount with commas as this page writes them. Elsewhere a comma marks decimals. */
const GROUPED = /^\$?[1-9]\d{0,2}(,\d{3})+(?![\d,])/;

export class Form {
  /** @type {unknown} */
  error;
  /** The fields that have been drawn, and so can show an error of their own. */
  #fields = new Set();

  /**
   * @param {Record<string, string>} values
   * @param {(name: string) => void} changed
   */
  constructor(values = {}, changed = () => {}) {
    this.values = values;
    this.changed = changed;
  }

  /** What it holds, leaving out blanks. */
  filled() {
    const pairs = Object.entries(this.values).map(([name, text]) => [name, text.trim()]);
    return /** @type {Record<string, string>} */ (Object.fromEntries(pairs.filter(([, it]) => it)));
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  set(name, text) {
    this.values[name] = text;
    this.changed(name);
    redraw();
  }

  /** The field that the error is about. */
  culprit() {
    const field = this.error instanceof Refusal && this.error.field;
    return field && this.#fields.has(field) ? field : undefined;
  }

  /** An error that belongs to no one field. */
  problem() {
    return Boolean(this.error) && !this.culprit() && problem(messageOf(this.error));
  }

  /**
   * @param {string} name
   * @param {string} label
   * @param {FieldOptions} options
   */
  field(name, label, { hint, whole, lines, ...attributes } = {}) {
    this.#fields.add(name);
    const [value, isWrong] = [this.values[name] ?? "", this.culprit() === name];
    const reading = !lines && GROUPED.test(value) && `Read as ${value.replaceAll(",", "")}.`;
    const id = `field-${name}`;
    const input = h(lines ? "textarea" : "input", {
      class: "input",
      ...{ id, name, value, rows: lines, ...PLAIN, ...attributes },
      "aria-invalid": isWrong && "true",
      "aria-describedby": `${id}-note`,
      oninput: (event) => this.set(name, textOf(event)),
    });
    const note = isWrong
      ? h("span", { class: "wrong", role: "alert" }, prose(`${label}: ${messageOf(this.error)}`))
      : reading || hint;
    return h(
      "div",
      { class: whole ? "field whole" : "field", key: name },
      h("label", { class: "label", for: id }, label),
      input,
      h("span", { class: "muted small", id: `${id}-note` }, note),
    );
  }
}

/**
 * @param {Attributes} input
 * @param {string} title
 * @param {string} text
 */
export function choice(input, title, text) {
  const words = h("span", {}, h("span", "label", title), h("div", "muted small", text));
  return h("label", "choice", h("input", input), words);
}

/**
 * @param {string} legend
 * @param {Child[]} choices
 */
export function group(legend, choices) {
  return h("fieldset", {}, h("legend", "label", legend), h("div", "choices", choices));
}

/**
 * @param {string} label
 * @param {string[][]} options each one's value and text
 * @param {string} value
 * @param {(value: string) => void} choose
 */
export function select(label, options, value, choose) {
  return h(
    "select",
    { class: "input", "aria-label": label, value, onchange: (event) => choose(textOf(event)) },
    options.map(([value, text]) => h("option", { value, key: value }, text)),
  );
}

/**
 * A view's filters, which are kept in the address bar.
 * @param {() => unknown} load
 * @param {() => Record<string, string>} also what else each change sets
 */
export function filters(load, also = () => ({})) {
  let search = param("search");
  /** @param {Record<string, string>} changes */
  function change(changes) {
    setParams({ ...also(), ...changes });
    redraw();
    load();
  }
  const searchSoon = debounced(() => change({ search: search.trim() }));
  return {
    change,
    /** @param {string} label */
    search: (label) =>
      h("input", {
        class: "input grow",
        type: "search",
        placeholder: label,
        "aria-label": label,
        value: search,
        oninput(event) {
          search = textOf(event);
          searchSoon();
        },
      }),
    /** @type {(name: string, label: string, options: string[][]) => Child} */
    select: (name, label, options) =>
      select(label, options, param(name), (value) => change({ [name]: value })),
    /** @type {(name: string, label: string, shown?: string) => Child} */
    date: (name, label, shown = "") =>
      h(
        "label",
        "row muted",
        label,
        h("input", {
          class: "input",
          type: "date",
          // A day that is half typed has no value yet, and must not be drawn over.
          ...(document.activeElement?.id !== name && { value: param(name) || shown }),
          id: name,
          onchange: (event) => change({ [name]: textOf(event) }),
        }),
      ),
  };
}

/**
 * Calls `work` once typing has paused, unless the view has been left by then.
 * @param {() => void} work
 */
export function debounced(work) {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  const cancel = () => clearTimeout(timer);
  return () => {
    cancel();
    timer = setTimeout(work, 200);
    addEventListener("hashchange", cancel, { once: true });
  };
}

/** @param {Event} event */
function textOf(event) {
  return /** @type {HTMLInputElement} */ (event.currentTarget).value;
}
