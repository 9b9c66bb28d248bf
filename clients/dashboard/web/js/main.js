// Picks the view that the address names, and keeps it fresh.

import { CHANGED } from "./act.js";
import { call, Refusal, selectVault, TOKEN, takeToken } from "./api.js";
import { byId, fill, h, icon, painter } from "./dom.js";
import { empty, loading, messageOf } from "./parts.js";
import { banners, bar, welcome } from "./shell.js";
import { activityView } from "./views/activity.js";
import { inboxView } from "./views/inbox.js";
import { issueView } from "./views/issue.js";
import { treeView } from "./views/tree.js";
import { vaultView } from "./views/vault.js";
import * as wallet from "./wallet.js";

/** @import { Icon } from "./dom.js" */
/** @import { Overview, View } from "./types.js" */

/** @type {{ path: string, name: string, icon: Icon, open: (query: URLSearchParams) => View }[]} */
const ROUTES = [
  { path: "vault", name: "Vault", icon: "vault", open: vaultView },
  { path: "agents", name: "Agents", icon: "tree", open: treeView },
  { path: "issue", name: "Issue", icon: "plus", open: issueView },
  { path: "inbox", name: "Inbox", icon: "inbox", open: inboxView },
  { path: "activity", name: "Activity", icon: "activity", open: activityView },
];

const main = byId("view");
const paintBar = painter(byId("bar"), bar);
const paintBanners = painter(byId("banners"), banners);
const paintNav = painter(byId("nav"), nav);

/** What `main` holds. It is rebuilt only when `key` changes, so a half-filled form survives. */
let shown = { key: "", view: /** @type {View | undefined} */ (undefined) };
/** @type {Overview | undefined} */
let overview;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;
let turn = 0;
let visits = 0;

function route() {
  const [, path, query] = location.hash.match(/^#\/(\w+)\??(.*)/) ?? [];
  return {
    ...(ROUTES.find((it) => it.path === path) ?? ROUTES[0]),
    query: new URLSearchParams(query),
  };
}

/** @param {{ current: string, waiting: number }} state */
function nav({ current, waiting }) {
  return ROUTES.map(({ path, name, icon: picture }) =>
    h(
      "a",
      {
        class: "tab",
        href: `#/${path}`,
        "data-key": path,
        "aria-current": path === current && "page",
      },
      icon(picture),
      name,
      path === "inbox" && waiting > 0 && h("span", "count", String(waiting)),
    ),
  );
}

/**
 * @param {string} key
 * @param {() => View} open
 */
function show(key, open) {
  if (shown.key === key) return;
  shown = { key, view: open() };
  fill(main, shown.view?.content);
}

/** @param {HTMLElement} message */
function only(message) {
  return { content: [h("section", "card", message)] };
}

function paint() {
  const { path, name, open, query } = route();
  const waiting = overview?.vault?.waiting ?? 0;
  document.title = `${waiting ? `(${waiting}) ` : ""}${name} · Fuin`;
  paintNav({ current: path, waiting });
  const known = overview;
  if (!known) return;
  // Without the figures, so that a moving price never redraws Freeze in the middle of a click.
  const vault = known.vault && { address: known.vault.address, frozen: known.vault.frozen };
  paintBar({ ...known, vault });
  if (known.vault) show(`${known.vault.address} ${visits}`, () => open(query));
  else show(`welcome ${known.signer}`, () => only(welcome(known)));
}

async function refresh() {
  const mine = ++turn;
  clearTimeout(timer);
  let problem = "";
  try {
    const fresh = await call("overview");
    if (mine !== turn) return;
    overview = fresh;
    selectVault(fresh.vault?.address ?? null);
    paint();
    if (fresh.vault) await shown.view?.refresh?.(fresh.vault);
  } catch (error) {
    const locked = error instanceof Refusal && error.code === "Unauthorized";
    if (locked) overview = undefined;
    if (overview) problem = messageOf(error);
    else {
      const title = locked ? "This tab is locked" : "The vault cannot be read";
      show(messageOf(error), () => only(empty(title, messageOf(error))));
    }
  }
  if (mine !== turn) return;
  paintBanners({
    frozen: overview?.vault?.frozen ?? false,
    stranger: isStranger(overview?.signer),
    problem,
  });
  if (!document.hidden) timer = setTimeout(refresh, overview?.poll_ms ?? 3000);
}

/** @param {string | null | undefined} signer */
function isStranger(signer) {
  return Boolean(signer && overview?.vault && overview.vault.guardian !== signer);
}

function navigate() {
  visits++;
  takeToken();
  const named = route().query.get("vault");
  if (named && named !== overview?.vault?.address) {
    selectVault(named);
    overview = undefined;
  }
  if (!overview) show("loading", () => only(loading()));
  paint();
  refresh();
}

addEventListener("hashchange", () => {
  navigate();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
addEventListener(CHANGED, refresh);
addEventListener("storage", (event) => event.key === TOKEN && refresh());
document.addEventListener("visibilitychange", () => document.hidden || refresh());
navigate();
wallet.discover(() => {
  // Another account means its own vaults, unless a link has named one.
  if (isStranger(wallet.connected()?.address) && !route().query.has("vault")) selectVault(null);
  refresh();
});
