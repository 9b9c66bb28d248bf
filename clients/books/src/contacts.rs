//! Names for the addresses that a vault pays.

use std::fmt;

use fuin_core::recipient;
use fuin_sdk::{Pubkey, Token};
use fuin_session::{Code, Error, Operator, Result, Session, notes::Contact, text::quoted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spreadsheet::{self, Line};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ListArgs {}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Named {
    pub name: String,
    pub address: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Contacts {
    pub contacts: Vec<Named>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Imported {
    pub added: usize,
    /// Those that were there already, with the same address.
    pub unchanged: usize,
}

pub fn list(session: &Session, _: ListArgs) -> Result<Contacts> {
    Ok(Contacts { contacts: session.contacts()?.into_iter().map(Named::from).collect() })
}

pub fn add(operator: &Operator, name: &str, address: &str) -> Result<Named> {
    let contact = Contact::new(name, payable(operator, &[address.into()])?[0])?;
    operator.add_contacts(std::slice::from_ref(&contact))?;
    Ok(contact.into())
}

pub fn remove(operator: &Operator, name: &str) -> Result<Named> {
    Ok(operator.remove_contact(name)?.into())
}

/// Adds every row of a CSV file with the columns `name` and `address`, or none.
pub fn import(operator: &Operator, file: &[u8]) -> Result<Imported> {
    let contact = |Line { number, cells: [name, address], .. }| {
        let address = recipient::split_override(&address).0.parse::<Pubkey>().map_err(|_| {
            let message =
                format!("Row {number}, column address: {} is no Solana address.", quoted(&address));
            Error::new(Code::InvalidAddress, message)
        })?;
        Contact::new(&name, address)
            .map_err(|cause| Error::invalid(format!("Row {number}, column name: {cause}")))
    };
    let lines = spreadsheet::read(
        file,
        [("name", &["contact"]), ("address", &["wallet", "recipient"])],
        2,
    )?;
    let addresses: Vec<_> = lines.iter().map(|line| line.cells[1].clone()).collect();
    let contacts = lines.into_iter().map(contact).collect::<Result<Vec<_>>>()?;
    payable(operator, &addresses)?;
    let added = operator.add_contacts(&contacts)?;
    Ok(Imported { added, unchanged: contacts.len() - added })
}

/// A contact is trusted from then on, so its address is checked as a recipient's is.
fn payable(session: &Session, texts: &[String]) -> Result<Vec<Pubkey>> {
    let addresses = recipient::list(session, texts)?;
    let accounts = session.client()?.snapshot(addresses.iter().copied())?;
    match addresses.iter().find(|it| Token::read(**it, accounts.get(it)).is_ok()) {
        Some(mint) => Err(Error::new(
            Code::InvalidAddress,
            format!("{mint} is a token's mint, which cannot be paid."),
        )),
        None => Ok(addresses),
    }
}

impl From<Contact> for Named {
    fn from(Contact { name, address }: Contact) -> Self {
        Self { name, address: address.to_string() }
    }
}

impl fmt::Display for Contacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} contacts.", self.contacts.len())?;
        self.contacts.iter().try_for_each(|it| write!(f, "\n{}: {}", it.name, it.address))
    }
}
