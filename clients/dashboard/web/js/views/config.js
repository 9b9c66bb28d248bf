// What to give an MCP client, so that it runs as one agent.

import { resource } from "../api.js";
import { button, copy } from "../buttons.js";
import { h } from "../dom.js";
import { select } from "../forms.js";
import { loaded } from "../parts.js";
import { redraw } from "../screen.js";

/** @import { QuickStart } from "../types.js" */

/** @param {string} intent */
export function clientConfig(intent) {
  const start = resource("quick_start", () => ({ intent }));
  let chosen = "";

  /** @param {string} client */
  function choose(client) {
    chosen = client;
    redraw();
  }

  /** @param {QuickStart} it */
  function draw({ agent, key, unfunded, options, clients }) {
    const { id, config } = clients.find((client) => client.id === chosen) ?? clients[0];
    const titles = clients.map((client) => [client.id, client.title]);
    const note = key
      ? `The config names the key "${key}", and holds no secret.`
      : `The key of ${agent} is not on this machine. Where the agent runs, set DELEGATE_PRIVATE_KEY.`;
    const fees = `Unless a relayer pays its fees, send 0.01 SOL to the agent: ${agent}`;
    return h(
      "div",
      "padded stack",
      h(
        "div",
        "row",
        select("MCP client", titles, id, choose),
        h("span", "muted grow foreign", note),
      ),
      unfunded && h("p", "notice warn", fees),
      snippet("Add this entry to its MCP config", config),
      key && snippet("Or let Fuin add it", `fuin install ${id} ${options}`),
    );
  }

  return { load: start.load, draw: () => loaded(start, draw) };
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
