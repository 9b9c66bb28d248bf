// Picks the view that the address names, and keeps it fresh.

import { call, hasCode, selection, selectVault, TOKEN, takeToken } from "./api.js";
import { closeDialog, drawDialog } from "./dialog.js";
import { byId, h, patch } from "./dom.js";
import { icon } from "./icons.js";
import { empty, loading, messageOf } from "./parts.js";
import { param, route } from "./route.js";
import { redraw, start } from "./screen.js";
import { banners, bar, locked, welcome } from "./shell.js";
import { clearToast } from "./toast.js";
import { activityView } from "./views/activity.js";
import { agentView } from "./views/agent.js";
import { contactsView } from "./views/contacts.js";
import { editView } from "./views/edit.js";
import { inboxView } from "./views/inbox.js";
import { issueView } from "./views/issue.js";
import { rotateView } from "./views/rotate.js";
import { statementView } from "./views/statement.js";
import { treeView } from "./views/tree.js";
import { vaultView } from "./views/vault.js";
import * as wallet from "./wallet.js";

/** @import { Icon } from "./icons.js" */
/** @import { Overview, View } from "./types.js" */

/** @type {{ path: string, name: string, icon?: Icon, under?: string, open: () => View }[]} */
const ROUTES = [
  { path: "vault", name: "Vault", icon: "vault", open: vaultView },
  { path: "agents", name: "Agents", icon: "tree", open: treeView },
  { path: "agent", name: "Agent", under: "agents", open: agentView },
  { path: "edit", name: "Edit limits", under: "agents", open: editView },
  { path: "rotate", name: "Replace the key", under: "agents", open: rotateView },
  { path: "issue", name: "Issue", icon: "plus", open: issueView },
  { path: "inbox", name: "Inbox", icon: "inbox", open: inboxView },
  { path: "activity", name: "Activity", icon: "activity", open: activityView },
  { path: "statement", name: "Statement", icon: "statement", open: statementView },
  { path: "contacts", name: "Contacts", icon: "contacts", open: contactsView },
];

/** @type {Overview | undefined} */
let overview;
/** Why the last poll failed. */
let failure = /** @type {unknown} */ (undefined);
/** A view belongs to one vault and one visit, so an answer about another can never reach it. */
let shown = /** @type {{ key: string, view: View } | undefined} */ (undefined);
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;
let turn = 0;
let visits = 0;

function currentRoute() {
  return ROUTES.find((it) => it.path === route().path) ?? ROUTES[0];
}

/** The selected vault, once its figures have come. */
function currentVault() {
  return overview?.vault?.address === selection.vault ? overview.vault : undefined;
}

function currentView() {
  const key = `${selection.vault} ${visits}`;
  if (currentVault() && shown?.key !== key) shown = { key, view: currentRoute().open() };
  return currentVault() && shown?.view;
}

function draw() {
  const [{ name, path, under }, vault] = [currentRoute(), currentVault()];
  const waiting = vault?.waiting ?? 0;
  document.title = `${waiting ? `(${waiting}) ` : ""}${name} · Fuin`;
  patch(byId("nav"), nav(under ?? path, waiting));
  patch(byId("bar"), overview && bar(overview, vault, switchVault));
  patch(byId("banners"), overview && banners(overview, vault, failure));
  patch(byId("view"), content());
  drawDialog();
}

function content() {
  const [view, vault] = [currentView(), currentVault()];
  if (overview && view && vault) {
    return h("div", { class: "stack", key: shown?.key }, view.draw(vault, overview));
  }
  if (hasCode(failure, "Unauthorized")) return h("section", "card", locked());
  if (failure) return h("section", "card", empty("The vault cannot be read", messageOf(failure)));
  return h("section", "card", overview && !overview.vault ? welcome(overview) : loading());
}

/**
 * @param {string} current
 * @param {number} waiting
 */
function nav(current, waiting) {
  return ROUTES.map(
    ({ path, name, icon: picture }) =>
      picture &&
      h(
        "a",
        { class: `tab to-${path}`, href: `#/${path}`, "aria-current": path === current && "page" },
        icon(picture),
        name,
        path === "inbox" && waiting > 0 && h("span", "count", String(waiting)),
      ),
  );
}

/** @returns {Promise<void>} */
async function refresh() {
  const [mine, asked] = [++turn, selection.vault];
  clearTimeout(timer);
  const outcome = await call("overview").then(
    (fresh) => ({ fresh, error: undefined }),
    (error) => ({ fresh: undefined, error }),
  );
  if (mine !== turn) return;
  if (asked !== selection.vault) return refresh();
  failure = outcome.error;
  overview = hasCode(failure, "Unauthorized") ? undefined : (outcome.fresh ?? overview);
  if (outcome.fresh) selectVault(outcome.fresh.vault?.address ?? null);
  redraw();
  if (!failure) await currentView()?.load?.();
  if (mine === turn && !document.hidden) timer = setTimeout(refresh, overview?.poll_ms ?? 3000);
}

/** @param {string} vault */
function switchVault(vault) {
  selectVault(vault);
  clearToast();
  // What the address names belongs to the vault that is being left.
  const { path, under } = currentRoute();
  history.replaceState(null, "", `#/${under ?? path}`);
  navigate();
}

function navigate() {
  visits++;
  takeToken();
  if (param("vault")) selectVault(param("vault"));
  closeDialog();
  refresh();
}

start({ draw, refresh });
addEventListener("hashchange", () => {
  navigate();
  byId("view").focus({ preventScroll: true });
  scrollTo(0, 0);
});
// The tab of the view that is open starts it afresh.
byId("nav").addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("a")?.hash === location.hash) navigate();
});
addEventListener("storage", (event) => event.key === TOKEN && refresh());
document.addEventListener("visibilitychange", () => document.hidden || refresh());
navigate();

let account = wallet.connected()?.address;
wallet.discover(() => {
  const previous = account;
  account = wallet.connected()?.address;
  if (account === previous) return;
  // Another account means its own vaults, unless a link has named one.
  const guardian = overview?.vault?.guardian;
  if (account && guardian && guardian !== account && !param("vault")) selectVault(null);
  closeDialog();
  refresh();
});
