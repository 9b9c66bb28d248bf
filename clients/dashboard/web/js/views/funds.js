// The dialogs that move the guardian's money into and out of the vault.

import { act } from "../act.js";
import { resource, selection } from "../api.js";
import { button } from "../buttons.js";
import { ask } from "../dialog.js";
import { h } from "../dom.js";

/** @import { Form } from "../forms.js" */

export function deposit() {
  const amount = amountField("wallet", "Max keeps 0.01 SOL in your wallet for fees.");
  const plain = "A plain transfer to the vault's address works too: ";
  ask({
    title: "Deposit into the vault",
    body: (form) => [amount(form), h("p", "muted", plain, h("span", "mono", selection.vault))],
    verb: "Deposit",
    submit: (form) => act({ action: "deposit", ...form }, "The deposit has arrived."),
  });
}

export function withdraw() {
  const amount = amountField("vault", "");
  const to = { placeholder: "Your own wallet", hint: "Or a contact, or another address." };
  ask({
    title: "Withdraw from the vault",
    body: (form) => [amount(form), form.field("to", "To", to)],
    verb: "Withdraw",
    submit: (form) => act({ action: "withdraw", ...form }, "The withdrawal is done."),
  });
}

/**
 * @param {"wallet" | "vault"} of where the money comes from
 * @param {string} note
 */
function amountField(of, note) {
  const funds = resource("funds", () => ({ of }));
  funds.load();
  const hint = `With its unit, such as 20 USDC. ${note}`;
  return (/** @type {Form} */ form) => {
    const most = funds.data?.map(({ symbol, amount }) =>
      button(`Max ${symbol}`, "compact", () => form.set("amount", amount), { title: amount }),
    );
    const field = form.field("amount", "Amount", { required: true, placeholder: "1.5 SOL", hint });
    return h("div", "stack tight", field, h("div", "maxima", most));
  };
}
