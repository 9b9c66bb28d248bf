// Calls the server that served this page.

import { redraw } from "./screen.js";
import * as wallet from "./wallet.js";

/** @import { Calls } from "./types.js" */

export const TOKEN = "token";
/** Only a proxy speaks TLS, and behind one a guardian signs in with their wallet. */
export const IS_PUBLIC = location.protocol === "https:";
export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** A dead connection must end in the banner. Sending, or reading all history, can take minutes. */
const [POLL_TIMEOUT_MS, TIMEOUT_MS] = [30_000, 300_000];

export class Refusal extends Error {
  /**
   * @param {{ code: string, message: string }} error
   * @param {string} [field] the form's field that caused it
   */
  constructor({ code, message }, field) {
    super(message);
    this.code = code;
    this.field = field;
  }
}

/**
 * @param {unknown} error
 * @param {string[]} codes
 */
export function hasCode(error, ...codes) {
  return error instanceof Refusal && codes.includes(error.code);
}

/** The vault that every call is about. With none, the server picks the guardian's first. */
export const selection = { vault: sessionStorage.getItem("vault") };

/** @param {string | null} vault */
export function selectVault(vault) {
  selection.vault = vault;
  if (vault) sessionStorage.setItem("vault", vault);
  else sessionStorage.removeItem("vault");
}

/**
 * Moves the run's token from the address bar into this origin's storage, so that it stays out of
 * the history, and a link that carries none still opens in another tab.
 */
export function takeToken() {
  const token = location.hash.match(/^#token=(\w+)$/)?.[1];
  if (!token) return;
  localStorage.setItem(TOKEN, token);
  history.replaceState(null, "", "/#/vault");
}

/**
 * @template {keyof Calls} Name
 * @param {Name} name
 * @param {object} args
 * @param {{ vault?: string | null, idempotency_key?: string }} about
 * @returns {Promise<Calls[Name]>}
 */
export function call(name, args = {}, about = {}) {
  const body = { vault: selection.vault, wallet: wallet.connected()?.address, ...about, args };
  return post(`/api/${name}`, body);
}

/**
 * The latest answer to one call. A slow answer never replaces that of a later question.
 * @template {keyof Calls} Name
 * @param {Name} name
 * @param {() => object} args
 */
export function resource(name, args = () => ({})) {
  let turn = 0;
  const self = {
    /** @type {Calls[Name] | undefined} */
    data: undefined,
    /** @type {unknown} */
    error: undefined,
    async load() {
      const mine = ++turn;
      const outcome = await call(name, args()).then(
        (data) => ({ data, error: undefined }),
        // The page's banner says that the server is away, and that what is shown is old.
        (error) => (hasCode(error, "Offline") && self.data ? {} : { data: undefined, error }),
      );
      if (mine !== turn) return;
      Object.assign(self, outcome);
      redraw();
    },
  };
  return self;
}

export async function signIn() {
  const { message } = await post("/sign-in/challenge", { wallet: wallet.connected()?.address });
  const signature = await wallet.signMessage(message);
  localStorage.setItem(TOKEN, (await post("/sign-in/prove", { message, signature })).token);
}

export async function signOut() {
  await post("/sign-in/leave", { token: localStorage.getItem(TOKEN) ?? "" });
  localStorage.removeItem(TOKEN);
}

/**
 * @param {string} path
 * @param {object} body
 */
async function post(path, body) {
  const headers = {
    authorization: `Bearer ${localStorage.getItem(TOKEN)}`,
    "content-type": "application/json",
  };
  const signal = AbortSignal.timeout(path === "/api/overview" ? POLL_TIMEOUT_MS : TIMEOUT_MS);
  const response = await fetch(path, {
    method: "POST",
    headers,
    body: JSON.stringify(body),
    signal,
  }).catch(() => undefined);
  // A proxy with nothing behind it answers with a page of its own.
  const reply = await response?.json().catch(() => undefined);
  if (reply && response?.ok) return reply;
  const message = "The dashboard's server does not answer. Is `fuin dashboard` running?";
  throw new Refusal(reply?.error?.code ? reply.error : { code: "Offline", message }, reply?.field);
}
