// The bar and banners around every view, and what stands in for a view until there is a vault.

import { act, CHANGED } from "./act.js";
import { selectVault } from "./api.js";
import { h, icon } from "./dom.js";
import { ask, select } from "./forms.js";
import { address, badge, button, empty, foreign, prose, short } from "./parts.js";
import * as wallet from "./wallet.js";

/** @import { Overview } from "./types.js" */

/**
 * @param {Omit<Overview, "vault"> & { vault: { address: string, frozen: boolean } | null }} overview
 */
export function bar({ cluster, sandbox, mainnet, vaults, vault }) {
  /** @param {string} chosen */
  const choose = (chosen) => {
    selectVault(chosen);
    dispatchEvent(new Event(CHANGED));
  };
  const choices = vaults.map((it) => /** @type {[string, string]} */ ([it, `Vault ${short(it)}`]));
  const freeze = () => act({ action: "freeze" }, "The vault is frozen. No agent can spend.");
  return [
    badge(cluster, mainnet ? "good" : "warn"),
    vaults.length > 1 && vault && vaults.includes(vault.address)
      ? select("Vault", choices, choose, vault?.address)
      : vault && h("span", "muted", "Vault ", address(vault.address)),
    h(
      "span",
      "row push",
      !sandbox && walletButton(),
      vault && !vault.frozen && button([icon("lock", 16), "Freeze"], "danger", freeze),
    ),
  ];
}

/** @param {{ frozen: boolean, stranger: boolean, problem: string }} state */
export function banners({ frozen, stranger, problem }) {
  const unfreeze = () => act({ action: "unfreeze" }, "The vault is open again.");
  return [
    problem && h("p", "notice bad", prose(`${problem} What is shown may be out of date.`)),
    stranger && h("p", "notice warn", "You are not this vault's guardian, so you can only look."),
    frozen &&
      h(
        "div",
        "notice warn row",
        h("span", "grow", "This vault is frozen. No agent can spend, and you can still withdraw."),
        button("Unfreeze", "compact", unfreeze),
      ),
  ];
}

/** @param {Overview} overview */
export function welcome({ sandbox, cluster }) {
  if (!sandbox && !wallet.connected()) {
    const text = `Your wallet is the guardian of your vaults on ${cluster}. Fuin never sees its key.`;
    return empty("Connect your wallet", text, button("Choose a wallet", "primary", chooseWallet));
  }
  const text = sandbox
    ? "A vault holds the money that agents may spend. On the sandbox, it starts with test funds."
    : "A vault holds the money that agents may spend. Only you can withdraw from it.";
  return empty("Create your first vault", text, button("Create vault", "primary", createVault));
}

export async function createVault() {
  const { address } = await act({ action: "create_vault" }, "The vault is created.");
  selectVault(address);
  dispatchEvent(new Event(CHANGED));
}

function walletButton() {
  const connected = wallet.connected();
  if (!connected) return button("Connect wallet", "", chooseWallet);
  const label = [foreign(connected.name), h("span", "mono muted", short(connected.address))];
  return button(label, "", () =>
    ask({
      title: "Your wallet",
      body: [h("p", "mono", connected.address)],
      verb: "Disconnect",
      submit: wallet.disconnect,
    }),
  );
}

function chooseWallet() {
  const buttons = wallet.available().map((found) => {
    const picture = h("img", { src: found.icon, alt: "", width: 20, height: 20 });
    return button([picture, foreign(found.name)], "", async () => {
      await wallet.connect(found);
      dialog.close();
    });
  });
  const note = buttons.length
    ? "A hardware wallet signs through the browser wallet that it is paired with."
    : "No Solana wallet was found in this browser. Install one, then reload this page.";
  const body = [h("p", "muted", note), h("div", "stack tight", buttons)];
  const dialog = ask({ title: "Connect a wallet", body });
}
