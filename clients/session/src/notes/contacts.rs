//! Names for other people's addresses. Only an [`Operator`] changes them.

use fuin_sdk::{Pubkey, Signature};
use rusqlite::{OptionalExtension, TransactionBehavior};

use super::Notes;
use crate::{Code, Error, Operator, Result, Session, text::quoted};

/// Shorter than any address, so that no name can pass for one.
const MAX_NAME_CHARS: usize = 31;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contact {
    pub name: String,
    pub address: Pubkey,
}

impl Contact {
    /// A name is saved in lower case, with single spaces.
    pub fn new(name: &str, address: Pubkey) -> Result<Self> {
        let saved = saved_form(name);
        let valid = saved.chars().count() <= MAX_NAME_CHARS
            && saved.starts_with(char::is_alphanumeric)
            && saved.chars().all(|c| c.is_alphanumeric() || " -_.&'".contains(c));
        if valid {
            return Ok(Self { name: saved, address });
        }
        Err(Error::invalid(format!(
            "{} cannot name a contact. Use up to {MAX_NAME_CHARS} letters, digits, spaces and -_.&', \
             starting with a letter or a digit.",
            quoted(name)
        )))
    }
}

impl Notes {
    /// Every name that was ever given, oldest first, and whether it has been removed since.
    pub fn contacts(&self) -> Result<Vec<(Contact, bool)>> {
        let mut query =
            self.0.prepare("SELECT name, address, removed FROM contacts ORDER BY rowid")?;
        let rows = query.query_map([], |row| {
            let (name, address, removed): (_, [u8; 32], _) = row.try_into()?;
            Ok((Contact { name, address: address.into() }, removed))
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// The name that `payee` had when this machine paid it in that transaction.
    pub fn payee(&self, signature: &Signature, payee: &Pubkey) -> Result<Option<String>> {
        let mut query =
            self.0.prepare_cached("SELECT name FROM payees WHERE signature = ? AND address = ?")?;
        Ok(query
            .query_row((signature.as_array(), payee.as_array()), |row| row.get(0))
            .optional()?)
    }

    pub(super) fn note_payee(&self, signature: &Signature, payee: &Pubkey) -> Result<()> {
        self.0.execute(
            "INSERT OR IGNORE INTO payees SELECT ?, address, name FROM contacts
             WHERE address = ? AND NOT removed ORDER BY rowid DESC LIMIT 1",
            (signature.as_array(), payee.as_array()),
        )?;
        Ok(())
    }
}

impl Session {
    /// In order of name. A hosted user has none.
    pub fn contacts(&self) -> Result<Vec<Contact>> {
        let Some(notes) = self.own_notes()? else { return Ok(Vec::new()) };
        let current = notes.contacts()?.into_iter().filter(|(_, removed)| !removed);
        let mut contacts: Vec<_> = current.map(|(contact, _)| contact).collect();
        contacts.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(contacts)
    }

    pub fn contact(&self, name: &str) -> Result<Option<Pubkey>> {
        self.own_notes()?.map_or(Ok(None), |notes| address_of(&notes.0, &saved_form(name)))
    }

    /// The notes, unless the session is a hosted user's: the operator's contacts are not theirs to see.
    pub fn own_notes(&self) -> Result<Option<Notes>> {
        if self.caller().is_some() { Ok(None) } else { Notes::existing(self) }
    }
}

impl Operator {
    /// Adds all of them or none, and says how many were new. A name never moves to another address.
    pub fn add_contacts(&self, contacts: &[Contact]) -> Result<usize> {
        let mut notes = Notes::open(self)?;
        let sql = notes.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut added = 0;
        for Contact { name, address } in contacts {
            let key = self.keys().get(name)?.map(|key| key.address());
            let contact = address_of(&sql, name)?;
            if let Some(other) = key.into_iter().chain(contact).find(|other| other != address) {
                let what = if key == Some(other) { "key" } else { "contact" };
                let message = format!(
                    "{} is already the name of the {what} {other}, so nothing was added.",
                    quoted(name)
                );
                return Err(Error::new(Code::ContactExists, message));
            }
            if contact.is_none() {
                let values = (name, address.as_array());
                added += sql.execute("INSERT INTO contacts VALUES (?, ?, 0)", values)?;
            }
        }
        sql.commit()?;
        Ok(added)
    }

    /// The name stops working. Past payments keep it.
    pub fn remove_contact(&self, name: &str) -> Result<Contact> {
        let missing = || Error::new(Code::NotFound, format!("{} is no contact.", quoted(name)));
        let contact = Contact::new(name, self.contact(name)?.ok_or_else(missing)?)?;
        let removal = "UPDATE contacts SET removed = 1 WHERE name = ?";
        Notes::open(self)?.0.execute(removal, [&contact.name])?;
        Ok(contact)
    }
}

fn address_of(sql: &rusqlite::Connection, name: &str) -> Result<Option<Pubkey>> {
    let mut query =
        sql.prepare_cached("SELECT address FROM contacts WHERE name = ? AND NOT removed")?;
    Ok(query.query_row([name], |row| row.get::<_, [u8; 32]>(0)).optional()?.map(Pubkey::from))
}

fn saved_form(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
