use anchor_lang::prelude::*;
use bytemuck::{Pod, Zeroable};

use crate::error::{Checked, FuinError, ensure};

/// Puts the vault's payments with references in one order, so that two payers who read its history at
/// the same moment cannot both act on that reading.
#[derive(
    AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable,
)]
#[repr(C)]
pub struct Sequence {
    /// How many times it has been advanced.
    pub count: u64,
    /// The serial number of the intent that advanced it last, or 0. Runs are public, so this keeps
    /// one agent from reopening another's.
    pub intent_serial: u64,
    /// What that intent's payer called its reading of the history.
    pub run: u64,
}

impl Sequence {
    /// Passes if nobody has advanced it since it stood at `seen`, or nobody but this run.
    pub fn advance(&mut self, seen: u64, intent_serial: u64, run: u64) -> Checked {
        let is_own = (self.intent_serial, self.run) == (intent_serial, run);
        ensure(self.count == seen || is_own, FuinError::StaleSequence)?;
        *self = Self { count: self.count + 1, intent_serial, run };
        Ok(())
    }
}
