//! The names that stand for addresses in every form.

use fuin_books::contacts::{self, Contacts, ListArgs, Named};
use fuin_session::Result;
use serde::Deserialize;

use crate::visit::Visit;

#[derive(Deserialize)]
pub struct Args {
    contact: String,
    #[serde(default)]
    payee: String,
}

pub fn list(visit: &Visit, args: ListArgs) -> Result<Contacts> {
    contacts::list(&visit.session, args)
}

pub fn add(visit: &Visit, args: Args) -> Result<Named> {
    visit.require_local()?;
    contacts::add(&visit.session, &args.contact, &args.payee)
}

pub fn remove(visit: &Visit, args: Args) -> Result<Named> {
    visit.require_local()?;
    contacts::remove(&visit.session, &args.contact)
}
