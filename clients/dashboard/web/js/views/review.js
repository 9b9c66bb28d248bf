// A grant's form beside its worst case. Only a grant whose worst case is on screen can be signed.

import { act } from "../act.js";
import { call, hasCode } from "../api.js";
import { button } from "../buttons.js";
import { h } from "../dom.js";
import { debounced, Form } from "../forms.js";
import { card, facts, messageOf, problem } from "../parts.js";
import { SETTLE_MS } from "../pointer.js";
import { redraw } from "../screen.js";

/** @import { Child } from "../dom.js" */
/** @import { Acted, Action, Preview } from "../types.js" */

const CHANGED = "The worst case has just changed, so nothing was signed. Read it, then sign.";
/** Times are counted from the moment of signing, so they move on by themselves. */
const TIMES = /(\d{4}-\d\d-\d\d )?\d\d:\d\d UTC \([^)]*\)/g;

/**
 * @param {object} options
 * @param {"preview" | "preview_update" | "preview_rotation"} options.preview
 * @param {(form: Form) => Action | string} options.action or else what the form still needs
 * @param {(action: Action) => string} options.verb
 * @param {string} options.done
 * @param {(acted: Acted) => void} options.signed
 * @param {(name: string) => void} [options.typed]
 */
export function review(options) {
  /** @type {{ action: Action, preview: Preview } | undefined} */
  let shown;
  let [turn, unsettled, hint, isTyping, isSigning] = [0, 0, "", false, false];
  const checkSoon = debounced(() => {
    isTyping = false;
    check();
  });
  const form = new Form({}, (name) => {
    options.typed?.(name);
    turn++;
    isTyping = true;
    checkSoon();
  });

  async function check() {
    const mine = ++turn;
    /** @type {typeof shown} */
    let fresh;
    let error;
    try {
      const action = options.action(form);
      hint = typeof action === "string" ? action : "";
      if (typeof action !== "string") {
        fresh = { action, preview: await call(options.preview, action) };
      }
    } catch (cause) {
      if (hasCode(cause, "Offline") && isSigning) throw cause;
      error = cause;
    }
    if (mine !== turn) return;
    // One that changes by itself must be there to read before it can be signed.
    if (fresh && isShown(fresh.action) && gist(fresh) !== gist(shown)) {
      unsettled++;
      setTimeout(() => {
        unsettled--;
        redraw();
      }, SETTLE_MS);
    }
    [shown, form.error] = [fresh, error];
    redraw();
  }

  /** @param {Action | string} action */
  function isShown(action) {
    return JSON.stringify(action) === JSON.stringify(shown?.action);
  }

  function isCurrent() {
    try {
      return !isTyping && isShown(options.action(form));
    } catch {
      return false;
    }
  }

  async function sign() {
    const read = gist(shown);
    isSigning = true;
    try {
      await check();
      if (!shown || !isCurrent()) return;
      if (gist(shown) !== read) throw new Error(CHANGED);
      options.signed(await act(shown.action, options.done));
    } finally {
      isSigning = false;
    }
  }

  function verdict() {
    const culprit = form.culprit();
    if (culprit) {
      const show = () => {
        const input = document.getElementById(`field-${culprit}`);
        input?.closest("details")?.setAttribute("open", "");
        input?.focus();
      };
      return [problem(messageOf(form.error)), button("Go to the field", "", show)];
    }
    if (!shown) return form.problem() || h("p", "muted", hint || "Reading the chain…");
    const state = { key: "sign", "aria-disabled": (unsettled > 0 || !isCurrent()) && "true" };
    return [drawPreview(shown.preview), button(options.verb(shown.action), "primary", sign, state)];
  }

  return {
    form,
    /** Keeps the worst case fresh. */
    load: async () => {
      if (!isTyping && !isSigning) await check();
    },
    /** @param {Child[]} content the form */
    draw: (...content) =>
      h(
        "div",
        "columns",
        h(
          "form",
          { class: "card padded stack", onsubmit: (event) => event.preventDefault() },
          h("div", "narrow-only floats", form.problem()),
          content,
        ),
        h("div", "sticky", card("Before you sign", null, h("div", "padded stack", verdict()))),
      ),
  };
}

/** @param {{ preview: Preview } | undefined} shown */
function gist(shown) {
  return JSON.stringify(shown?.preview ?? null).replaceAll(TIMES, "");
}

/** @param {Preview} preview */
function drawPreview({ worst_case, rules, agent, vault, new_key, known_as }) {
  const known = known_as.length > 0 && h("div", "muted", `This is ${known_as.join(", and ")}.`);
  const items = rules.map((rule) => h("li", {}, rule));
  return [
    h("p", "worst strong", worst_case),
    h("ul", "rules", items),
    facts([
      ["Agent", new_key ? `A new key named ${new_key}` : [h("span", "mono", agent), known]],
      ["Vault", h("span", "mono", vault)],
    ]),
  ];
}
