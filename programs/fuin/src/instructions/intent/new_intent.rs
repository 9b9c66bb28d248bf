//! What signing a root and deriving a child have in common.

use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError, ensure};
use crate::events::{self, IntentChange};
use crate::gate::{Borrowed, storage};
use crate::state::{INTENT_SEED, Intent, Owned, Terms, Vault};

pub(super) struct NewIntent<'a, 'info> {
    pub vault: &'a AccountInfo<'info>,
    pub payer: &'a AccountInfo<'info>,
    pub account: &'a AccountInfo<'info>,
    pub agent: &'a Pubkey,
    pub nonce: u64,
    pub bump: u8,
}

impl NewIntent<'_, '_> {
    /// Gives a blank intent its parties, serial number and terms.
    #[inline(never)]
    pub fn fill(&self, mut blank: Owned<Intent>, terms: &Terms) -> Checked<Owned<Intent>> {
        let mut vault = self.vault.state::<Vault>()?;
        ensure(!vault.is_banned(self.agent), FuinError::AgentBanned)?;
        ensure(terms.expires_at > blank.created_at, FuinError::IntentExpired)?;
        terms.validate(&vault, blank.is_root())?;
        let header: &mut Intent = &mut blank;
        (header.vault, header.agent, header.payer) =
            (*self.vault.key, *self.agent, *self.payer.key);
        header.serial = vault.next_serial();
        blank.with_terms(terms)
    }

    #[inline(never)]
    pub fn create(&self, intent: &Owned<Intent>) -> Checked {
        let (guardian, nonce) = (self.vault.state::<Vault>()?.guardian, self.nonce.to_le_bytes());
        let seeds = [INTENT_SEED, guardian.as_ref(), self.agent.as_ref(), &nonce, &[self.bump]];
        storage::create(self.account, self.payer, &seeds, intent.data())?;
        events::intent_changed(self.vault.key, self.account.key, IntentChange::Created);
        Ok(())
    }
}
