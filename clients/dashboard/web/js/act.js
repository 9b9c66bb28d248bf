// Has the guardian sign something: with the sandbox's key on the server, or in a browser wallet.

import { call, hasCode, Refusal, selection } from "./api.js";
import { refresh } from "./screen.js";
import { clearToast, toast } from "./toast.js";
import * as wallet from "./wallet.js";

/** @import { Acted, Action } from "./types.js" */

const DONE_EARLIER =
  "An earlier try did this already, so nothing more was sent. Repeat it to do it again.";
const NO_ANSWER =
  "No answer came, so this may or may not have happened. Press again to find out: it will not happen twice.";
const UNFINISHED = "It has only part of its recipients. To add the rest, edit its limits.";

/** Any other action is harmless to repeat, and must not be taken for one that was since undone. */
const ADDS_UP = ["create_vault", "deposit", "withdraw", "issue", "update", "rotate", "approve"];

/** The actions whose last try got no answer. */
const unanswered = new Set();

/**
 * Returns once the page shows the outcome.
 * @param {Action} action
 * @param {string} done what to say once it has landed
 * @returns {Promise<Acted>}
 */
export async function act(action, done, vault = selection.vault) {
  try {
    let acted = await once(action, vault);
    while (acted.has_more) acted = await once(action, vault);
    if (acted.unfinished) await writeRecipients(acted.address, action, vault);
    if (acted.duplicate) toast(DONE_EARLIER, "warn");
    else toast([done, ...acted.notes].join("\n"), acted.notes.length ? "warn" : "good");
    return acted;
  } catch (error) {
    clearToast();
    throw error;
  } finally {
    await refresh();
  }
}

/** @param {Action} action */
export function isUnanswered(action) {
  return unanswered.has(slotOf(action, selection.vault));
}

/**
 * The action's key is kept, across a reload too, until it is known to have landed. Trying again
 * after a lost answer then finds the first try. A refusal uses up no key.
 * @param {Action} action
 * @param {string | null} vault
 */
async function once(action, vault) {
  const slot = slotOf(action, vault);
  const about = { vault, idempotency_key: localStorage.getItem(slot) ?? crypto.randomUUID() };
  if (ADDS_UP.includes(action.action)) localStorage.setItem(slot, about.idempotency_key);
  try {
    const signer = wallet.connected()?.address;
    const acted = await call("act", action, about);
    if (acted.unsigned) {
      const { transaction, last_valid_height } = acted.unsigned;
      requireAccount(signer);
      toast("Confirm in your wallet.", "");
      const signed = await wallet.sign(transaction, acted.chain);
      requireAccount(signer);
      toast("Waiting for the cluster…", "");
      const transactions = { prepared: transaction, transaction: signed, last_valid_height };
      await call(
        "submit",
        { action: acted.action, address: acted.address, ...transactions },
        about,
      );
    }
    localStorage.removeItem(slot);
    unanswered.delete(slot);
    return acted;
  } catch (error) {
    if (hasCode(error, "IdempotencyKeyReused")) localStorage.removeItem(slot);
    if (!hasCode(error, "Offline", "OutcomeUnknown")) throw error;
    unanswered.add(slot);
    throw new Refusal({ code: "OutcomeUnknown", message: NO_ANSWER });
  }
}

/**
 * A long list takes several transactions, and a wallet is given one at a time.
 * @param {string} intent
 * @param {Action} grant
 * @param {string | null} vault
 */
async function writeRecipients(intent, grant, vault) {
  const { recipients } = /** @type {{ recipients: string[] }} */ (grant.predicate);
  const rest = { action: "update", intent, predicate: { recipients } };
  try {
    while ((await once(rest, vault)).unfinished);
  } catch (error) {
    throw new Error(
      `The grant is signed. ${UNFINISHED} ${error instanceof Error && error.message}`,
    );
  }
}

/**
 * `500 USDC` typed again as `500usdc` is still the same action, as is a form that was filled in
 * in another order.
 * @param {Action} action
 * @param {string | null} vault
 */
function slotOf(action, vault) {
  const names = [action, action.predicate ?? {}].flatMap(Object.keys).sort();
  return `key ${JSON.stringify([vault, action], names).toLowerCase().replaceAll(" ", "")}`;
}

/** @param {string | undefined} signer */
function requireAccount(signer) {
  if (wallet.connected()?.address === signer) return;
  throw new Error("The wallet changed to another account, so nothing was sent.");
}
