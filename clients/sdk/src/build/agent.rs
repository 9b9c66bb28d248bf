use anchor_lang::{InstructionData, system_program};
use fuin::gate::token_tag;
use fuin::instructions::Verified;
use fuin::state::{Ask, Seller, Terms};
use fuin::{accounts, instruction as args};
use fuin_common::introspection::INSTRUCTIONS_SYSVAR;

use super::{IntentPath, Programs, random};
use crate::{AccountMeta, Instruction, Pubkey, Token, TokenAmount};

/// Builds what the agent of one intent signs. Each spend gets a fresh request id.
#[derive(Clone, Debug)]
pub struct Agent {
    pub programs: Programs,
    pub agent: Pubkey,
    pub path: IntentPath,
    /// The Pyth accounts that the action needs: to value it, for price conditions, for a floor.
    pub prices: Vec<Pubkey>,
    /// An approved request for the action.
    pub approval: Option<Pubkey>,
}

impl Agent {
    pub fn execute_transfer(&self, lamports: u64, recipient: Pubkey) -> Instruction {
        let accounts = accounts::ExecuteTransfer { spender: self.spender(), recipient };
        let args = args::ExecuteTransfer { amount: lamports, request_id: random() };
        self.programs.instruction(accounts, args, self.remaining())
    }

    /// `destination` is a token account that `recipient` owns.
    pub fn execute_spl_transfer(
        &self,
        amount: TokenAmount,
        recipient: Pubkey,
        destination: Pubkey,
    ) -> Instruction {
        let tokens = self.payout(amount.token, destination);
        let accounts = accounts::ExecuteSplTransfer { spender: self.spender(), tokens, recipient };
        let args = args::ExecuteSplTransfer { amount: amount.units, request_id: random() };
        self.programs.instruction(accounts, args, self.remaining())
    }

    /// Into the agent's associated token account.
    pub fn draw_payment(&self, amount: TokenAmount) -> Instruction {
        let tokens = self.payout(amount.token, amount.token.account_of(&self.agent));
        let args = args::DrawPayment { amount: amount.units, request_id: random() };
        self.programs.instruction(
            accounts::DrawPayment { spender: self.spender(), tokens },
            args,
            self.remaining(),
        )
    }

    /// As [`Agent::draw_payment`], and declares the seller.
    pub fn draw_payment_to(&self, tokens: TokenAmount, seller: Seller) -> Instruction {
        let args = args::DrawPaymentTo { amount: tokens.units, request_id: random(), seller };
        Instruction { data: args.data(), ..self.draw_payment(tokens) }
    }

    /// `verify_authorizes`, and the plain token transfer that it releases.
    pub fn verified_transfer(
        &self,
        amount: TokenAmount,
        recipient: Pubkey,
        destination: Pubkey,
    ) -> [Instruction; 2] {
        let action = Verified::Transfer { amount: amount.units, recipient };
        let source = amount.token.account_of(&self.path.vault);
        [
            self.verify(action, Some((amount.token, destination)), None),
            amount.transfer(&source, &destination, &self.agent),
        ]
    }

    /// Wraps an exchange's instructions in the loan and its settlement. They must trade between the
    /// agent's associated token accounts, which must exist.
    pub fn swap(
        &self,
        input: TokenAmount,
        output: Token,
        slippage_bps: u16,
        exchange: Vec<Instruction>,
    ) -> Vec<Instruction> {
        self.lend(Verified::Swap { amount: input.units, slippage_bps }, input, output, exchange)
    }

    /// As [`Agent::swap`], for the guardian to sell the intent's position. `self.agent` is then the
    /// guardian, and the path needs no ancestors.
    pub fn unwind(
        &self,
        input: TokenAmount,
        output: Token,
        slippage_bps: u16,
        exchange: Vec<Instruction>,
    ) -> Vec<Instruction> {
        self.lend(Verified::Unwind { amount: input.units, slippage_bps }, input, output, exchange)
    }

