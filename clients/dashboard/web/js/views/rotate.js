// Giving an intent to another key.

import { resource } from "../api.js";
import { h } from "../dom.js";
import { foreign, heading, loaded } from "../parts.js";
import { href, param } from "../route.js";
import { review } from "./review.js";

/** @import { View } from "../types.js" */

const KEEPS = "It keeps its budget, totals and sub-agents. The agent then needs the new config.";
const HINT = "A new name makes a key on this machine. Or give a key's name, or any address.";

/** @returns {View} */
export function rotateView() {
  const intent = param("intent");
  const agent = resource("agent", () => ({ intent }));
  const editor = review({
    preview: "preview_rotation",
    action(form) {
      const { to } = form.filled();
      return to ? { action: "rotate", intent, to } : "Name the new key, to see its worst case.";
    },
    verb: () => "Replace key",
    done: "The key is replaced.",
    signed: () =>
      location.replace(href("agent", { intent, old_key: agent.data?.node.agent ?? "" })),
  });

  async function load() {
    // Read once, so that it still names the old key after the change.
    if (!agent.data) await agent.load();
    await editor.load();
  }

  const cancel = h("a", { class: "button", href: href("agent", { intent }) }, "Cancel");
  return {
    load,
    draw: () => [
      heading("Replace the key", KEEPS, cancel),
      loaded(agent, ({ node }) =>
        editor.draw(
          h("h2", {}, foreign(node.name)),
          h("p", "muted", "The key ", h("span", "mono", node.agent), " will no longer have it."),
          editor.form.field("to", "New key", { hint: HINT }),
        ),
      ),
    ],
  };
}
