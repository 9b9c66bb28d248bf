// The modal dialog, which holds one short form at a time.

import { button } from "./buttons.js";
import { byId, h, patch } from "./dom.js";
import { Form } from "./forms.js";
import { messageOf } from "./parts.js";
import { redraw } from "./screen.js";
import { toast } from "./toast.js";

/** @import { Child } from "./dom.js" */
/**
 * @typedef {object} Question
 * @property {string} title
 * @property {(form: Form) => Child} body
 * @property {string} [verb]
 * @property {string} [look]
 * @property {(values: Record<string, string>) => Promise<unknown>} [submit]
 */
/** @typedef {Question & { form: Form, busy: boolean, key: number }} Asked */

const element = /** @type {HTMLDialogElement} */ (byId("dialog"));
/** @type {Asked | undefined} */
let current;
let count = 0;

/**
 * The dialog stays open, showing the error, until `submit` succeeds.
 * @param {Question} question
 */
export function ask(question) {
  current = { ...question, form: new Form(), busy: false, key: ++count };
  redraw();
}

export function closeDialog() {
  current = undefined;
  redraw();
}

export function drawDialog() {
  if (!current && element.open) element.close();
  patch(byId("question"), current && draw(current));
  if (current && !element.open) element.showModal();
}

/** @param {Asked} asked */
function draw(asked) {
  const { title, body, verb, look = "primary", form, busy, key } = asked;
  const fields = body(form);
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    if (!asked.busy) submit(asked);
  };
  return h(
    "form",
    { class: "stack", key, onsubmit },
    h("h2", { id: "dialog-title" }, title),
    form.problem(),
    fields,
    h(
      "div",
      "row",
      button("Cancel", "push", closeDialog),
      verb && h("button", { class: `button ${look}`, "aria-busy": busy && "true" }, verb),
    ),
  );
}

/** @param {Asked} asked */
async function submit(asked) {
  asked.busy = true;
  redraw();
  try {
    await asked.submit?.(asked.form.filled());
    if (current === asked) current = undefined;
  } catch (error) {
    asked.form.error = error;
    if (current !== asked) toast(messageOf(error), "bad");
  }
  asked.busy = false;
  redraw();
  document.getElementById(`field-${asked.form.culprit()}`)?.focus();
}

element.addEventListener("cancel", (event) => {
  event.preventDefault();
  closeDialog();
});
element.addEventListener("close", () => element.open || closeDialog());
