// The bar and banners around every view, and what stands in for a view until there is a vault.

import { act, freezeAll } from "./act.js";
import { IS_PUBLIC, selection, selectVault, signIn, signOut } from "./api.js";
import { address, button } from "./buttons.js";
import { ask, closeDialog } from "./dialog.js";
import { h } from "./dom.js";
import { select } from "./forms.js";
import { icon } from "./icons.js";
import { badge, empty, foreign, messageOf, prose, short } from "./parts.js";
import { redraw, refresh } from "./screen.js";
import * as wallet from "./wallet.js";

/** @import { Overview, Vault } from "./types.js" */

const STRANGER = "You are not this vault's guardian, so you can only look.";
const UNKNOWN = "This vault is not known to be yours. Connect the guardian's wallet.";

/**
 * @param {Overview} overview
 * @param {Vault | undefined} vault none while another is being read
 * @param {(vault: string) => void} switchVault
 */
export function bar(overview, vault, switchVault) {
  const { cluster, sandbox, mainnet, vaults } = overview;
  const chosen = selection.vault;
  const choices = vaults.map((it) => [it, `Vault ${short(it)}`]);
  if (chosen && !vaults.includes(chosen)) choices.push([chosen, `Not yours: ${short(chosen)}`]);
  const label = [icon("lock", 16), vault?.frozen ? "Frozen" : "Freeze"];
  const state = { key: chosen, "aria-disabled": vault?.frozen && "true" };
  return [
    badge(cluster, mainnet ? "good" : "warn"),
    chosen &&
      (choices.length > 1
        ? select("Vault", choices, chosen, switchVault)
        : h("span", "muted", "Vault ", address(chosen))),
    h(
      "span",
      "row push",
      (!sandbox || IS_PUBLIC) && walletButton(),
      IS_PUBLIC && !wallet.connected() && button("Sign out", "", () => signOut().then(refresh)),
      chosen && button(label, "danger freeze", () => freeze(overview), state),
    ),
  ];
}

/**
 * @param {Overview} overview
 * @param {Vault | undefined} vault
 * @param {unknown} failure
 */
export function banners(overview, vault, failure) {
  if (!vault) return null;
  const others = openElsewhere(overview);
  const unfreeze = () => act({ action: "unfreeze" }, "The vault is open again.");
  return [
    Boolean(failure) &&
      h("p", "notice bad", prose(`${messageOf(failure)} What is shown may be out of date.`)),
    !isOwn(overview, vault) && h("p", "notice warn", overview.signer ? STRANGER : UNKNOWN),
    vault.frozen &&
      h(
        "div",
        "notice warn row",
        h("span", "grow", `${frozenText(others)} You can still withdraw.`),
        others.length > 0 && button("Freeze all vaults", "compact danger", () => freezeAll(others)),
        button("Unfreeze", "compact", unfreeze),
      ),
  ];
}

/**
 * A link can name anybody's vault.
 * @param {Overview} overview
 * @param {Vault} vault
 */
export function isOwn({ signer, vaults }, { address, guardian }) {
  return signer ? signer === guardian : vaults.includes(address);
}

/** @param {Overview} overview */
export function welcome({ sandbox, cluster, signer }) {
  if (!sandbox && !signer) {
    const text = `Your wallet is the guardian of your vaults on ${cluster}. Fuin never sees its key.`;
    return empty("Connect your wallet", text, button("Choose a wallet", "primary", chooseWallet));
  }
  const text = sandbox
    ? "A vault holds the money that agents may spend. On the sandbox, it starts with test funds."
    : "A vault holds the money that agents may spend. Only you can withdraw from it.";
  return empty("Create your first vault", text, button("Create vault", "primary", createVault));
}

export function locked() {
  if (!IS_PUBLIC) {
    const text =
      "Open the link that `fuin dashboard` printed. Each run has a new one, and it unlocks this tab too.";
    return empty("This tab is locked", text);
  }
  const account = wallet.connected()?.address;
  return empty(
    "Sign in",
    "Your wallet signs a message to show that you are the guardian. That moves no funds.",
    account && button(`Sign in as ${short(account)}`, "primary", () => signIn().then(refresh)),
    button("Choose a wallet", account ? "quiet" : "primary", chooseWallet),
  );
}

export async function createVault() {
  const { address } = await act({ action: "create_vault" }, "The vault is created.");
  selectVault(address);
  redraw();
  await refresh();
}

/** @param {Overview} overview */
function freeze(overview) {
  return act({ action: "freeze" }, frozenText(openElsewhere(overview)));
}

/** @param {Overview} overview */
function openElsewhere({ open_vaults }) {
  return open_vaults.filter((it) => it !== selection.vault);
}

/** @param {string[]} others the guardian's vaults that are still open */
function frozenText(others) {
  const which = others.length > 1 ? `${others.length} other vaults` : "other vault";
  const rest = others.length ? ` Those of your ${which} still can.` : "";
  return `This vault is frozen, so its agents cannot spend.${rest}`;
}

function walletButton() {
  const connected = wallet.connected();
  if (!connected) return button("Connect wallet", "", chooseWallet);
  const name = foreign(connected.name, "wide-only");
  return button([name, h("span", "mono muted", short(connected.address))], "", () =>
    ask({
      title: "Your wallet",
      body: () => h("p", "mono", connected.address),
      verb: IS_PUBLIC ? "Sign out" : "Disconnect",
      async submit() {
        if (IS_PUBLIC) await signOut();
        await wallet.disconnect();
      },
    }),
  );
}

function chooseWallet() {
  const body = () => {
    const buttons = wallet.available().map((found) => {
      const picture = h("img", { src: found.icon, alt: "", width: 20, height: 20 });
      return button([picture, foreign(found.name)], "", () =>
        wallet.connect(found).finally(closeDialog),
      );
    });
    const note = buttons.length
      ? "A hardware wallet signs through the browser wallet that it is paired with."
      : "No Solana wallet was found in this browser. On a phone, open this page in your wallet's own browser.";
    return [h("p", "muted", note), h("div", "stack tight", buttons)];
  };
  ask({ title: "Connect a wallet", body });
}
