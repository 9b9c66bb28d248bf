// Issuing a delegate or a root intent. Only a grant whose worst case is on screen can be signed.

import { act } from "../act.js";
import { call, selection } from "../api.js";
import { fill, h } from "../dom.js";
import { debounced, select } from "../forms.js";
import { button, card, copy, facts, heading, messageOf, prose, toast } from "../parts.js";
import { choice, fields, flatten, group, PRESETS, read, write } from "./grant.js";

/** @import { Preview, QuickStart, View } from "../types.js" */
/** @import { Grant } from "./grant.js" */

const FROM_LINK = "A link filled this in, and an agent may have made it. Check every limit.";

/**
 * @param {URLSearchParams} query `grant` holds a grant as JSON, to start from
 * @returns {View}
 */
export function issueView(query) {
  const linked = linkedGrant(query);
  const form = h("form", "stack", fields(linked ?? {}));
  const verdict = h("div", { class: "padded stack", "aria-live": "polite" });
  const presets = group(
    "Start from",
    PRESETS.map(({ title, text }, index) => choice("radio", "preset", String(index), title, text)),
  );
  const editor = h(
    "section",
    "card padded stack",
    linked ? h("p", "notice warn", FROM_LINK) : presets,
    form,
  );
  const page = h(
    "div",
    "stack",
    heading("Issue", "Give an agent a budget. The chain enforces every limit that you set here."),
    h("div", "columns", editor, h("div", "sticky", card("Before you sign", null, verdict))),
  );
  let turn = 0;

  async function review() {
    const mine = ++turn;
    try {
      const grant = read(form);
      if (!grant.agent || !grant.budget) {
        fill(verdict, h("p", "muted", "Name the agent and its budget, to see the worst case."));
        return;
      }
      const preview = await call("preview", grant);
      if (mine === turn)
        fill(
          verdict,
          drawPreview(preview, grant, () => mine === turn && sign(grant)),
        );
    } catch (error) {
      if (mine === turn) fill(verdict, h("p", "notice bad", prose(messageOf(error))));
    }
  }

  /** @param {Grant} grant */
  async function sign(grant) {
    const { address } = await act({ action: "issue", ...grant }, "It is issued.");
    // A reload must not offer the same grant again.
    history.replaceState(null, "", "#/issue");
    const start = await call("quick_start", { intent: address }).then(drawQuickStart, (error) =>
      h("p", "notice warn", prose(messageOf(error))),
    );
    const again = button("Issue another", "", () =>
      fill(page, issueView(new URLSearchParams()).content),
    );
    const agents = h("a", { class: "button primary", href: "#/agents" }, "See it in the tree");
    const title = heading("Issued", "It is live on chain. Now connect the agent.", again, agents);
    fill(
      page,
      title,
      card("Quick Start", h("span", "mono muted", address), h("div", "padded stack", start)),
    );
    scrollTo(0, 0);
  }

  /** @param {number} index */
  function usePreset(index) {
    presets.querySelectorAll("input")[index].checked = true;
    write(form, flatten(PRESETS[index].grant), ["agent", "name"]);
    review();
  }

  const reviewSoon = debounced(review);
  form.addEventListener("input", () => {
    turn++;
    verdict.querySelector("button")?.setAttribute("disabled", "");
    reviewSoon();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  presets.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLInputElement) usePreset(Number(target.value));
  });
  if (linked) {
    write(form, linked);
    review();
  } else usePreset(0);
  return { content: [page] };
}

/** @param {URLSearchParams} query */
function linkedGrant(query) {
  const text = query.get("grant");
  if (!text) return undefined;
  try {
    if ((query.get("vault") ?? selection.vault) !== selection.vault) {
      throw new Error("its vault is not on this cluster");
    }
    return flatten({ permissions: ["transfer"], levels_below: 7, ...JSON.parse(text) });
  } catch (error) {
    toast(`The link was not used: ${messageOf(error)}.`, "bad");
    return undefined;
  }
}

/**
 * @param {Preview} preview
 * @param {Grant} grant
 * @param {() => unknown} sign
 */
function drawPreview({ worst_case, rules, agent, vault, new_key }, grant, sign) {
  const holder = new_key ? `A new key named ${new_key}` : h("span", "mono", agent);
  return [
    h("p", "worst strong", worst_case),
    h(
      "ul",
      "rules",
      rules.map((rule) => h("li", {}, rule)),
    ),
    facts([
      ["Agent", holder],
      ["Vault", h("span", "mono", vault)],
    ]),
    button(grant.levels_below ? "Sign root intent" : "Issue delegate", "primary", sign),
  ];
}

/** @param {QuickStart} start */
function drawQuickStart({ agent, key, unfunded, options: flags, clients }) {
  const details = h("div", "stack");
  /** @param {string} chosen */
  const show = (chosen) => {
    const { id, config } = clients.find((client) => client.id === chosen) ?? clients[0];
    const command = `fuin install ${id} ${flags}`;
    fill(
      details,
      snippet("Paste this into its MCP config", config),
      key && snippet("Or let Fuin add it", command),
    );
  };
  show("");
  const options = clients.map(({ id, title }) => /** @type {[string, string]} */ ([id, title]));
  const note = key
    ? `The config names the key "${key}", and holds no secret.`
    : `The key of ${agent} is not on this machine. Where the agent runs, set DELEGATE_PRIVATE_KEY.`;
  return h(
    "div",
    "stack",
    h("div", "row", select("MCP client", options, show), h("span", "muted grow foreign", note)),
    unfunded &&
      h("p", "notice warn", `Unless a relayer pays its fees, send 0.01 SOL to the agent: ${agent}`),
    details,
  );
}

/**
 * @param {string} title
 * @param {string} text
 */
function snippet(title, text) {
  const take = button("Copy", "compact push", () => copy(text), { "aria-label": `Copy: ${title}` });
  return h(
    "div",
    "stack tight",
    h("div", "row", h("h3", {}, title), take),
    h("pre", { class: "code", tabindex: 0 }, text),
  );
}
