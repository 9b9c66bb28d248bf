//! Bare instructions for whoever runs the factory.

use ::dtf::{FactoryTerms, Listing, accounts, instruction as args};
use anchor_lang::solana_program::bpf_loader_upgradeable::get_program_data_address;
use anchor_lang::system_program;

use super::Dtf;
use crate::{Instruction, Pubkey};

impl Dtf {
    pub fn init_factory(
        &self,
        upgrade_authority: Pubkey,
        terms: FactoryTerms,
        (mint, price, usdc): (Pubkey, Pubkey, Listing),
    ) -> Instruction {
        let accounts = accounts::InitFactory {
            upgrade_authority,
            factory: self.factory_address(),
            usdc: accounts::Candidate { mint, price },
            program: self.program,
            program_data: get_program_data_address(&self.program),
            system_program: system_program::ID,
        };
        self.instruction(accounts, args::InitFactory { terms, usdc })
    }

    pub fn update_factory(&self, admin: Pubkey, terms: FactoryTerms) -> Instruction {
        self.instruction(self.as_admin(admin), args::UpdateFactory { terms })
    }

    pub fn register_asset(
        &self,
        admin: Pubkey,
        (mint, price, listing): (Pubkey, Pubkey, Listing),
    ) -> Instruction {
        let asset = accounts::Candidate { mint, price };
        let accounts = accounts::RegisterAsset { update: self.as_admin(admin), asset };
        self.instruction(accounts, args::RegisterAsset { listing })
    }

    fn as_admin(&self, admin: Pubkey) -> accounts::UpdateFactory {
        let factory = self.factory_address();
        accounts::UpdateFactory { admin, factory, system_program: system_program::ID }
    }
}
