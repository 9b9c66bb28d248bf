//! Instruction-only builders, for people who fetch and sign elsewhere. Nothing here does I/O.

mod agent;
mod guardian;
mod superior;

pub use agent::Agent;
use anchor_lang::{InstructionData, ToAccountMetas, system_program};
use fuin::state::{INTENT_SEED, REQUEST_SEED, VAULT_SEED};
use fuin::{accounts, instruction as args};
/// Fresh bytes for a request id or a nonce.
pub use fuin_io::random;
pub use guardian::Guardian;
pub use superior::Superior;

use crate::{AccountMeta, Instruction, Pubkey};

/// Where the programs are deployed. The default is the sandbox's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Programs {
    pub fuin: Pubkey,
    pub dtf: Pubkey,
}

impl Default for Programs {
    fn default() -> Self {
        Self { fuin: fuin::ID, dtf: ::dtf::ID }
    }
}

/// An intent, and the addresses that instructions about it need.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntentPath {
    pub vault: Pubkey,
    pub intent: Pubkey,
    /// Parent first.
    pub ancestors: Vec<Pubkey>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Pause,
    Resume,
    Revoke,
}

impl Programs {
    pub fn vault_address(&self, guardian: &Pubkey, nonce: u64) -> Pubkey {
        self.address(&[VAULT_SEED, guardian.as_ref(), &nonce.to_le_bytes()])
    }

    pub fn intent_address(&self, guardian: &Pubkey, agent: &Pubkey, nonce: u64) -> Pubkey {
        self.address(&[INTENT_SEED, guardian.as_ref(), agent.as_ref(), &nonce.to_le_bytes()])
    }

    pub fn request_address(&self, intent: &Pubkey, nonce: u64) -> Pubkey {
        self.address(&[REQUEST_SEED, intent.as_ref(), &nonce.to_le_bytes()])
    }

    fn address(&self, seeds: &[&[u8]]) -> Pubkey {
        Pubkey::find_program_address(seeds, &self.fuin).0
    }

    /// Any instruction of the vault program, from the types that Anchor generates for it.
    pub fn instruction(
        &self,
        accounts: impl ToAccountMetas,
        args: impl InstructionData,
        remaining: impl IntoIterator<Item = AccountMeta>,
    ) -> Instruction {
        let mut accounts = accounts.to_account_metas(None);
        // Anchor marks an absent optional account with the id that the program was compiled with.
        for absent in accounts.iter_mut().filter(|meta| meta.pubkey == fuin::ID) {
            absent.pubkey = self.fuin;
        }
        accounts.extend(remaining);
        Instruction { program_id: self.fuin, accounts, data: args.data() }
    }

    /// `authority` is the guardian or the freeze key.
    pub fn freeze(&self, authority: Pubkey, vault: Pubkey) -> Instruction {
        self.instruction(accounts::FreezeVault { authority, vault }, args::FreezeVault {}, [])
    }

    /// Signed by the key that the guardian proposed.
    pub fn accept_guardian(&self, next_guardian: Pubkey, vault: Pubkey) -> Instruction {
        self.instruction(
            accounts::AcceptGuardian { next_guardian, vault },
            args::AcceptGuardian {},
            [],
        )
    }

    /// Brings a vault, and `others` of its intents and requests, to today's layout. `payer` may be
    /// anyone, and almost never pays anything.
    pub fn upgrade_accounts(
        &self,
        payer: Pubkey,
        vault: Pubkey,
        guardian: Pubkey,
        others: impl IntoIterator<Item = Pubkey>,
    ) -> Instruction {
        let accounts = accounts::UpgradeAccounts {
            payer,
            vault,
            guardian,
            system_program: system_program::ID,
        };
        let others = others.into_iter().map(|address| AccountMeta::new(address, false));
        self.instruction(accounts, args::UpgradeAccounts {}, others)
    }

    /// `authority` is the guardian, an ancestor's agent or the intent's own.
    pub fn control(&self, control: Control, authority: Pubkey, path: &IntentPath) -> Instruction {
        let accounts =
            accounts::ControlIntent { authority, vault: path.vault, intent: path.intent };
        match control {
            Control::Pause => {
                self.instruction(accounts, args::PauseIntent {}, path.ancestor_metas(0))
            }
            Control::Resume => {
                self.instruction(accounts, args::ResumeIntent {}, path.ancestor_metas(0))
            }
            Control::Revoke => {
                self.instruction(accounts, args::RevokeIntent {}, path.ancestor_metas(1))
            }
        }
    }

    pub fn sweep_intent(&self, path: &IntentPath) -> Instruction {
        let accounts = accounts::SweepIntent { vault: path.vault, intent: path.intent };
        self.instruction(accounts, args::SweepIntent {}, path.ancestor_metas(1).take(1))
    }

    /// `payer` is whoever paid the intent's rent.
    pub fn close_intent(&self, path: &IntentPath, payer: Pubkey) -> Instruction {
        let accounts = accounts::CloseIntent { vault: path.vault, intent: path.intent, payer };
        self.instruction(accounts, args::CloseIntent {}, path.ancestor_metas(0).take(1))
    }

    /// `payer` is whoever paid the request's rent.
    pub fn close_request(&self, closer: Pubkey, request: Pubkey, payer: Pubkey) -> Instruction {
        self.instruction(
            accounts::CloseRequest { closer, request, payer },
            args::CloseRequest {},
            [],
        )
    }

    pub fn unwrap_sol(&self, vault: Pubkey) -> Instruction {
        let sol = crate::Token::SOL;
        let accounts = accounts::UnwrapSol {
            vault,
            vault_tokens: sol.account_of(&vault),
            token_program: sol.program,
        };
        self.instruction(accounts, args::UnwrapSol {}, [])
    }
}

impl IntentPath {
    /// The ancestors, of which the first `writable` are.
    fn ancestor_metas(&self, writable: usize) -> impl Iterator<Item = AccountMeta> {
        let meta = move |(index, &pubkey)| AccountMeta {
            pubkey,
            is_signer: false,
            is_writable: index < writable,
        };
        self.ancestors.iter().enumerate().map(meta)
    }
}
