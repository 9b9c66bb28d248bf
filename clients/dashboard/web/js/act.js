// Has the guardian sign something: with the sandbox's key on the server, or in a browser wallet.

import { call, hasCode, Refusal, selection } from "./api.js";
import { messageOf } from "./parts.js";
import { refresh } from "./screen.js";
import { clearToast, toast } from "./toast.js";
import * as wallet from "./wallet.js";

/** @import { Acted, Action } from "./types.js" */

const NO_ANSWER =
  "No answer came, so this may or may not have happened. Press again to find out: it will not happen twice.";
const UNFINISHED =
  "The grant is signed, with only part of its recipients. Press again for the rest.";

/** Any other action is harmless to repeat, and must not be taken for one that was since undone. */
const ADDS_UP = ["create_vault", "deposit", "withdraw", "issue", "top_up", "rotate", "approve"];
const MAX_TRIES = 20;

/**
 * Returns once the page shows the outcome.
 * @param {Action} action
 * @param {string} done what to say once it has landed
 * @returns {Promise<Acted>}
 */
export async function act(action, done) {
  try {
    const { acted, landed } = await carryOut(action, selection.vault);
    const amount = landed.amount ?? landed.top_up;
    const earlier = `An earlier try did this already${amount ? `, with ${amount}` : ""}, so nothing more was sent. Repeat it to do it again.`;
    if (acted.duplicate && !acted.unfinished) toast(earlier, "warn");
    else toast([done, ...acted.notes].join("\n"), acted.notes.length ? "warn" : "good");
    return acted;
  } catch (error) {
    clearToast();
    throw error;
  } finally {
    await refresh();
  }
}

/**
 * One failure does not keep the others from being frozen, and nothing waits for the page.
 * @param {string[]} vaults
 */
export async function freezeAll(vaults) {
  /** @type {string[]} */
  const failures = [];
  for (const vault of vaults) {
    await carryOut({ action: "freeze" }, vault).catch((error) =>
      failures.push(`Vault ${vault} may NOT be frozen. ${messageOf(error)}`),
    );
  }
  toast(failures.join("\n") || "All your vaults are frozen.", failures.length ? "bad" : "good");
  await refresh();
}

/**
 * One idempotency key serves every try at one kind of action on one subject, across a reload too,
 * until one is known to have landed. A refusal uses up no key. So however an amount is typed again
 * after a lost answer, the server finds the first try.
 * @param {Action} action
 * @param {string | null} vault
 */
async function carryOut(action, vault) {
  const subject = action.intent ?? action.digest ?? String(action.agent ?? "").toLowerCase();
  const kind = action.top_up ? "top_up" : action.action;
  const slot = `tries ${vault} ${kind} ${subject}`;
  /** @type {{ key: string, tried: Action[] }} */
  const { key, tried } = JSON.parse(localStorage.getItem(slot) ?? "null") ?? {
    key: crypto.randomUUID(),
    tried: [],
  };
  const others = tried.filter((it) => JSON.stringify(it) !== JSON.stringify(action));
  const tries = [action, ...others].slice(0, MAX_TRIES);
  if (ADDS_UP.includes(kind)) localStorage.setItem(slot, JSON.stringify({ key, tried: tries }));

  for (const landed of tries) {
    const acted = await send(landed, vault, key).catch((error) => {
      // One of the earlier tries has the key, and sending that one again only reports its fate.
      if (!hasCode(error, "IdempotencyKeyReused")) throw error;
    });
    if (!acted) continue;
    if (acted.unfinished) await writeRecipients(acted.address, landed, vault);
    localStorage.removeItem(slot);
    return { acted, landed };
  }
  localStorage.removeItem(slot);
  throw new Error("An earlier try was sent, so this was not. Read Activity before you repeat it.");
}

/**
 * @param {Action} action
 * @param {string | null} vault
 * @param {string} idempotency_key
 * @returns {Promise<Acted>}
 */
async function send(action, vault, idempotency_key = crypto.randomUUID()) {
  const [about, signer] = [{ vault, idempotency_key }, wallet.connected()?.address];
  try {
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
    return acted.has_more ? send(action, vault) : acted;
  } catch (error) {
    if (!hasCode(error, "Offline", "OutcomeUnknown")) throw error;
    throw new Refusal({ code: "OutcomeUnknown", message: NO_ANSWER });
  }
}

/**
 * A long list takes several transactions, and a wallet is given one at a time. Each writes only
 * what is still missing.
 * @param {string} intent
 * @param {Action} grant
 * @param {string | null} vault
 */
async function writeRecipients(intent, grant, vault) {
  const { recipients } = /** @type {{ recipients: string[] }} */ (grant.predicate);
  const rest = { action: "update", intent, predicate: { recipients } };
  try {
    while ((await send(rest, vault)).unfinished);
  } catch (error) {
    throw new Error(`${UNFINISHED} ${messageOf(error)}`);
  }
}

/** @param {string | undefined} signer */
function requireAccount(signer) {
  if (wallet.connected()?.address === signer) return;
  throw new Error("The wallet changed to another account, so nothing was sent.");
}
