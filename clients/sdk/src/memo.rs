//! What a transfer says on chain besides its amount: a memo, a reference, and Solana Pay's keys.
//!
//! A memo is one instruction of the Memo program, with exactly its text. A reference is a second, whose
//! text starts with [`REFERENCE_PREFIX`]. Both belong to the next of the vault's instructions.
//!
//! The program does not read references. To pay one only once, look for it in the history, count the
//! [`advances`] there, and send the payment [`sequenced`] from that count.

use anchor_lang::Discriminator;
use fuin::instruction::{AdvanceSequence, UpgradeAccounts};
use fuin_common::token::MEMO_PROGRAM;

use crate::chain::{Executed, Record};
use crate::text::is_unprintable;
use crate::{AccountMeta, Error, Instruction, Plan, Programs, Pubkey, Result};

pub const REFERENCE_PREFIX: &str = "fuin-ref:";
pub const MAX_MEMO_BYTES: usize = 200;
pub const MAX_REFERENCE_BYTES: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Note {
    memo: Option<String>,
    reference: Option<String>,
    keys: Vec<Pubkey>,
}

impl Note {
    /// Blank text is no memo.
    pub fn with_memo(self, text: &str) -> Result<Self> {
        if text.starts_with(REFERENCE_PREFIX) {
            return Err(Error::Invalid(format!("A memo cannot start with {REFERENCE_PREFIX}")));
        }
        Ok(Self { memo: checked("memo", text, MAX_MEMO_BYTES)?, ..self })
    }

    /// Blank text is no reference, and spaces at its ends are dropped.
    pub fn with_reference(self, text: &str) -> Result<Self> {
        if text.trim().contains(is_unprintable) {
            return Err(Error::Invalid(
                "A reference cannot hold a line break or a hidden character.".into(),
            ));
        }
        Ok(Self { reference: checked("reference", text.trim(), MAX_REFERENCE_BYTES)?, ..self })
    }

    /// Addresses under which a merchant looks the transaction up.
    pub fn with_keys(self, keys: Vec<Pubkey>) -> Self {
        Self { keys, ..self }
    }

    pub fn memo(&self) -> Option<&str> {
        self.memo.as_deref()
    }

    pub fn reference(&self) -> Option<&str> {
        self.reference.as_deref()
    }

    pub fn keys(&self) -> &[Pubkey] {
        &self.keys
    }

    /// Adds the note to the plan of one transfer.
    pub fn attach(&self, mut plan: Plan) -> Plan {
        if let Some(transfer) = plan.instructions.last_mut() {
            transfer
                .accounts
                .extend(self.keys.iter().map(|key| AccountMeta::new_readonly(*key, false)));
        }
        let reference = self.reference.iter().map(|it| format!("{REFERENCE_PREFIX}{it}"));
        let texts = self.memo.iter().cloned().chain(reference);
        let memo = |text: String| Instruction {
            program_id: MEMO_PROGRAM,
            accounts: Vec::new(),
            data: text.into(),
        };
        plan.instructions.splice(..0, texts.map(memo));
        plan
    }

    /// Takes in `instruction` if it is one of a transaction's own memos.
    pub(crate) fn read(&mut self, instruction: &Executed) {
        if instruction.program == MEMO_PROGRAM && instruction.stack_height == 1 {
            let text = String::from_utf8_lossy(&instruction.data);
            match text.strip_prefix(REFERENCE_PREFIX) {
                Some(reference) => self.reference = Some(reference.into()),
                None => self.memo = Some(text.into()),
            }
        }
    }
}

/// Puts an agent's `advance_sequence` before a plan's payments, and after any upgrade that it needs.
pub fn sequenced(mut plan: Plan, advance: Instruction) -> Plan {
    let is_upgrade = |it: &Instruction| {
        it.program_id == advance.program_id && it.data.starts_with(UpgradeAccounts::DISCRIMINATOR)
    };
    let place = plan.instructions.iter().position(is_upgrade).map_or(0, |upgrade| upgrade + 1);
    plan.instructions.insert(place, advance);
    plan
}

/// How many times a transaction advanced the sequence of `vault`.
pub fn advances(programs: &Programs, vault: &Pubkey, record: &Record) -> usize {
    let is_advance = |it: &&Executed| {
        it.program == programs.fuin
            && it.data.starts_with(AdvanceSequence::DISCRIMINATOR)
            && it.accounts.get(1) == Some(vault)
    };
    record.instructions.iter().filter(is_advance).count()
}

fn checked(what: &str, text: &str, max: usize) -> Result<Option<String>> {
    if text.len() > max {
        return Err(Error::Invalid(format!(
            "A {what} has at most {max} bytes, and this has {}.",
            text.len()
        )));
    }
    Ok((!text.trim().is_empty()).then(|| text.into()))
}
