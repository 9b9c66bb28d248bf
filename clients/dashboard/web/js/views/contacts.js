// Names for the addresses that the vault pays. They are kept on the dashboard's machine.

import { call, resource } from "../api.js";
import { button } from "../buttons.js";
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { filters } from "../forms.js";
import { empty, foreign, heading, loaded } from "../parts.js";
import { href, param } from "../route.js";
import { toast } from "../toast.js";

/** @import { Contact, View } from "../types.js" */

/** @returns {View} */
export function contactsView() {
  const book = resource("contacts");
  const filter = filters(() => {});

  function add() {
    ask({
      title: "Add a contact",
      body: (form) => [
        form.field("contact", "Name", { required: true, placeholder: "acme" }),
        form.field("payee", "Address", { required: true, hint: "Check all of it with its owner." }),
      ],
      verb: "Add",
      async submit(form) {
        toast(`${(await call("add_contact", form)).name} is a contact.`);
        await book.load();
      },
    });
  }

  /** @param {Contact} contact */
  function remove({ name }) {
    ask({
      title: "Remove this contact?",
      body: () =>
        h("p", {}, foreign(name, "strong"), " stays on any grant that lists its address."),
      verb: "Remove",
      look: "danger",
      submit: () => call("remove_contact", { contact: name }).then(book.load),
    });
  }

  /**
   * @param {Contact[]} contacts
   * @param {boolean} mayChange
   */
  function drawList(contacts, mayChange) {
    const words = param("search").toLowerCase();
    const found = contacts.filter((it) => `${it.name} ${it.address}`.toLowerCase().includes(words));
    if (!found.length) {
      const text = "A name works wherever an address does. `fuin contact import` reads a CSV file.";
      return empty(words ? "Nothing matches" : "No contacts yet", text);
    }
    const items = found.map((it) => {
      const paid = { class: "name", href: href("activity", { search: it.address, period: "all" }) };
      const label = { "aria-label": `Remove ${it.name}` };
      return h(
        "li",
        { class: "list-item", key: it.name },
        h("div", "grow", h("a", paid, foreign(it.name)), h("p", "mono muted", it.address)),
        mayChange && button("Remove", "compact quiet muted", () => remove(it), label),
      );
    });
    return h("ul", { "aria-label": "Contacts" }, items);
  }

  return {
    load: book.load,
    draw: (_, { local }) => [
      heading(
        "Contacts",
        "Names for the addresses that you pay.",
        local && button("Add a contact", "primary", add),
      ),
      h(
        "section",
        { class: "card", tabindex: -1 },
        h("div", "card-head", filter.search("Search contacts")),
        loaded(book, ({ contacts }) => drawList(contacts, local)),
      ),
    ],
  };
}
