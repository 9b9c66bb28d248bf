//! What this machine calls an address. No model can choose one of these names.

use std::collections::{HashMap, HashSet};

use fuin_core::holdings::shares_name;
use fuin_sdk::{Pubkey, Signature, presets};
use fuin_session::{Result, Session, notes::Notes};

use crate::index::Index;

pub struct Names {
    known: HashMap<Pubkey, String>,
    /// Every address that is or was a contact.
    contacts: HashSet<Pubkey>,
    notes: Option<Notes>,
}

impl Names {
    pub fn load(session: &Session) -> Result<Self> {
        let notes = session.own_notes()?;
        let mut contacts = notes.as_ref().map(Notes::contacts).transpose()?.unwrap_or_default();
        // A later name replaces an earlier one, and one in use replaces any that was removed.
        contacts.sort_by_key(|(_, removed)| !removed);
        let mut known: HashMap<_, _> = session.key_names().into_iter().collect();
        known.extend(contacts.iter().map(|(it, _)| (it.address, it.name.clone())));
        Ok(Self { known, contacts: contacts.iter().map(|(it, _)| it.address).collect(), notes })
    }

    pub fn of(&self, address: &Pubkey) -> Option<String> {
        self.known.get(address).cloned()
    }

    /// The name that a payee had in that transaction, if it was noted, and otherwise today's.
    pub fn of_payee(&self, address: &Pubkey, signature: &Signature) -> Result<Option<String>> {
        let notes = self.notes.as_ref().filter(|_| self.contacts.contains(address));
        let noted = notes.map(|notes| notes.payee(signature, address)).transpose()?.flatten();
        Ok(noted.or_else(|| self.of(address)))
    }

    /// The addresses whose name is `name`, in any letter case.
    pub fn called(&self, name: &str) -> impl Iterator<Item = Pubkey> {
        let name = name.trim().to_lowercase();
        self.known.iter().filter(move |(_, known)| **known == name).map(|(address, _)| *address)
    }
}

/// A basket's symbol, which is its maker's own text.
pub fn basket(session: &Session, address: Pubkey) -> Option<String> {
    Some(session.client().ok()?.basket(address).ok()?.state.symbol)
}

/// The names of basket shares, by their mints. Each mint is looked up once.
#[derive(Default)]
pub struct ShareNames(HashMap<Pubkey, Option<String>>);

impl ShareNames {
    /// Renames `asset`, if `mint` is a basket's. A lookup that fails leaves it as it is.
    pub fn apply(&mut self, index: &Index, mint: &str, asset: &mut String) {
        let Ok(mint) = mint.parse() else { return };
        if presets::by_mint(&mint).is_some() || index.vault.asset(&mint).is_some() {
            return;
        }
        let name = self.0.entry(mint).or_insert_with(|| {
            let basket = index.session.client().ok()?.basket_of_shares(mint).ok()??;
            Some(shares_name(&basket.state.symbol))
        });
        if let Some(name) = name {
            asset.clone_from(name);
        }
    }
}

/// An intent's name, or its shortened address if it has none.
pub fn label(name: &str, address: &Pubkey) -> String {
    if name.trim().is_empty() { fuin_sdk::text::short(address) } else { name.into() }
}
