// Has the guardian sign something: with the sandbox's key on the server, or in a browser wallet.

import { call, Refusal, selection } from "./api.js";
import { clearToast, toast } from "./parts.js";
import * as wallet from "./wallet.js";

/** @import { Acted, Action } from "./types.js" */

/** Sent to the window when the chain has changed, or may have. */
export const CHANGED = "fuin:changed";

const DONE_EARLIER = "An earlier try did this already, so nothing more was sent. Repeat it to do it again.";

/**
 * @param {Action} action
 * @param {string} done what to say once it has landed
 * @returns {Promise<Acted>}
 */
export async function act(action, done) {
  // The key is kept, across a reload too, until the action is known to have landed. Trying again
  // after a lost answer then finds the first try. A refusal uses up no key.
  const slot = `key ${JSON.stringify([selection.vault, action])}`;
  const key = localStorage.getItem(slot) ?? crypto.randomUUID();
  localStorage.setItem(slot, key);
  try {
    const acted = await call("act", action, key);
    if (acted.unsigned) {
      const { transaction, last_valid_height } = acted.unsigned;
      toast("Confirm in your wallet.", "");
      const signed = await wallet.sign(transaction, acted.chain);
      toast("Waiting for the cluster…", "");
      const submission = { action, address: acted.address, transaction: signed, last_valid_height };
      await call("submit", submission, key);
    }
    localStorage.removeItem(slot);
    toast(acted.duplicate ? DONE_EARLIER : done);
    return acted;
  } catch (error) {
    if (error instanceof Refusal && error.code === "IdempotencyKeyReused") {
      localStorage.removeItem(slot);
    }
    clearToast();
    throw error;
  } finally {
    dispatchEvent(new Event(CHANGED));
  }
}
