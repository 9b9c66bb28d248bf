// Calls the server that served this page.

import * as wallet from "./wallet.js";

/** @import { Calls } from "./types.js" */

export const TOKEN = "token";

export class Refusal extends Error {
  /** @param {{ code: string, message: string }} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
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
 * @param {string} [idempotency_key] names an action, so that repeating it never repeats its effect
 * @returns {Promise<Calls[Name]>}
 */
export async function call(name, args = {}, idempotency_key) {
  const response = await fetch(`/api/${name}`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${localStorage.getItem(TOKEN)}`,
      "content-type": "application/json",
    },
    body: JSON.stringify({
      vault: selection.vault,
      wallet: wallet.connected()?.address,
      idempotency_key,
      args,
    }),
  }).catch(() => {
    const message = "The dashboard's server does not answer. Start it with `fuin dashboard`.";
    throw new Refusal({ code: "Offline", message });
  });
  const reply = await response.json();
  if (!response.ok) throw new Refusal(reply.error);
  return reply;
}
