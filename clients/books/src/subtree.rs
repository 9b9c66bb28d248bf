//! Which intents a caller means by an address or a name.

use fuin_sdk::{Pubkey, VaultView};
use fuin_session::{Code, Error, Result, Session, text::quoted};

use crate::index::{Index, KnownIntent};

/// Every intent, open or closed, that has this address, this whole name or this key, and all below it.
pub struct Subtree {
    name: String,
    addresses: Vec<Pubkey>,
}

impl Subtree {
    /// Also gives the vault: that of the live intent that `text` names, or else the session's.
    pub fn select(session: &Session, text: Option<&str>) -> Result<(VaultView, Option<Self>)> {
        let Some(text) = fuin_session::text::given(text) else {
            return Ok((session.vault()?, None));
        };
        let address = match session.address(text) {
            Err(error) if error.code == Code::SecretInArgument => return Err(error),
            address => address.ok(),
        };
        let mut subtree = Self { name: text.to_lowercase(), addresses: Vec::from_iter(address) };
        let vault = match session.any_intent(text) {
            Ok(live) => {
                subtree.addresses.push(live.intent().address);
                live.vault
            }
            Err(_) => session.vault()?,
        };
        Ok((vault, Some(subtree)))
    }

    pub fn contains(&self, index: &Index, intent: Option<Pubkey>, slot: i64) -> bool {
        intent.is_some_and(|intent| index.intents.lineage(&intent, slot).any(|it| self.is(it)))
    }

    /// For when the whole history has been read.
    pub fn require_known(&self, index: &Index) -> Result<()> {
        if index.intents.all().any(|intent| self.is(intent)) {
            return Ok(());
        }
        let (name, vault) = (quoted(&self.name), index.vault.address);
        let message =
            format!("No intent of the vault {vault} has had {name} as its address, name or key.");
        Err(Error::new(Code::NotFound, message))
    }

    fn is(&self, intent: &KnownIntent) -> bool {
        self.addresses.iter().any(|it| [intent.address, intent.agent].contains(it))
            || intent.name.trim().to_lowercase() == self.name
    }
}
