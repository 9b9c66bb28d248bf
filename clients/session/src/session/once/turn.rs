//! Telling identical calls that run side by side from a call and its retry.

use crate::{
    Call, Result, Session,
    journal::{identity::Hasher, lease::Lease},
};

/// While it is held, identical calls wait.
pub struct Turn {
    /// An identical call was still running when this one began.
    pub overlapped: bool,
    _lease: Lease,
}

impl Session {
    /// Waits until no other process or thread holds the turn for `call`.
    pub fn take_turn(&self, call: &Call) -> Result<Turn> {
        let (table, witness) = self.whole_journal()?;
        let digest =
            Hasher::new(witness.secret, &self.genesis()?).hash("turn", &call.what.clone()?);
        let id = &digest[..16];
        Ok(match Lease::try_take(&table.folder, id)? {
            Some(lease) => Turn { overlapped: false, _lease: lease },
            None => Turn { overlapped: true, _lease: Lease::wait(&table.folder, id)? },
        })
    }
}
