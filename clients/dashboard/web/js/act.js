// Has the guardian sign something: with the sandbox's key on the server, or in a browser wallet.

import { call } from "./api.js";
import { clearToast, toast } from "./parts.js";
import * as wallet from "./wallet.js";

/** @import { Acted, Action } from "./types.js" */

/** Sent to the window when the chain has changed, or may have. */
export const CHANGED = "fuin:changed";

/**
 * @param {Action} action
 * @param {string} done what to say once it has landed
 * @returns {Promise<Acted>}
 */
export async function act(action, done) {
  try {
    const acted = await call("act", action);
    if (acted.unsigned) {
      const { transaction, last_valid_height } = acted.unsigned;
      toast("Confirm in your wallet.", "");
      const signed = await wallet.sign(transaction, acted.chain);
      toast("Waiting for the cluster…", "");
      await call("submit", { transaction: signed, last_valid_height });
    }
    toast(done);
    return acted;
  } catch (error) {
    clearToast();
    throw error;
  } finally {
    dispatchEvent(new Event(CHANGED));
  }
}
