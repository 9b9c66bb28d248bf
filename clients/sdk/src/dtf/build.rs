//! Bare instructions for holders and crankers. Nothing here does I/O.

use ::dtf::seeds::{BASKET_SEED, FACTORY_SEED, PARKED_SEED, SHARES_SEED, ZAP_SEED};
use ::dtf::{Envelope, accounts, instruction as args, rules};
use anchor_lang::{InstructionData, ToAccountMetas, system_program};
use fuin_common::introspection::INSTRUCTIONS_SYSVAR;

use super::{BasketView, Dtf, Trade, ZapView, refusal};
use crate::build::random;
use crate::token::TOKEN_PROGRAM;
use crate::{AccountMeta, DEFAULT_SLIPPAGE_BPS, Instruction, Pubkey, Result, Token};

/// How far a zap's trades may fall short of the oracle, and how long they have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ZapParams {
    pub slippage_bps: u16,
    pub expiry_seconds: u32,
    /// The least to accept, in base units: shares for a deposit, USDC for a redemption.
    pub min_out: Option<u64>,
    /// Keeps strangers from filling a leg during the first half of the zap's life.
    pub first_turn: bool,
    /// Stored in the zap, so that its opener can know it again. By default a random one.
    pub nonce: Option<u64>,
}

impl Default for ZapParams {
    fn default() -> Self {
        Self {
            slippage_bps: DEFAULT_SLIPPAGE_BPS,
            expiry_seconds: 300,
            min_out: None,
            first_turn: true,
            nonce: None,
        }
    }
}

impl ZapParams {
    pub(super) fn envelope(self) -> Envelope {
        let Self { slippage_bps, expiry_seconds, min_out, first_turn, nonce } = self;
        let nonce = nonce.unwrap_or_else(Dtf::nonce);
        Envelope { slippage_bps, expiry_seconds, tag: 0, min_out, first_turn, nonce, intent: None }
    }

    pub fn validate(self) -> Result<()> {
        self.envelope().validate().map_err(refusal)
    }
}

impl Dtf {
    /// A random number, to name a zap by.
    pub fn nonce() -> u64 {
        u64::from_le_bytes(random())
    }

    pub fn factory_address(&self) -> Pubkey {
        self.address(&[FACTORY_SEED])
    }

    /// Fails if no basket could have that symbol.
    pub fn basket_address(&self, creator: &Pubkey, symbol: &str) -> Result<Pubkey> {
        rules::check_symbol(symbol).map_err(refusal)?;
        Ok(self.address(&[BASKET_SEED, creator.as_ref(), symbol.as_bytes()]))
    }

    pub fn share_mint(&self, basket: &Pubkey) -> Pubkey {
        self.address(&[SHARES_SEED, basket.as_ref()])
    }

    pub fn zap_address(&self, basket: &Pubkey, owner: &Pubkey) -> Pubkey {
        self.address(&[ZAP_SEED, basket.as_ref(), owner.as_ref()])
    }

    pub fn parked_address(&self, payer: &Pubkey, nonce: u64) -> Pubkey {
        self.address(&[PARKED_SEED, payer.as_ref(), &nonce.to_le_bytes()])
    }

    pub(super) fn address(&self, seeds: &[&[u8]]) -> Pubkey {
        Pubkey::find_program_address(seeds, &self.program).0
    }

    /// Any instruction of the program, from the types that Anchor generates for it.
    pub fn instruction(
        &self,
        accounts: impl ToAccountMetas,
        args: impl InstructionData,
    ) -> Instruction {
        let mut accounts = accounts.to_account_metas(None);
        // Anchor marks an absent optional account with the id that the program was compiled with.
        for absent in accounts.iter_mut().filter(|meta| meta.pubkey == ::dtf::ID) {
            absent.pubkey = self.program;
        }
        Instruction { program_id: self.program, accounts, data: args.data() }
    }

    pub fn loosen(&self, zap: &ZapView, slippage_bps: u16) -> Instruction {
        let accounts = accounts::LoosenZap { owner: zap.state.owner, zap: zap.address };
        self.instruction(accounts, args::LoosenZap { slippage_bps })
    }

    /// `authority` is the owner, or anyone once the zap has expired.
    pub fn cancel(&self, zap: &ZapView, authority: Pubkey) -> Instruction {
        self.instruction(accounts::CancelZap { authority, zap: zap.address }, args::CancelZap {})
    }

    /// Frees a stopped zap's address for its owner's next. `payer` opened it, or it has expired.
    pub fn park(&self, zap: &ZapView, payer: Pubkey) -> Instruction {
        let nonce = Self::nonce();
        let accounts = accounts::ParkZap {
            payer,
            zap: zap.address,
            rent_payer: zap.state.rent_payer,
            parked: self.parked_address(&payer, nonce),
            system_program: system_program::ID,
        };
        self.instruction(accounts, args::ParkZap { nonce })
    }
}

impl BasketView {
    /// From `owner`'s associated account. The basket's own for USDC must exist, and any
    /// [`inspections`](Self::inspections) come first.
    pub fn open_deposit(&self, owner: Pubkey, usdc: u64, params: ZapParams) -> Instruction {
        let token = self.factory.usdc();
        let accounts = accounts::OpenDeposit {
            new: self.new_zap(owner),
            source: token.account_of(&owner),
            usdc: self.custody(token),
        };
        self.opening(accounts, args::OpenDeposit { usdc, envelope: params.envelope() })
    }