    fn lend(
        &self,
        action: Verified,
        input: TokenAmount,
        output: Token,
        exchange: Vec<Instruction>,
    ) -> Vec<Instruction> {
        let (lent, proceeds) =
            (input.token.account_of(&self.agent), output.account_of(&self.agent));
        let mut instructions = vec![self.verify(action, Some((input.token, lent)), Some(proceeds))];
        if input.token.is_sol() {
            let accounts = vec![AccountMeta::new(lent, false)];
            instructions.push(Instruction::new_with_bytes(
                input.token.program,
                &[token_tag::SYNC_NATIVE],
                accounts,
            ));
        }
        instructions.extend(exchange);
        let accounts = accounts::SettleSwap {
            agent: self.agent,
            vault: self.path.vault,
            mint: output.mint,
            proceeds,
            vault_tokens: (!output.is_sol()).then(|| output.account_of(&self.path.vault)),
            token_program: output.program,
        };
        let trader = [AccountMeta::new(self.path.intent, false)];
        instructions.push(self.programs.instruction(accounts, args::SettleSwap {}, trader));
        instructions
    }

    /// Proves that the agent is live in its tree, and moves nothing.
    pub fn verify_read_only(&self) -> Instruction {
        self.verify(Verified::ReadOnly, None, None)
    }

    /// Fails its transaction unless the vault's sequence stands at `seen`, or `run` advanced it last.
    pub fn advance_sequence(&self, seen: u64, run: u64) -> Instruction {
        let IntentPath { vault, intent, .. } = self.path;
        let accounts = accounts::AdvanceSequence { agent: self.agent, vault, intent };
        let args = args::AdvanceSequence { seen, run };
        self.programs.instruction(accounts, args, self.path.ancestor_metas(0))
    }

    /// The child's address, and the instruction. `guardian` is the vault's, a seed of that address.
    pub fn derive(
        &self,
        guardian: Pubkey,
        child_agent: Pubkey,
        nonce: u64,
        name: String,
        terms: Terms,
    ) -> (Pubkey, Instruction) {
        let child = self.programs.intent_address(&guardian, &child_agent, nonce);
        let accounts = accounts::DeriveChildIntent {
            agent: self.agent,
            payer: self.agent,
            vault: self.path.vault,
            guardian,
            parent: self.path.intent,
            child_agent,
            child,
            system_program: system_program::ID,
        };
        let args = args::DeriveChildIntent { nonce, name, terms };
        (child, self.programs.instruction(accounts, args, self.path.ancestor_metas(0)))
    }

    /// The request's address, and the instruction.
    pub fn file_request(&self, nonce: u64, ask: Ask, reason: String) -> (Pubkey, Instruction) {
        let request = self.programs.request_address(&self.path.intent, nonce);
        let accounts = accounts::FileRequest {
            agent: self.agent,
            payer: self.agent,
            vault: self.path.vault,
            intent: self.path.intent,
            request,
            system_program: system_program::ID,
        };
        let args = args::FileRequest { nonce, ask, reason };
        (request, self.programs.instruction(accounts, args, self.path.ancestor_metas(0)))
    }

    /// The first accounts of every spend.
    pub fn spender(&self) -> accounts::Spender {
        accounts::Spender {
            agent: self.agent,
            vault: self.path.vault,
            intent: self.path.intent,
            approval: self.approval,
        }
    }

    /// The last accounts of every spend: the ancestors, then the prices.
    pub fn remaining(&self) -> impl Iterator<Item = AccountMeta> {
        let prices = self.prices.iter().map(|&price| AccountMeta::new_readonly(price, false));
        self.path.ancestor_metas(usize::MAX).chain(prices)
    }

    fn payout(&self, token: Token, destination: Pubkey) -> accounts::TokenPayout {
        let vault_tokens = token.account_of(&self.path.vault);
        accounts::TokenPayout {
            mint: token.mint,
            vault_tokens,
            destination,
            token_program: token.program,
        }
    }

    fn verify(
        &self,
        action: Verified,
        release: Option<(Token, Pubkey)>,
        proceeds: Option<Pubkey>,
    ) -> Instruction {
        let payout = release.map(|(token, destination)| self.payout(token, destination));
        let lends_sol = proceeds.is_some() && release.is_some_and(|(token, _)| token.is_sol());
        let accounts = accounts::VerifyAuthorizes {
            spender: self.spender(),
            instructions: INSTRUCTIONS_SYSVAR,
            mint: payout.as_ref().map(|it| it.mint),
            vault_tokens: payout.as_ref().filter(|_| !lends_sol).map(|it| it.vault_tokens),
            destination: payout.as_ref().map(|it| it.destination),
            token_program: payout.as_ref().map(|it| it.token_program),
            proceeds,
        };
        self.programs.instruction(
            accounts,
            args::VerifyAuthorizes { action, request_id: random() },
            self.remaining(),
        )
    }
}
