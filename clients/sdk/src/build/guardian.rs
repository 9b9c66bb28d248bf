use anchor_lang::{InstructionData, system_program};
use fuin::instructions::{Approval, AssetSettings, RootGrant};
use fuin::{accounts, instruction as args};

use super::Programs;
use crate::{Instruction, Pubkey, TokenAmount};

/// Builds what the guardian of one vault signs.
#[derive(Clone, Copy, Debug)]
pub struct Guardian {
    pub programs: Programs,
    pub guardian: Pubkey,
    /// Pays rent. It may be the guardian.
    pub payer: Pubkey,
    pub vault: Pubkey,
}

impl Guardian {
    /// `self.vault` must be the address for `nonce`.
    pub fn create_vault(&self, nonce: u64) -> Instruction {
        let Self { guardian, payer, vault, .. } = *self;
        let accounts =
            accounts::CreateVault { guardian, payer, vault, system_program: system_program::ID };
        self.programs.instruction(accounts, args::CreateVault { nonce }, [])
    }

    pub fn unfreeze(&self) -> Instruction {
        self.configure(args::UnfreezeVault {})
    }

    pub fn set_freezer(&self, freezer: Option<Pubkey>) -> Instruction {
        self.configure(args::SetFreezer { freezer })
    }

    pub fn set_program(&self, program: Pubkey, allowed: bool) -> Instruction {
        self.edit_list(args::SetProgram { program, allowed })
    }

    pub fn set_basket(&self, basket: Pubkey, listed: bool) -> Instruction {
        self.edit_list(args::SetBasket { basket, listed })
    }

    /// A ban revokes nothing: it keeps the key from being granted anything new.
    pub fn set_banned(&self, key: Pubkey, banned: bool) -> Instruction {
        self.edit_list(args::SetBanned { key, banned })
    }

    /// `None` takes an offer back.
    pub fn propose_guardian(&self, next: Option<Pubkey>) -> Instruction {
        self.configure(args::ProposeGuardian { next })
    }

    pub fn disable_asset(&self, mint: Pubkey) -> Instruction {
        self.configure(args::DisableAsset { mint })
    }

    pub fn set_asset(
        &self,
        mint: Pubkey,
        price_account: Option<Pubkey>,
        settings: AssetSettings,
    ) -> Instruction {
        let (Self { guardian, payer, vault, .. }, system_program) = (*self, system_program::ID);
        let accounts =
            accounts::SetAsset { guardian, vault, mint, price_account, payer, system_program };
        self.programs.instruction(accounts, args::SetAsset { settings }, [])
    }

    pub fn withdraw_sol(&self, lamports: u64, destination: Pubkey) -> Instruction {
        let accounts =
            accounts::WithdrawSol { guardian: self.guardian, vault: self.vault, destination };
        self.programs.instruction(accounts, args::WithdrawSol { amount: lamports }, [])
    }

    /// From the vault's associated token account to the token account `destination`. For a mint
    /// with a transfer hook, append the hook's accounts.
    pub fn withdraw_tokens(&self, tokens: TokenAmount, destination: Pubkey) -> Instruction {
        let accounts = accounts::WithdrawTokens {
            guardian: self.guardian,
            vault: self.vault,
            mint: tokens.token.mint,
            vault_tokens: tokens.token.account_of(&self.vault),
            destination,
            token_program: tokens.token.program,
        };
        self.programs.instruction(accounts, args::WithdrawTokens { amount: tokens.units }, [])
    }

    /// The new intent's address, and `issue_delegate` if it may not derive, or else `sign_root_intent`.
    pub fn sign_root(&self, agent: Pubkey, nonce: u64, grant: RootGrant) -> (Pubkey, Instruction) {
        let Self { programs, guardian, payer, vault } = *self;
        let intent = programs.intent_address(&guardian, &agent, nonce);
        let accounts = accounts::SignRootIntent {
            guardian,
            payer,
            vault,
            agent,
            intent,
            system_program: system_program::ID,
        };
        let instruction = match grant.terms.levels_below {
            0 => programs.instruction(accounts, args::IssueDelegate { nonce, grant }, []),
            _ => programs.instruction(accounts, args::SignRootIntent { nonce, grant }, []),
        };
        (intent, instruction)
    }

    pub fn approve_request(&self, request: Pubkey, approval: Approval) -> Instruction {
        self.decide(request, args::ApproveRequest { approval })
    }

    pub fn reject_request(&self, request: Pubkey) -> Instruction {
        self.decide(request, args::RejectRequest {})
    }

    fn configure(&self, args: impl InstructionData) -> Instruction {
        self.programs.instruction(
            accounts::ConfigureVault { guardian: self.guardian, vault: self.vault },
            args,
            [],
        )
    }

    fn decide(&self, request: Pubkey, args: impl InstructionData) -> Instruction {
        let (Self { guardian, payer, vault, .. }, system_program) = (*self, system_program::ID);
        let accounts = accounts::DecideRequest { guardian, vault, request, payer, system_program };
        self.programs.instruction(accounts, args, [])
    }

    fn edit_list(&self, args: impl InstructionData) -> Instruction {
        let (Self { guardian, payer, vault, .. }, system_program) = (*self, system_program::ID);
        let accounts = accounts::EditVaultList { guardian, vault, payer, system_program };
        self.programs.instruction(accounts, args, [])
    }
}