    pub fn open_redeem(&self, owner: Pubkey, shares: u64, params: ZapParams) -> Instruction {
        self.opening(self.redeemer(owner), args::OpenRedeem { shares, envelope: params.envelope() })
    }

    pub fn redeem_in_kind(&self, owner: Pubkey, shares: u64, nonce: u64) -> Instruction {
        self.dtf().instruction(self.redeemer(owner), args::RedeemInKind { shares, nonce })
    }

    /// Wraps `route` in a leg's loan and settlement. It must trade between the cranker's associated
    /// token accounts. Those, and the basket's for the output, must exist.
    pub fn fill_leg(
        &self,
        zap: &ZapView,
        leg: u8,
        trade: &Trade,
        cranker: Pubkey,
        route: Vec<Instruction>,
    ) -> Result<Vec<Instruction>> {
        let (input, output) = (trade.input.token, trade.floor.token);
        let proceeds = output.account_of(&cranker);
        let begin = accounts::BeginLeg {
            zap: zap.address,
            basket: self.address,
            input: self.custody(input),
            borrower: input.account_of(&cranker),
            proceeds,
            instructions: INSTRUCTIONS_SYSVAR,
        };
        let settle = accounts::SettleLeg {
            zap: zap.address,
            cranker,
            proceeds,
            output: self.custody(output),
            factory: self.dtf().factory_address(),
            input_price: self.factory.asset(&input.mint)?.price_account,
            output_price: self.factory.asset(&output.mint)?.price_account,
        };
        let begin =
            self.dtf().instruction(begin, args::BeginLeg { leg, amount_in: trade.input.units });
        Ok([vec![begin], route, vec![self.dtf().instruction(settle, args::SettleLeg {})]].concat())
    }

    pub fn close_deposit(&self, zap: &ZapView) -> Instruction {
        self.close_deposit_as(zap, None)
    }

    /// `owner` signs, as it must for a zap that names an intent.
    pub(super) fn close_deposit_as(&self, zap: &ZapView, owner: Option<Pubkey>) -> Instruction {
        let accounts = accounts::CloseDeposit {
            zap: zap.address,
            basket: self.address,
            factory: self.dtf().factory_address(),
            rent_payer: zap.state.rent_payer,
            share_mint: self.state.share_mint,
            destination: self.share().account_of(&zap.state.owner),
            token_program: TOKEN_PROGRAM,
            owner,
        };
        let mut close = self.dtf().instruction(accounts, args::CloseDeposit {});
        close.accounts.extend(self.closing_prices(zap));
        close
    }

    pub(super) fn closing_prices(&self, deposit: &ZapView) -> Vec<AccountMeta> {
        if deposit.state.copies_mix { Vec::new() } else { self.price_accounts() }
    }

    pub fn close_redeem(&self, zap: &ZapView) -> Instruction {
        self.dtf().instruction(self.pay_owner(zap, self.factory.usdc()), args::CloseRedeem {})
    }

    pub fn refund(&self, zap: &ZapView, token: Token) -> Instruction {
        self.refund_as(zap, token, None)
    }

    /// `owner` signs, as it must for a zap that names an intent.
    pub(super) fn refund_as(
        &self,
        zap: &ZapView,
        token: Token,
        owner: Option<Pubkey>,
    ) -> Instruction {
        let accounts = accounts::PayOwner { owner, ..self.pay_owner(zap, token) };
        self.dtf().instruction(accounts, args::Refund {})
    }

    /// "The basket's prices": USDC's price account, then that of each holding.
    pub fn price_accounts(&self) -> Vec<AccountMeta> {
        let factory = &self.factory.state;
        let held = self.state.holdings.iter().filter_map(|it| factory.asset(&it.mint).ok());
        let assets = [factory.usdc()].into_iter().chain(held);
        assets.map(|asset| AccountMeta::new_readonly(asset.price_account, false)).collect()
    }

    pub(super) fn dtf(&self) -> Dtf {
        self.factory.dtf
    }

    pub(super) fn priced(
        &self,
        accounts: impl ToAccountMetas,
        args: impl InstructionData,
    ) -> Instruction {
        let mut instruction = self.dtf().instruction(accounts, args);
        instruction.accounts.extend(self.price_accounts());
        instruction
    }

    fn opening(&self, accounts: impl ToAccountMetas, args: impl InstructionData) -> Instruction {
        let mut instruction = self.dtf().instruction(accounts, args);
        instruction.accounts.extend(self.opening_accounts());
        instruction
    }

    pub(super) fn custody(&self, token: Token) -> accounts::Custody {
        let tokens = token.account_of(&self.address);
        accounts::Custody { mint: token.mint, tokens, token_program: token.program }
    }

    fn new_zap(&self, owner: Pubkey) -> accounts::NewZap {
        accounts::NewZap {
            owner,
            rent_payer: owner,
            factory: self.dtf().factory_address(),
            basket: self.address,
            zap: self.dtf().zap_address(&self.address, &owner),
            system_program: system_program::ID,
        }
    }

    fn redeemer(&self, owner: Pubkey) -> accounts::OpenRedeem {
        accounts::OpenRedeem {
            new: self.new_zap(owner),
            source: self.share().account_of(&owner),
            share_mint: self.state.share_mint,
            token_program: TOKEN_PROGRAM,
        }
    }

    fn pay_owner(&self, zap: &ZapView, token: Token) -> accounts::PayOwner {
        accounts::PayOwner {
            zap: zap.address,
            basket: self.address,
            rent_payer: zap.state.rent_payer,
            custody: self.custody(token),
            destination: token.account_of(&zap.state.owner),
            owner: None,
        }
    }
}
