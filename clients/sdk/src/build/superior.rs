use anchor_lang::{InstructionData, system_program};
use fuin::instructions::{Revision, Update};
use fuin::{accounts, instruction as args};

use super::{IntentPath, Programs};
use crate::{Instruction, Pubkey};

/// Builds the changes to one intent that its guardian, or an ancestor's agent, signs.
#[derive(Clone, Debug)]
pub struct Superior {
    pub programs: Programs,
    pub authority: Pubkey,
    /// Pays the rent of what the intent grows by. It may be the authority.
    pub payer: Pubkey,
    pub path: IntentPath,
}

impl Superior {
    pub fn update_intent(&self, update: Update) -> Instruction {
        self.update(args::UpdateIntent { update })
    }

    /// The intent must have a recipient list of its own, which may be empty.
    pub fn edit_recipients(&self, add: Vec<Pubkey>, remove: Vec<Pubkey>) -> Instruction {
        self.update(args::EditRecipients { add, remove })
    }

    pub fn rotate_intent(&self, of: Revision, new_agent: Pubkey) -> Instruction {
        let (authority, IntentPath { vault, intent, .. }) = (self.authority, &self.path);
        let accounts =
            accounts::RotateIntent { authority, vault: *vault, intent: *intent, new_agent };
        self.programs.instruction(accounts, args::RotateIntent { of }, self.path.ancestor_metas(0))
    }

    fn update(&self, args: impl InstructionData) -> Instruction {
        let accounts = accounts::UpdateIntent {
            authority: self.authority,
            vault: self.path.vault,
            intent: self.path.intent,
            payer: self.payer,
            system_program: system_program::ID,
        };
        self.programs.instruction(accounts, args, self.path.ancestor_metas(1))
    }
}
