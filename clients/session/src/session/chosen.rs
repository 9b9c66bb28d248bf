//! Which vaults are the user's own choice.
//!
//! Anyone can give a key an intent, and the key pays the fees of whatever it does under that. So
//! holding an intent is no reason for anything unattended to act in a vault.

use fuin_sdk::VaultView;

use crate::Session;

impl Session {
    /// Whether the user selected `vault`, knows its guardian or its creator, or has traded in it. A
    /// record that cannot be read counts for nothing.
    pub fn has_chosen(&self, vault: &VaultView) -> bool {
        let mut guardians = self.known_guardians().unwrap_or_default();
        guardians.extend(self.named_guardian());
        // Both of these signed for their part. A freeze key is named without being asked.
        let signers = [vault.state.guardian, vault.state.creator];
        signers.iter().any(|key| guardians.contains(key))
            || self.selected_vault().is_some_and(|text| self.address(text) == Ok(vault.address))
            || self.traded_vaults().is_ok_and(|traded| traded.contains(&vault.address))
    }
}
