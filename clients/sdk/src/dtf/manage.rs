//! Bare instructions for a basket's manager.

use ::dtf::rules::check_targets;
use ::dtf::{Guards, LaunchArgs, Target, accounts, instruction as args};
use anchor_lang::{InstructionData, system_program};
use fuin_common::introspection::INSTRUCTIONS_SYSVAR;

use super::{BasketView, FactoryView};
use crate::token::TOKEN_PROGRAM;
use crate::{Instruction, Pubkey, Result, Token, TokenAmount};

impl FactoryView {
    /// Returns the basket's address too. The second instruction opens its account for USDC.
    pub fn launch(&self, creator: Pubkey, args: LaunchArgs) -> Result<(Pubkey, [Instruction; 2])> {
        let basket = self.dtf.basket_address(&creator, &args.symbol)?;
        let accounts = accounts::Launch {
            creator,
            factory: self.dtf.factory_address(),
            treasury: self.state.terms.treasury,
            basket,
            share_mint: self.dtf.share_mint(&basket),
            token_program: TOKEN_PROGRAM,
            system_program: system_program::ID,
        };
        let launch = self.dtf.instruction(accounts, args::Launch { args });
        Ok((basket, [launch, self.usdc().create_account(&creator, &basket)]))
    }
}

impl BasketView {
    /// An empty list withdraws the proposal.
    pub fn propose_assets(&self, admin: Pubkey, targets: Vec<Target>) -> Instruction {
        self.manage(admin, args::ProposeAssets { targets })
    }

    /// Adopts the proposal, if there is one, its timelock has run out and it adds no disabled token.
    pub fn apply_due_assets(&self) -> Option<Instruction> {
        let proposal = self.state.proposal.as_ref()?;
        let allowed = check_targets(&proposal.targets, &self.state.holdings, &self.factory.state);
        (proposal.effective_at <= self.now() && allowed.is_ok()).then(|| self.apply_assets())
    }

    pub fn apply_assets(&self) -> Instruction {
        let (basket, factory) = (self.address, self.dtf().factory_address());
        self.dtf().instruction(accounts::ApplyAssets { basket, factory }, args::ApplyAssets {})
    }

    pub fn update_management_fee(&self, admin: Pubkey, fee_bps: u16) -> Instruction {
        self.manage(admin, args::UpdateManagementFee { fee_bps })
    }

    /// `None` withdraws the offer.
    pub fn transfer_admin(&self, admin: Pubkey, new_admin: Option<Pubkey>) -> Instruction {
        self.manage(admin, args::TransferAdmin { new_admin })
    }

    pub fn accept_admin(&self, new_admin: Pubkey) -> Instruction {
        let accounts = accounts::AcceptAdmin { new_admin, basket: self.address };
        self.dtf().instruction(accounts, args::AcceptAdmin {})
    }

    /// Opens the admin's account for shares, at `payer`'s cost, and mints the fees to it.
    pub fn collect_fees(&self, payer: Pubkey) -> [Instruction; 2] {
        let accounts = accounts::CollectFees {
            basket: self.address,
            share_mint: self.state.share_mint,
            destination: self.share().account_of(&self.state.admin),
            token_program: TOKEN_PROGRAM,
        };
        let open = self.share().create_account(&payer, &self.state.admin);
        [open, self.dtf().instruction(accounts, args::CollectFees {})]
    }

    pub fn init_rebalancer(&self, admin: Pubkey, guards: Guards) -> Instruction {
        self.manage(admin, args::InitRebalancer { guards })
    }

    pub fn mark_nav(&self, authority: Pubkey) -> Instruction {
        let factory = self.dtf().factory_address();
        self.priced(
            accounts::MarkNav { basket: self.address, authority, factory },
            args::MarkNav {},
        )
    }

    /// As [`BasketView::fill_leg`], for a trade between two of the basket's own holdings.
    pub fn rebalance(
        &self,
        authority: Pubkey,
        input: TokenAmount,
        output: Token,
        route: Vec<Instruction>,
    ) -> Result<Vec<Instruction>> {
        let (basket, proceeds) = (self.address, output.account_of(&authority));
        let begin = accounts::BeginRebalance {
            basket,
            authority,
            factory: self.dtf().factory_address(),
            input: self.custody(input.token),
            borrower: input.token.account_of(&authority),
            proceeds,
            input_price: self.factory.asset(&input.token.mint)?.price_account,
            output_price: self.factory.asset(&output.mint)?.price_account,
            instructions: INSTRUCTIONS_SYSVAR,
        };
        let settle =
            accounts::SettleRebalance { basket, authority, proceeds, output: self.custody(output) };
        let begin = self.dtf().instruction(begin, args::BeginRebalance { amount: input.units });
        let settle = self.dtf().instruction(settle, args::SettleRebalance {});
        Ok([vec![begin], route, vec![settle]].concat())
    }

    fn manage(&self, admin: Pubkey, args: impl InstructionData) -> Instruction {
        let factory = self.dtf().factory_address();
        self.dtf().instruction(accounts::Manage { admin, basket: self.address, factory }, args)
    }
}
